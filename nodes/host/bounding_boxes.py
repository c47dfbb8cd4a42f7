"""ComfyUI's BOUNDING_BOX, which is one box, a list of them, or a list for each image of a batch."""

from typing import Any

from ...models.errors import InputError
from ...models.imaging.box import Box


def items_by_image(value: Any) -> list[Any]:
    value = [value] if isinstance(value, dict) else value
    return [value] if all(isinstance(item, dict) for item in value) else value


def boxes_by_image(value: Any) -> list[list[Box]]:
    return [[_box(item) for item in items] for items in items_by_image(value)]


def box_for_each(value: Any, count: int) -> list[Box | None]:
    """The first box of each of `count` images. One list of boxes serves them all."""
    lists = [[]] if value is None else boxes_by_image(value)
    if len(lists) not in (1, count) and count:
        raise InputError(f"There are boxes for {len(lists)} images, but {count} images. Give one box, or one each.")
    return [next(iter(lists[index % len(lists)]), None) for index in range(count)]


def to_socket(box: Box) -> dict[str, int]:
    return {"x": box.x, "y": box.y, "width": box.width, "height": box.height}


def _box(item: Any) -> Box:
    try:
        x, y, width, height = (float(item[key]) for key in ("x", "y", "width", "height"))
        return Box.between(x, y, x + width, y + height)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InputError(f"A box needs numbers for x, y, width and height, but this one is {item!r}.") from None
