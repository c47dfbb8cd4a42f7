"""A library's objects in memory, ready to be searched."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from ...errors import InputError
from ...imaging.box import Box
from ...imaging.copies import Thumbnail
from ..search.band import unit_vectors
from .library import Library, empty_error
from .scanning import is_within, spelled

# Two of a breed, or two plush toys, are more alike than two other things of one class.
CREATURES = {"person", "dog", "cat", "bear", "teddy bear", "horse", "sheep", "cow", "elephant", "zebra", "giraffe"}


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Objects are numbered from 0. Files with the same bytes are one picture, and go by the shortest path."""

    library: Library
    vectors: torch.Tensor  # N×D, of length 1
    pictures: np.ndarray  # N: the id of each object's picture
    boxes: np.ndarray  # N×4: x, y, width and height in the upright photo
    labels: Sequence[str]
    prominence: np.ndarray  # N: 1 for a photo's main object
    photos: dict[int, tuple[str, int, int]]  # each picture's path, width and height
    files: int

    @staticmethod
    def read(library: Library, within: Sequence[Path] = ()) -> "Catalogue":
        """Of the whole library, or of the photos `within` some folders."""
        folders, photos, files = [spelled(folder) for folder in within], {}, 0
        with library.reading() as database:
            for picture, path, width, height in database.execute(
                "SELECT id, path, width, height FROM photos JOIN pictures ON picture = id WHERE problem = '' "
                "ORDER BY length(path) DESC, path DESC"
            ):
                if not folders or is_within(os.fsdecode(path), folders):
                    photos[picture], files = (os.fsdecode(path), width, height), files + 1
            rows = [row for row in database.execute("SELECT * FROM objects") if row[0] in photos]
        if not rows:
            raise empty_error(library.file)
        pictures, *box, labels, prominence, blobs = zip(*rows, strict=True)
        columns = np.array(pictures), np.array(box).T, labels, np.array(prominence)
        return Catalogue(library, unpacked_vectors(blobs, library.file), *columns, photos, files)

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

    @cached_property
    def is_creature(self) -> torch.Tensor:
        return torch.tensor([label in CREATURES for label in self.labels])


def unpacked_vectors(blobs: Sequence[bytes], library: Path) -> torch.Tensor:
    if len(set(map(len, blobs))) > 1:
        raise InputError(f"The library {library} is damaged: its vectors differ in length. Index anew.")
    return unit_vectors(torch.frombuffer(bytearray().join(blobs), dtype=torch.float16).view(len(blobs), -1))
