"""Which files are photos, and which are their masks."""

import re
from collections.abc import Sequence
from pathlib import Path

from .errors import InputError

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".avif", ".bmp", ".gif"}
# Photos that we cannot read. In a folder they get an error, where a text file is passed over.
FOREIGN_SUFFIXES = {".heic", ".heif", ".jxl"}
MASK = re.compile(r"(.+)[-_ .]mask", re.IGNORECASE)
_PHOTOS = tuple(SUFFIXES | FOREIGN_SUFFIXES)


def names_a_photo(name: str) -> bool:
    """Hidden files don't, such as those that macOS leaves beside each photo."""
    return name[0] != "." and name.lower().endswith(_PHOTOS)


def with_masks(files: Sequence[Path]) -> dict[Path, Path | None]:
    """Each photo, and the file that has its name with `-mask` added."""
    masks = {(file.parent, named[1].lower()): file for file in files if (named := MASK.fullmatch(file.stem))}
    photos = {file: masks.get((file.parent, file.stem.lower())) for file in files if not MASK.fullmatch(file.stem)}
    if lone := set(files) - photos.keys() - set(photos.values()):
        raise InputError(
            f"{min(lone)} is the mask of no photo, or a second one. Name it after its photo, or take it out."
        )
    return photos
