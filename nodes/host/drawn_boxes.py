"""Which reference photo a box was drawn on. The socket's number cannot say: the first box is always box_1."""

from collections.abc import Sequence
from typing import Any

import nodes
import numpy as np

from ...models.errors import InputError
from ...models.imaging.box import Box
from ...models.imaging.copies import SIDE, Thumbnail, same_picture
from ...models.io.reading import read_reduced
from ...models.vision import Reference
from .bounding_boxes import boxes_by_image, items_by_image
from .folders import image_path
from .graph import links_of, upstream


class DrawnBox(dict[str, Any]):
    """ComfyUI's box, which also knows the picture that it is on."""

    def __init__(self, box: dict[str, Any], picture: Thumbnail) -> None:
        super().__init__(box)
        self.picture = picture

    def __reduce__(self) -> tuple[Any, ...]:
        """Saved or copied, it is a plain box."""
        return dict, (dict(self),)


def on_pictures(value: Any, images: np.ndarray) -> list[list[DrawnBox]]:
    """A detector's labels and scores stay."""
    pictures = [Thumbnail.of(one) for one in images]
    return [
        [DrawnBox(item, pictures[index % len(images)]) for item in own]
        for index, own in enumerate(items_by_image(value))
    ]


def loaded_images(hidden: Any) -> dict[int, str]:
    """For each box input, the file of the one Load Image that it comes from, as a detector's boxes do."""
    names = {}
    for name, link in links_of(hidden).items():
        sources = [hidden.dynprompt.get_node(one) for one in upstream(hidden, link[0])]
        # A box that was found on a resized picture is not in the file's pixels.
        is_changed = any(
            "IMAGE" in nodes.NODE_CLASS_MAPPINGS[one["class_type"]].RETURN_TYPES
            for one in sources[1:]
            if one["class_type"] != "LoadImage"
        )
        files = [one["inputs"]["image"] for one in sources if one["class_type"] == "LoadImage"]
        if name.startswith("boxes.") and len(files) == 1 and isinstance(files[0], str) and not is_changed:
            names[int(name.rsplit("_", 1)[1])] = files[0]
    return names


def with_pictures(value: Any, file: str | None) -> list[tuple[list[Box], Thumbnail | None]]:
    """Each image's boxes, and that image if they know it, or if they come from one `file`."""
    boxes, firsts = boxes_by_image(value), [next(iter(own), None) for own in items_by_image(value)]
    pictures = [one.picture if isinstance(one, DrawnBox) else None for one in firsts]
    if file and pictures == [None]:
        pictures = [Thumbnail.of(*read_reduced(image_path(file), 4 * SIDE))]
    return list(zip(boxes, pictures, strict=True))


def on_its_photo(
    box: Box, picture: Thumbnail, references: Sequence[Reference], guess: int, slot: int
) -> tuple[int, Box]:
    """The number of the photo that `picture` is, and the box in that photo's pixels."""
    photos = [Thumbnail.of(one.image) for one in references]
    index = same_picture(picture, photos, guess - 1)
    if index is None:
        raise InputError(
            f"box_{slot} is on a picture that is none of the subject's photos. Draw it on one of them, or type the "
            "photo's number in box_photos."
        )
    return index + 1, box.rescaled(picture.size, photos[index].size)
