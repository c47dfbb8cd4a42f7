"""Which pixels are the subject: the draft's silhouette if that still fits, or else SAM's outline."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from ...arrays import size_of
from ...networks import Networks
from ..box import Box
from ..outlines import box_prompt, propose, tidied
from ..pixels import components, filled, grow, reframe, shrink
from .difference import LIKELY, SURE, Pair

# What SAM sees a subject at. At 512 px it takes a fifth of the time of its own 1024; below 384, it outlines raggedly.
SIDES = 384, 512
SIDE_STEP = 64
SURROUNDINGS = 0.15  # SAM sees this much around the subject, in sizes of it
STILL_THERE = 0.8  # the fit of a silhouette that the model left where it was
MOSTLY_NEW = 0.5  # an outline of which less has changed is of something that was there before


@dataclass(frozen=True, eq=False)
class Clues:
    """What the difference tells of one region's subject. It can rule an outline out, but cannot draw one."""

    place: Box
    changed: np.ndarray
    solid: np.ndarray  # change on the placement, or leading on from it, that is not light

    @staticmethod
    def of(pair: Pair, evidence: np.ndarray, place: Box, is_redrawn: bool) -> "Clues":
        inside = np.zeros(evidence.shape, bool)
        inside[place.slices] = True
        if is_redrawn:
            return Clues(place, np.ones_like(inside), inside)
        labels, stats = components((evidence > LIKELY) & (pair.depth > 0))
        keep = np.bincount(labels[inside & (evidence > SURE)], minlength=len(stats)) >= 8
        keep[0] = False
        solid = filled(shrink(grow(keep[labels], 3), 3))
        return Clues(place, solid | (pair.differs > LIKELY), solid)

    def fit(self, outline: np.ndarray) -> float:
        """From 0 to 1: it is new, and it holds what is new on the placement."""
        area, wanted = int(np.count_nonzero(outline)), self.solid[self.place.slices]
        new = np.count_nonzero(outline & self.changed) / max(area, 1)
        held = (np.count_nonzero(outline[self.place.slices] & wanted) + 1) / (np.count_nonzero(wanted) + 1)
        return float(new * held**0.5) if new >= MOSTLY_NEW else 0


def find_subject(
    clues: Clues, draft: np.ndarray | None, picture: Callable[[Box], np.ndarray], networks: Networks
) -> np.ndarray:
    """A boolean mask. `picture` gives the sampled window in a box of the clues' pixels, at its own resolution."""
    if draft is not None and clues.fit(draft) >= STILL_THERE:
        return draft
    if not clues.changed[clues.place.slices].any():
        return clues.solid
    candidates = [*_outlines(clues, picture, networks), *([] if draft is None else [(draft, 1.0)])]
    merit, best = max(((clues.fit(outline) * quality, outline) for outline, quality in candidates), key=lambda x: x[0])
    return best if merit else clues.solid


def _outlines(clues: Clues, picture: Callable[[Box], np.ndarray], networks: Networks) -> list[tuple[np.ndarray, float]]:
    """SAM's readings of the placement, and of the change's own bounds, since a subject need not fill its box."""
    size, found = size_of(clues.solid), Box.around(clues.solid)
    boxes = [box for box in dict.fromkeys([clues.place, found & clues.place, found]) if box.area]
    whole = Box.union(boxes)
    frame = whole.grown(SURROUNDINGS * max(whole.size)).clipped(size)
    image = picture(frame)
    side = int(np.clip(-(-2 * max(image.shape[:2]) // SIDE_STEP) * SIDE_STEP, *SIDES))
    candidates = propose(
        networks, networks.embed(image, side), [box_prompt(one.within(frame), frame.size) for one in boxes]
    )

    def placed(logits: torch.Tensor) -> np.ndarray:
        outline = np.zeros_like(clues.solid)
        outline[frame.slices] = reframe(tidied(logits), frame, frame, frame.size, cubic=True) > 0
        return outline

    outlines = [placed(logits) for logits in candidates.logits]
    # SAM also offers a box's parts, and the ground in it. The subject is the reading that fills one of the boxes.
    fills = [max(Box.around(one).iou(box) for box in boxes) for one in outlines]
    return [
        (one, fill * float(quality)) for one, fill, quality in zip(outlines, fills, candidates.quality, strict=True)
    ]
