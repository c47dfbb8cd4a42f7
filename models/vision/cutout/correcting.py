"""Clicks that add to an outline or remove from it. Each changes only the piece that it is on."""

from collections.abc import Sequence

import numpy as np
import torch

from ...arrays import size_of
from ...imaging.box import Box
from ...imaging.outlines import LIMIT, box_prompt, propose, tidied
from ...imaging.pixels import components, grow, shrink
from ...networks import Networks
from ...networks.networks import Prompt
from ..clicks import Click

MOST_REMOVED = 0.7  # of the part that a click is on, unless there is another to keep
BACKDROP = 0.8  # of the picture: given so large a box, SAM is sure of everything in it
NEAR = 0.04  # of the picture: a click this near to the outline adds a part, and one farther off a whole thing
# The quality that a reading gains by being 2.7 times as large. A click on a new thing means a chair, not its cushion.
LARGER_PART, LARGER_THING = 0.09, 0.15


def corrected(
    networks: Networks, embedding: list[torch.Tensor], logits: np.ndarray, frame: Box, clicks: Sequence[Click]
) -> np.ndarray:
    """The logits over `frame`, changed at each click that they do not yet obey."""
    points = [point_in(click.pixel, frame, click.adds) for click in clicks if (click.pixel & frame).area]
    for point in sorted(points, key=lambda point: -point[2]):
        if (logits[_cell(point, logits)] > 0) != point[2]:
            change = _added if point[2] else _removed
            logits = change(networks, embedding, logits, point, [other for other in points if other[2] != point[2]])
    return logits


def point_in(box: Box, frame: Box, is_on: bool = True) -> tuple[float, float, int]:
    """The middle of a box, as SAM is told it for a picture of `frame`."""
    x, y = box.x + box.width / 2 - frame.x, box.y + box.height / 2 - frame.y
    return x / frame.width, y / frame.height, int(is_on)


def clicked_parts(logits: np.ndarray, frame: Box, clicks: Sequence[Click]) -> np.ndarray:
    """Without the separate parts that no click adds, if any does: a click on the right thing drops a wrong pick."""
    labels, _ = components(grow(logits > 0, 1))
    cells = [one.pixel.within(frame).rescaled(frame.size, size_of(logits)) for one in clicks if one.adds]
    wanted = [label for cell in cells for label in labels[cell.clipped(size_of(logits)).slices].ravel()]
    return np.where(np.isin(labels, wanted) | (labels == 0), logits, np.float32(-LIMIT)) if wanted else logits


def _added(
    networks: Networks, embedding: list[torch.Tensor], logits: np.ndarray, point: tuple[float, float, int], off: Prompt
) -> np.ndarray:
    inside, cell = logits > 0, _cell(point, logits)
    prompts: list[Prompt] = [[point], *([[point, *off]] if off else [])]
    proposals, best, highest = propose(networks, embedding, prompts), _dab(cell, logits), -np.inf
    is_new = not grow(inside, NEAR * len(inside))[cell]
    if is_new:
        # SAM trusts the smallest reading of a click, such as a sticker on a post. Given their boxes, it judges fairly.
        masks = [_piece(tidied(reading) > 0, cell) for reading in proposals.logits]
        # Its reading of a whole thing is often torn into pieces, so all that it half believes in is boxed too.
        loose = [mask for reading in proposals.logits if (mask := tidied(reading + 1) > 0)[cell]]
        masks += sorted(loose, key=np.count_nonzero)[-1:]
        boxes = dict.fromkeys(box for box in map(Box.around, masks) if box.area and not _is_backdrop(box, inside))
        proposals = propose(
            networks, embedding, [*prompts, *([*box_prompt(box, size_of(inside)), point] for box in boxes)]
        )
    for reading, quality in zip(proposals.logits, proposals.quality.tolist(), strict=True):
        field = tidied(reading)
        new = _piece((field > 0) & ~inside, cell)
        # A thing in two pieces, as when a pole stands before it, is taken whole; what adjoins the outline is not.
        new = new if grow(new, 1)[inside].any() or not new.any() else (field > 0) & ~inside
        if new.any():
            larger = LARGER_THING if is_new else LARGER_PART
            score = quality + larger * np.log(new.sum()) - sum(new[_cell(other, new)] for other in off)
            if score > highest:
                best, highest = np.where(grow(new, 2), field, np.float32(-LIMIT)), score
    joined = np.maximum(logits, best)
    seam = grow(inside, 2) & grow(best > 0, 2) & shrink(grow(joined > 0, 2), 2)
    return np.where(seam, np.maximum(joined, 1), joined)


def _is_backdrop(box: Box, picture: np.ndarray) -> bool:
    """Most of the picture; or a floor or a wall, which runs out of it on three sides."""
    gaps = np.abs(np.subtract(box.edges, (0, 0, *size_of(picture))))
    return box.area >= BACKDROP * picture.size or int((gaps <= 2).sum()) >= 3


def _removed(
    networks: Networks, embedding: list[torch.Tensor], logits: np.ndarray, point: tuple[float, float, int], on: Prompt
) -> np.ndarray:
    inside, cell = logits > 0, _cell(point, logits)
    part, wanted = _piece(inside, cell), (point[0], point[1], 1)
    keeps = [(x, y, 0) for x, y, _ in on]
    if (inside & ~part).sum() > part.sum() or (on and not any(part[_cell(other, part)] for other in on)):
        return np.where(grow(part, 1), np.float32(-LIMIT), logits)
    proposals = propose(networks, embedding, [[wanted], *([[wanted, *keeps]] if on else [])])
    best, highest = _dab(cell, logits), -np.inf
    for field, quality in zip(proposals.logits.numpy().clip(-LIMIT, LIMIT), proposals.quality.tolist(), strict=True):
        gone = _piece((field > 0) & inside, cell)
        if 0 < gone.sum() < MOST_REMOVED * part.sum() and not any(gone[_cell(other, gone)] for other in on):
            score = quality + LARGER_PART * np.log(gone.sum())
            if score > highest:
                best, highest = np.where(grow(gone, 2), field, np.float32(-LIMIT)), score
    rest = np.minimum(logits, -best)
    # The two outlines never quite agree, which leaves slivers along the edge of what went.
    slivers = grow(best > 0, 3) & (rest > 0) & ~grow(shrink(rest > 0, 2), 3)
    return np.where(slivers, np.float32(-LIMIT), rest)


def _cell(point: tuple[float, float, int], field: np.ndarray) -> tuple[int, int]:
    return int(point[1] * field.shape[0]), int(point[0] * field.shape[1])


def _piece(mask: np.ndarray, cell: tuple[int, int]) -> np.ndarray:
    labels, _ = components(mask)
    return mask & (labels == labels[cell])


def _dab(cell: tuple[int, int], like: np.ndarray) -> np.ndarray:
    """Where SAM sees no thing, a click still acts, as a small brush."""
    rows, columns = np.indices(like.shape, np.float32)
    return (4 * (2 - np.hypot(rows - cell[0], columns - cell[1]))).clip(-LIMIT, LIMIT)
