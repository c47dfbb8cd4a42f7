"""The views on one white panel, for a model that takes a single picture."""

from collections.abc import Iterator
from math import ceil

import torch

from ...arrays import Size, size_of
from ...imaging.box import Box
from ...imaging.pasting.cutout_layer import stood_in
from ...vision.subject import View
from .views import MARGIN, on_white

MAIN_SHARES = 0.6, 0.75, 1  # of the panel, for the main view: the first that shows it large enough


def panel_of(views: list[View], size: Size, wanted: float, droppable: bool) -> tuple[torch.Tensor, list[View]]:
    """The panel and the views on it. The main one gets `wanted` pixels, if need be alone where that is allowed."""
    shares = (1,) if len(views) == 1 else MAIN_SHARES if droppable else MAIN_SHARES[:-1]
    share = next((one for one in shares if main_pixels(views[0], size, one) >= wanted), shares[-1])
    main, rest = _split(views[0], size, share)
    cells = [main, *(_grid(views[1:], rest) if rest.area else ())]
    panel = torch.ones(1, size[1], size[0], 3)
    for view, cell in zip(views, cells, strict=False):
        panel[(0, *cell.slices)] = on_white(view, cell.size)
    return panel, views[: len(cells)]


def main_pixels(view: View, size: Size, share: float) -> float:
    """How large the view's box is on a panel of `size`, of which it has `share`."""
    return _pixels(view, _split(view, size, share)[0])


def _pixels(view: View, cell: Box) -> float:
    return stood_in(cell, size_of(view.matte)).area / MARGIN**2


def _split(view: View, size: Size, share: float) -> tuple[Box, Box]:
    """Across or down, whichever shows the view larger."""
    (width, height), (left, top) = size, (round(side * share) for side in size)
    beside = Box(0, 0, left, height), Box(left, 0, width - left, height)
    above = Box(0, 0, width, top), Box(0, top, width, height - top)
    return max(beside, above, key=lambda parts: _pixels(view, parts[0]))


def _grid(views: list[View], room: Box) -> list[Box]:
    """The grid in which the smallest view is largest."""

    def cells(columns: int) -> Iterator[Box]:
        width, height = max(room.width // columns, 1), max(room.height // ceil(len(views) / columns), 1)
        for index in range(len(views)):
            yield Box(room.x + index % columns * width, room.y + index // columns * height, width, height)

    return list(cells(max(range(1, len(views) + 1), key=lambda columns: min(map(_pixels, views, cells(columns))))))
