"""Reference photos as they come in: from files or tensors, with or without a mask, alpha or a box."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from ..arrays import size_of, split_alpha, to_float
from ..errors import InputError
from ..imaging.box import Box
from ..imaging.pixels import stretch
from ..imaging.tensors import check_aspect
from ..io.reading import list_photos, read_photo
from .clicks import Click, check_clicks

MAX_REFERENCES = 48  # recipes use three or four

Marks = Literal["auto", "subject", "background"]


@dataclass(frozen=True, eq=False)
class Reference:
    label: str  # how messages name it
    image: np.ndarray  # H×W×3, sRGB, floats or whole numbers
    matte: np.ndarray | None = None  # H×W, likewise; given, it settles what the subject is
    box: Box | None = None  # around the subject, which overrules the matte; or around a person's face
    near: Box | None = None  # a detector's box, which may hold only a part of the subject, or more than it
    clicks: tuple[Click, ...] = ()  # they add to the subject and remove from it, however it was found

    @staticmethod
    def of(label: str, pixels: np.ndarray, mask: np.ndarray | None = None, marks: Marks = "auto") -> "Reference":
        """A blank mask or alpha counts as none. A mask wins over alpha, and `marks` says what its white is."""
        image, alpha = split_alpha(pixels)
        alpha = alpha if alpha is not None and _marks_something(alpha) else None
        if mask is None or not _marks_something(mask):
            return Reference(label, image, alpha)
        check_aspect(size_of(mask), size_of(image), f"mask of {label}", "photo")
        mask = stretch((mask - mask.min()) / (mask.max() - mask.min()), size_of(image))
        inverted = _is_inverted(mask, image, alpha) if marks == "auto" else marks == "background"
        return Reference(label, image, 1 - mask if inverted else mask)


def with_boxes(references: Iterable[Reference], boxes: Iterable[tuple[int, Box]]) -> list[Reference]:
    """The references with the artist's boxes, each for a photo counted from 1."""
    boxed = list(references)
    for number, box in boxes:
        one = _numbered(boxed, number, "box")
        boxed[number - 1] = replace(one, box=box.on_picture(size_of(one.image)))
    return boxed


def with_clicks(references: Iterable[Reference], clicks: Iterable[tuple[int, Click]]) -> list[Reference]:
    """The references with the artist's clicks, each for a photo counted from 1."""
    clicked = list(references)
    for number, click in clicks:
        one = _numbered(clicked, number, "click")
        clicked[number - 1] = replace(one, clicks=(*one.clicks, click))
        check_clicks(clicked[number - 1].clicks, size_of(one.image), one.label)
    return clicked


def _numbered(references: list[Reference], number: int, mark: str) -> Reference:
    if not 1 <= number <= len(references):
        raise InputError(f"A {mark} is for photo {number}, but the photos are numbered from 1 to {len(references)}.")
    return references[number - 1]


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


def _is_inverted(mask: np.ndarray, image: np.ndarray, alpha: np.ndarray | None) -> bool:
    """Whether the mask's white is the background."""
    step = max(mask.shape) // 256 + 1
    white, colours = mask[::step, ::step] > 0.5, to_float(image[::step, ::step])
    if alpha is not None:
        return bool((white != (to_float(alpha[::step, ::step]) > 0.5)).mean() > 0.5)
    frame = np.concatenate([white[0], white[-1], white[:, 0], white[:, -1]]).mean()

    def is_void(side: np.ndarray, share_of_frame: float) -> bool:
        """Pure black or white out to the frame: what a cut-out's file holds where it is transparent."""
        own = colours[side]
        return share_of_frame > 0.05 and max((own.max(1) < 0.01).mean(), (own.min(1) > 0.99).mean()) > 0.95

    if (void := is_void(white, frame)) != is_void(~white, 1 - frame):
        return bool(void)
    # In a photo the background holds more of the frame than of the picture, the top corners above all.
    return bool((frame + white[0, [0, -1]].mean()) / 2 > white.mean())
