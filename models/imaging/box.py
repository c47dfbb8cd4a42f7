"""Rectangles in whole pixels."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from ..arrays import Size
from ..errors import InputError


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    width: int
    height: int

    @staticmethod
    def between(left: float, top: float, right: float, bottom: float) -> Box:
        """The smallest box that covers these edges."""
        x, y = floor(left + 1e-6), floor(top + 1e-6)
        return Box(x, y, max(ceil(right - 1e-6) - x, 0), max(ceil(bottom - 1e-6) - y, 0))

    @staticmethod
    def around(mask: np.ndarray) -> Box:
        """The bounds of a mask's set pixels; empty if it has none."""
        rows = np.flatnonzero(mask.any(axis=1))
        if not len(rows):
            return Box(0, 0, 0, 0)
        columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
        return Box.between(columns[0], rows[0], columns[-1] + 1, rows[-1] + 1)

    @staticmethod
    def union(boxes: Iterable[Box]) -> Box:
        lefts, tops, rights, bottoms = zip(*(box.edges for box in boxes), strict=True)
        return Box.between(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def edges(self) -> tuple[int, int, int, int]:
        return self.x, self.y, self.right, self.bottom

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.bottom), slice(self.x, self.right)

    def __and__(self, other: Box) -> Box:
        return Box.between(
            max(self.x, other.x), max(self.y, other.y), min(self.right, other.right), min(self.bottom, other.bottom)
        )

    def iou(self, other: Box) -> float:
        """Intersection over union."""
        shared = (self & other).area
        return shared / max(self.area + other.area - shared, 1)

    def __str__(self) -> str:
        return f"{self.x},{self.y},{self.width},{self.height}"

    def grown(self, margin: float) -> Box:
        return Box.between(self.x - margin, self.y - margin, self.right + margin, self.bottom + margin)

    def clipped(self, size: Size) -> Box:
        return self & Box(0, 0, *size)

    def moved(self, right: int, down: int) -> Box:
        return Box(self.x + right, self.y + down, self.width, self.height)

    def within(self, outer: Box) -> Box:
        """This box, counted from the corner of `outer`."""
        return self.moved(-outer.x, -outer.y)

    def rescaled(self, old: Size, new: Size) -> Box:
        """This box on the same picture at another size."""
        across, down = new[0] / old[0], new[1] / old[1]
        return Box.between(self.x * across, self.y * down, self.right * across, self.bottom * down)

    def on_picture(self, size: Size) -> Box:
        """The part of a user's box that lies on the picture."""
        inside = self.clipped(size)
        if not inside.area:
            raise InputError(
                f"The box {self} (x, y, width, height) covers no pixel of the {size[0]}×{size[1]} picture. "
                "Move it onto the picture and give it a width and a height."
            )
        return inside
