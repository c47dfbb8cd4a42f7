"""A library's objects in memory, ready to be searched."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import torch

from ...arrays import Size
from ...errors import InputError
from ...imaging.box import Box
from ...imaging.copies import Thumbnail
from ..search.band import unit_vectors
from .library import Library, empty_error, stored_vectors
from .scanning import is_within, no_photos_error, spelled

# Two of a breed, or two plush toys, are more alike than two other things of one class.
CREATURES = {"person", "dog", "cat", "bear", "teddy bear", "horse", "sheep", "cow", "elephant", "zebra", "giraffe"}


class Whereabouts(NamedTuple):
    path: Path
    state: Literal["here", "away", "deleted"]  # away: its drive is not connected


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Objects are numbered from 0. Files with the same bytes are one picture, and go by a path that is at hand."""

    library: Library
    vectors: torch.Tensor  # N×D, of length 1
    pictures: np.ndarray  # N: the id of each object's picture
    boxes: np.ndarray  # N×4: x, y, width and height in the upright photo
    labels: Sequence[str]
    prominence: np.ndarray  # N: 1 for a photo's main object
    photos: dict[int, tuple[str, int, int]]  # each picture's path, width and height
    files: int
    duplicates: dict[int, list[str]] = field(default_factory=dict)  # all paths of each picture that has several

    @staticmethod
    def read(library: Library, within: Sequence[Path] = ()) -> "Catalogue":
        """Of the whole library, or of the photos `within` some folders."""
        folders, paths, sizes = [spelled(folder) for folder in within], dict[int, list[str]](), dict[int, Size]()
        with library.reading() as database:
            for picture, path, width, height in database.execute(
                "SELECT id, path, width, height FROM photos JOIN pictures ON picture = id WHERE problem = '' "
                "ORDER BY length(path), path"
            ):
                if not folders or is_within(os.fsdecode(path), folders):
                    paths.setdefault(picture, []).append(os.fsdecode(path))
                    sizes[picture] = width, height
            rows = [row for row in database.execute("SELECT * FROM objects ORDER BY rowid") if row[0] in paths]
        if not rows:
            raise no_photos_error(within) if within else empty_error(library.file)
        duplicates = {picture: own for picture, own in paths.items() if len(own) > 1}
        photos = {one: (_at_hand(own) if one in duplicates else own[0], *sizes[one]) for one, own in paths.items()}
        pictures, *box, labels, prominence, blobs = zip(*rows, strict=True)
        columns = np.array(pictures), np.array(box).T, labels, np.array(prominence)
        files = sum(map(len, paths.values()))
        return Catalogue(library, unpacked_vectors(blobs, library.file), *columns, photos, files, duplicates)

    def path(self, index: int) -> Path:
        return Path(self.photos[self.pictures[index]][0])

    def box(self, index: int) -> Box:
        return Box(*self.boxes[index].tolist())

    def thumbnail(self, index: int) -> Thumbnail:
        picture = int(self.pictures[index])
        with self.library.reading() as database:
            row = database.execute("SELECT jpeg FROM thumbnails WHERE picture = ?", (picture,)).fetchone()
        if row is None:
            raise InputError(f"{self.path(index)} has just been taken out of the library. Run this again.")
        return Thumbnail(row[0], self.photos[picture][1:])

    def patches(self, indices: Iterable[int]) -> list[bytes]:
        """Packed; empty where there are none."""
        query = "SELECT packed FROM patches WHERE picture = ? AND number = ?"
        with self.library.reading() as database:
            rows = [database.execute(query, self.place(index)).fetchone() for index in indices]
        return [row[0] if row else b"" for row in rows]

    def place(self, index: int) -> tuple[int, int]:
        """An object's picture, and its number among that picture's objects, which lie side by side."""
        first = index
        while first and self.pictures[first - 1] == self.pictures[index]:
            first -= 1
        return int(self.pictures[index]), index - first

    def whereabouts(self, index: int) -> Whereabouts:
        """Where an object's photo is now, which may have changed since it was indexed."""
        paths = self.duplicates.get(int(self.pictures[index]), [str(self.path(index))])
        if os.path.isfile(path := _at_hand(paths)):  # noqa: PTH113 (this never raises)
            return Whereabouts(Path(path), "here")
        away = [path for path in paths if not self.library.is_deleted(path)]
        return Whereabouts(Path((away or paths)[0]), "away" if away else "deleted")

    def rank(self, picture: int) -> tuple[bool, int, int, str]:
        """Of a photo and its copies, the least is kept: one that is at hand, with the most pixels."""
        path, width, height = self.photos[picture]
        return not os.path.isfile(path), -width * height, len(path), path  # noqa: PTH113

    @cached_property
    def is_creature(self) -> torch.Tensor:
        return torch.tensor([label in CREATURES for label in self.labels])


def unpacked_vectors(blobs: Sequence[bytes], library: Path) -> torch.Tensor:
    return unit_vectors(torch.from_numpy(stored_vectors(blobs, library)))


def _at_hand(paths: Sequence[str]) -> str:
    return next(filter(os.path.isfile, paths), paths[0])
