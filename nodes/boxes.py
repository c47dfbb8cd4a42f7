"""ComfyUI's BOUNDING_BOX, which is one box, a list of them, or a list for each image of a batch."""

from typing import Any

from ..models.errors import InputError
from ..models.imaging.box import Box


def boxes_by_image(value: Any) -> list[list[Box]]:
    if isinstance(value, dict):
        value = [value]
    if all(isinstance(item, dict) for item in value):
        value = [value]
    return [[_box(item) for item in items] for items in value]


def to_socket(box: Box) -> dict[str, int]:
    return {"x": box.x, "y": box.y, "width": box.width, "height": box.height}


def _box(item: Any) -> Box:
    try:
        x, y, width, height = (float(item[key]) for key in ("x", "y", "width", "height"))
        return Box.between(x, y, x + width, y + height)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InputError(f"A box needs numbers for x, y, width and height, but this one is {item!r}.") from None
