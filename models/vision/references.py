"""Reference photos as they come in: from files or tensors, with or without a mask, alpha or a box."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..imaging.box import Box
from ..imaging.pixels import capped, size_of, split_alpha, stretch, to_float
from ..imaging.reading import list_photos, read_photo
from ..imaging.tensors import check_aspect

MAX_REFERENCES = 48  # recipes use three or four


@dataclass(frozen=True, eq=False)
class Reference:
    label: str  # how messages name it
    image: np.ndarray  # H×W×3, sRGB, floats or whole numbers
    matte: np.ndarray | None = None  # H×W, likewise; given, it settles what the subject is
    box: Box | None = None  # around the subject

    @staticmethod
    def of(label: str, pixels: np.ndarray, mask: np.ndarray | None = None) -> "Reference":
        """A blank mask or alpha counts as none. A mask may be either way round, and wins over alpha."""
        image, alpha = split_alpha(pixels)
        if mask is not None and _marks_something(mask):
            check_aspect(size_of(mask), size_of(image), f"mask of {label}", "photo")
            mask = stretch(((mask - mask.min()) / (mask.max() - mask.min())), size_of(image))
            return Reference(label, image, 1 - mask if _is_inverted(mask) else mask)
        return Reference(label, image, alpha if alpha is not None and _marks_something(alpha) else None)


def with_boxes(references: Iterable[Reference], boxes: Iterable[tuple[int, Box]]) -> list[Reference]:
    """The references with the artist's boxes, each for a photo counted from 1. A box overrules a matte."""
    boxed = list(references)
    for number, box in boxes:
        if not 1 <= number <= len(boxed):
            raise InputError(f"A box is for photo {number}, but the photos are numbered from 1 to {len(boxed)}.")
        one = boxed[number - 1]
        boxed[number - 1] = replace(one, matte=None, box=box.on_picture(size_of(one.image)))
    return boxed


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_REFERENCES:
        raise InputError(f"There are {count} reference photos. Give from 1 to {MAX_REFERENCES} photos of one subject.")


def read_references(paths: Iterable[Path]) -> list[Reference]:
    """Photos, and the photos in folders."""
    files = list_photos(paths)
    check_count(len(files))
    return [Reference.of(file.name, read_photo(file).srgb()) for file in files]


def _marks_something(mask: np.ndarray) -> bool:
    low, high = to_float(np.array([mask.min(), mask.max()]))
    return bool(high - low > 0.25)


def _is_inverted(mask: np.ndarray) -> bool:
    """The background is the side that holds more of the frame than of the picture, the top corners above all."""
    small = stretch(mask, capped(size_of(mask), 256))
    frame = np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]).mean()
    top_corners = (small[0, 0] + small[0, -1]) / 2
    return bool((frame + top_corners) / 2 > small.mean())
