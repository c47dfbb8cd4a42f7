"""Which files are photos, which are their masks, and whether one has changed."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".avif", ".bmp", ".gif"}
# Photos that we cannot read. In a folder they get an error, where a text file is passed over.
FOREIGN_SUFFIXES = {".heic", ".heif", ".jxl"}
MASK = re.compile(r"(.+)[-_ .]mask( \(\d+\))?", re.IGNORECASE)
_PHOTOS = tuple(SUFFIXES | FOREIGN_SUFFIXES)


def names_a_photo(name: str) -> bool:
    """Hidden files don't, such as those that macOS leaves beside each photo."""
    return name[0] != "." and name.lower().endswith(_PHOTOS)


def with_masks(files: Sequence[Path]) -> dict[Path, Path | None]:
    """Each photo, and the file of its name plus `-mask`: beside it or, if no other photo has the name, anywhere."""
    named = {file: match[1].lower() for file in files if (match := MASK.fullmatch(file.stem))}
    beside, anywhere = (
        {(file.parent, name): file for file, name in named.items()},
        {name: file for file, name in named.items()},
    )
    stems = Counter(file.stem.lower() for file in files)
    photos = {
        file: beside.get((file.parent, stem), anywhere.get(stem) if stems[stem] == 1 else None)
        for file in files
        for stem in [file.stem.lower()]
        if file not in named
    }
    if lone := set(files) - photos.keys() - set(photos.values()):
        raise InputError(
            f"{min(lone)} is the mask of no photo, or a second one. Name it after its photo, or take it out."
        )
    return photos


def photos_by_stem(folder: Path) -> dict[str, Path]:
    """In lower case, for files that another tool saved in any format."""
    return {path.stem.lower(): path for path in sorted(folder.glob("*")) if names_a_photo(path.name)}


def stamp_of(status: os.stat_result) -> str:
    """It changes when the file does. Libraries and evaluations store it."""
    return f"{status.st_size} {status.st_mtime_ns}"
