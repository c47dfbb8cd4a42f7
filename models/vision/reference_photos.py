"""Reference photos as they come in: from files or tensors, with or without a mask, alpha or a box."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from math import prod
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..arrays import Size, size_of, split_alpha, to_float
from ..errors import InputError
from ..imaging.box import Box
from ..imaging.pixels import stretch
from ..imaging.tensors import check_aspect
from ..io.mask_files import marked_in, paired
from ..io.reading import list_photos, read_header, read_photo
from .clicks import Click, check_clicks
from .on_disk import MayBeOnDisk, OnDisk, Pixels

MAX_REFERENCES = 48  # recipes use three or four
HELD = 80_000_000  # pixels. Photos that are more together are read each time that they are needed

Marks = Literal["auto", "subject", "background"]


@dataclass(frozen=True, eq=False)
class Reference:
    label: str  # how messages name it
    image: MayBeOnDisk[np.ndarray] = MayBeOnDisk()  # noqa: RUF009  # H×W×3, sRGB, floats or whole numbers
    # H×W, likewise; given, it settles what the subject is
    matte: MayBeOnDisk[np.ndarray | None] = MayBeOnDisk()  # noqa: RUF009
    box: Box | None = None  # around the subject, which overrules the matte; or around a person's face
    near: Box | None = None  # a detector's box, which may hold only a part of the subject, or more than it
    clicks: tuple[Click, ...] = ()  # they add to the subject and remove from it, however it was found

    @property
    def on_disk(self) -> OnDisk | None:
        return held if isinstance(held := vars(self)["image"], OnDisk) else None

    @property
    def size(self) -> Size:
        return self.on_disk.size if self.on_disk else size_of(self.image)

    @property
    def has_matte(self) -> bool:
        return held.has_matte if isinstance(held := vars(self)["matte"], OnDisk) else held is not None

    @property
    def content(self) -> np.ndarray | str:
        """For the key of a cache."""
        return self.on_disk.digest() if self.on_disk else self.image

    def but(self, **changes: Any) -> "Reference":
        """As `replace` makes it, which would read a photo that is on disk and keep it."""
        return Reference(**vars(self) | changes)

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
        boxed[number - 1] = one.but(box=box.on_picture(one.size))
    return boxed


def with_clicks(references: Iterable[Reference], clicks: Iterable[tuple[int, Click]]) -> list[Reference]:
    """The references with the artist's clicks, each for a photo counted from 1."""
    clicked = list(references)
    for number, click in clicks:
        one = _numbered(clicked, number, "click")
        clicked[number - 1] = one.but(clicks=(*one.clicks, click))
        check_clicks(clicked[number - 1].clicks, one.size, one.label)
    return clicked


def _numbered(references: list[Reference], number: int, mark: str) -> Reference:
    if not 1 <= number <= len(references):
        raise InputError(f"A {mark} is for photo {number}, but the photos are numbered from 1 to {len(references)}.")
    return references[number - 1]


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_REFERENCES:
        raise InputError(f"There are {count} reference photos. Give from 1 to {MAX_REFERENCES} photos of one subject.")


def reference_files(paths: Iterable[Path]) -> dict[Path, Path | None]:
    """Photos, and the photos in folders, each with its mask if one is among them."""
    pairs = paired(list_photos(paths))
    if not pairs.masks and pairs.unused:
        raise InputError(next(iter(pairs.unused.values())))
    check_count(len(pairs.masks))
    return pairs.masks


def read_references(paths: Iterable[Path]) -> list[Reference]:
    files = reference_files(paths)
    sizes = [read_header(file)[0] for file in files]
    if sum(map(prod, sizes)) <= HELD:
        return [Reference(file.name, *_decoded(file, mask)) for file, mask in files.items()]
    stored = (
        OnDisk(file, size, partial(_decoded, file, mask))
        for (file, mask), size in zip(files.items(), sizes, strict=True)
    )
    return [Reference(one.file.name, one, one) for one in stored]


def _decoded(file: Path, mask: Path | None) -> Pixels:
    marked = to_float(marked_in(mask)) if mask else None
    reference = Reference.of(file.name, read_photo(file).srgb(), marked, "subject")
    return reference.image, reference.matte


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
