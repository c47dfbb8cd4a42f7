"""A layer: pixels at any resolution, placed on the scene."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .box import Box
from .pixels import Rect, edges_of, reframe

STRIP = 65_536  # pixels worked at a time: no layer is ever held at scene resolution, and the work stays in cache


@dataclass(frozen=True, eq=False)
class Layer:
    pixels: np.ndarray
    rect: Rect  # the part of the scene that they cover

    def strips(self, within: Box) -> Iterator[Box]:
        return strips_of(Box.between(*edges_of(self.rect)) & within)

    def over(self, box: Box, cubic: bool = False) -> np.ndarray:
        return reframe(self.pixels, self.rect, box, box.size, cubic)


def strips_of(box: Box) -> Iterator[Box]:
    rows = max(STRIP // max(box.width, 1), 1)
    for top in range(box.y, box.bottom if box.area else 0, rows):
        yield Box(box.x, top, box.width, rows) & box
