"""The separate places that one placement mask marks, and how far a subject's effects may reach from each."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import hypot, sqrt

import numpy as np

from ..arrays import Size, size_of, to_float
from ..errors import InputError
from .box import Box
from .pixels import components, cut, filled, stretch
from .placement import MAX_OVERHANG, Placement
from .tensors import check_aspect

MAX_REGIONS = 32
SPECK = 0.004  # a part with less than this share of the largest one's area may be a remover's noise
NOISE = 6  # mask pixels: such a part with no longer side is left out without a word
# A stray dab is far smaller than the largest region, and no wider than one touch of the Mask Editor's brush.
DAB_SHARE = 1 / 8
DAB, ROUND_DAB = 24, 44  # mask pixels, for any shape and for a round one; that brush is 20 to 40 wide unless changed
FAINT = 0.02  # a mask that is nowhere stronger marks nothing
# Every subject needs room for its edge and a fade: in sizes of the region, and in scene pixels.
MIN_REACH, MIN_MARGIN = 0.02, 12


@dataclass(frozen=True, eq=False)
class Region:
    """Where one subject goes."""

    box: Box  # in scene pixels, and on the scene
    shape: np.ndarray  # boolean, the size of the box
    placement: Placement = field(default_factory=Placement)  # how the subject stands there
    effects: tuple[Box, ...] = ()  # the parts of the scene on which its aimed shadow and its reflection may lie

    def margin(self, reach: float) -> float:
        """How far the reach goes beyond the region, in scene pixels."""
        return max(max(reach, MIN_REACH) * sqrt(self.box.area), MIN_MARGIN)

    def bounds(self, reach: float) -> Box:
        """Of its reach, which may overhang the scene."""
        return Box.union([self.box, *self.effects]).grown(self.margin(reach))

    def drawn(self, frame: Box, size: Size) -> np.ndarray:
        """The region's cover of each pixel, when the scene's `frame` is shown at `size`."""
        levels = cut(self.shape.view(np.uint8) * np.uint8(255), frame.within(self.box))
        return to_float(stretch(levels, size))


def find_regions(mask: np.ndarray, scene: Size) -> list[Region]:
    """The regions of a soft mask of any size with the scene's aspect, from left to right."""
    return regions_and_dabs(mask, scene)[0]


def regions_and_dabs(
    mask: np.ndarray, scene: Size, meant: Sequence[Box] = (), keep_dabs: bool = False
) -> tuple[list[Region], list[Box]]:
    """The same, and the stray dabs that were left out. A box that is `meant` is never one."""
    peaks = mask.max(axis=1)
    if not peaks.max() > FAINT:
        raise InputError(
            "The placement mask is empty. Draw where the subject goes: use Box Mask, or paint on the scene in the "
            "mask editor."
        )
    check_aspect(size_of(mask), scene, "placement mask", "scene")
    level = peaks.max() / 2
    rows = np.flatnonzero(peaks > level)
    bounds = Box.around(mask[rows[0] : rows[-1] + 1] > level).moved(0, int(rows[0]))
    shapes = _shapes(mask[bounds.slices] > level)
    largest, boxes = max(int(shape.sum()) for _, shape in shapes), {box.clipped(scene) for box in meant}
    regions, dabs = [], []
    for box, shape in shapes:
        placed = box.moved(bounds.x, bounds.y).rescaled(size_of(mask), scene).clipped(scene)
        if not keep_dabs and placed not in boxes and _is_dab(shape, largest, max(mask.shape)):
            dabs.append(placed)
            continue
        if placed.size != box.size:
            cover = stretch(shape.view(np.uint8) * np.uint8(255), placed.size)
            shape = cover > cover.max() // 2
        regions.append(Region(placed, shape))
    if len(regions) > MAX_REGIONS:
        raise _too_many(len(regions))
    return sorted(regions, key=lambda region: (region.box.x, region.box.y)), dabs


def dab_note(dabs: Sequence[Box]) -> str:
    first = f"{dabs[0].x + dabs[0].width // 2},{dabs[0].y + dabs[0].height // 2}"
    which = f"A stray dab at {first} gets" if len(dabs) == 1 else f"{len(dabs)} stray dabs, one at {first}, get"
    return f"{which} no subject. If you meant one there, paint it larger or use a box."


def _is_dab(shape: np.ndarray, largest: int, side: int) -> bool:
    """`largest` is the largest region's area, and `side` the mask's longer one: on a large photo, brushes are wider."""
    area, longest = int(shape.sum()), max(shape.shape)
    is_blob = area < 0.9 * shape.size and (longest < 1.5 * min(shape.shape) or area < SPECK * largest)
    return area < DAB_SHARE * largest and longest <= (max(ROUND_DAB, side / 100) if is_blob else DAB)


def with_placement(regions: list[Region], placement: Placement, boxes: Sequence[Box], scene: Size) -> list[Region]:
    """Each region with a placement of its own. One that the frame cut from one of `boxes` gets that box whole."""
    placement.check(scene)
    boxes = [box for box in (*boxes, placement.box) if box and max(box.size) <= MAX_OVERHANG * max(scene)]
    whole = {box.clipped(scene): box for box in boxes}
    places = [whole.get(region.box, region.box) for region in regions]
    if not placement.box:  # then the shadow was aimed for the nearest
        x, y = placement.shadow_to or (0, 0)
        nearest = min(places, key=lambda box: hypot(box.x + box.width / 2 - x, box.bottom - y))
        placement = replace(placement, box=nearest)

    def placed(region: Region, own: Placement) -> Region:
        effects = (box.clipped(scene) for box in own.effects)
        return replace(region, placement=own, effects=tuple(box for box in effects if box.area))

    return [placed(region, placement.moved_to(box)) for region, box in zip(regions, places, strict=True)]


def _shapes(marked: np.ndarray) -> list[tuple[Box, np.ndarray]]:
    """The separate shapes of a boolean mask, with their holes closed, as when a spot was circled."""
    if marked.all():  # a plain box, which is the usual case and needs no labelling
        return [(Box(0, 0, *size_of(marked)), marked)]
    labels, stats = components(marked)
    is_large = stats[:, 4] >= SPECK * stats[1:, 4].max()
    counts = is_large | (stats[:, 2:4].max(axis=1) > NOISE)
    counts = counts if counts.sum() <= MAX_REGIONS * 8 else is_large  # so many small parts are all noise
    parts = [int(label) for label in np.flatnonzero(counts) if label]
    if len(parts) > MAX_REGIONS * 8:
        raise _too_many(len(parts))

    # A part that lies mostly within another's bounds is a piece of it, as when a pole cuts through a person's mask.
    groups: list[tuple[Box, list[int]]] = []
    for label in sorted(parts, key=lambda label: -stats[label, 2] * stats[label, 3]):
        box = Box(*stats[label, :4].tolist())
        for index, (outer, members) in enumerate(groups):
            if (outer & box).area > box.area / 2:
                groups[index] = Box.union([outer, box]), [*members, label]
                break
        else:
            groups.append((box, [label]))
    return [(box, filled(np.isin(labels[box.slices], members))) for box, members in groups]


def _too_many(count: int) -> InputError:
    return InputError(
        f"The placement mask has {count} separate regions, and each would get a subject; the limit is {MAX_REGIONS}. "
        "Clean the mask, or use Box Mask."
    )
