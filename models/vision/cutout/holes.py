"""The holes in a thing. Asked for a teapot, SAM often fills its handle; asked for the backdrop, it sees through it."""

import numpy as np
import torch

from ...arrays import size_of
from ...imaging.outlines import LIMIT, propose, tidied
from ...imaging.pixels import blur, components, filled, grow, shrink, stretch
from ...networks import Networks
from .refining import inner_points

SURFACES = 4  # points around the thing, each for a reading of the floor or the wall there
BACKDROP = 0.08  # a reading of the backdrop covers at least this much of it,
LARGEST = 0.5  # and at most this much of the thing
SMALLEST = 4  # cells
ENCLOSED = 0.85  # of a hole's edge; a thin handle may have a gap
UNLIKE = 0.4  # how far a hole's colour may be from the backdrop's, beside its distance from its rim's
FAINT, GLINT = 0.25, 0.015  # with less contrast and less of the thing's area, it is a highlight on white
# The backdrop's mean logit in a hole. A false hole ruins a subject, and a missed one ruins a thing in front of it.
SURE, LIKELY = 1.0, 0.3


def with_holes(
    networks: Networks, embedding: list[torch.Tensor], untidy: np.ndarray, image: np.ndarray, least: float = SURE
) -> np.ndarray:
    """The logits tidied, and opened where SAM sees the backdrop and the colours are the backdrop's too."""
    logits = tidied(torch.from_numpy(untidy))
    inside, solid = logits > 0, filled(logits > 0)
    outside, deep = ~grow(solid, 2), shrink(solid, 3)
    beside = outside & grow(solid, len(solid) / 12)
    if not inside.any() or not beside.any():
        return logits
    colours, opened = stretch(image, size_of(logits)), logits
    prompts = [inner_points(outside, 3), *([point] for point in inner_points(beside, SURFACES))]
    for reading in (-untidy, *propose(networks, embedding, prompts).logits.numpy().clip(-LIMIT, LIMIT)):
        seen = blur(reading, 0.6)  # an unsure reading is chequered
        if (seen[beside] > 0).mean() < BACKDROP or (seen[inside] > 0).mean() > LARGEST:
            continue
        labels, stats = components((seen > 0) & shrink(solid, 1))
        for label in np.flatnonzero(stats[1:, 4] >= SMALLEST) + 1:
            hole = labels == label
            # A sliver along the outer edge is only the two readings' difference of opinion.
            if deep[hole].mean() > 0.5 and seen[hole].mean() > (least if deep[hole].all() else SURE):
                opening = _opening(hole, inside, colours, beside & (seen > 0))
                if deep[hole].all() or _is_enclosed(hole, solid & (opening > 0)):
                    opened = np.minimum(opened, opening)
    return opened


def _is_enclosed(hole: np.ndarray, rest: np.ndarray) -> bool:
    """Whether the rest of the thing goes round it. The far wall of a white bowl on white would leave a bite."""
    edge = grow(hole, 2) & ~grow(hole, 1)
    return bool(grow(rest, 2)[edge].mean() > ENCLOSED)


def _opening(hole: np.ndarray, inside: np.ndarray, colours: np.ndarray, backdrop: np.ndarray) -> np.ndarray:
    """Logits that are negative in the hole, out to where its colour ends; or nowhere, if that is not the backdrop's."""
    rim, logits = grow(hole, 3) & ~grow(hole, 1) & inside, np.full(hole.shape, LIMIT, np.float32)
    if not rim.any():
        return logits
    colour = np.median(colours[hole], axis=0)
    distance = np.linalg.norm(colours - colour, axis=2)
    # A thin spoke is but a part of the rim, and a backdrop has other colours elsewhere.
    contrast, to_backdrop = np.quantile(distance[rim], 0.7), np.quantile(distance[backdrop], 0.2)
    if to_backdrop < UNLIKE * contrast and (contrast > FAINT or hole.sum() > GLINT * inside.sum()):
        edge = grow(hole, 2)
        logits[edge] = LIMIT * (2 * distance[edge] / contrast - 1).clip(-1, 1)
        logits[shrink(hole, 1)] = -LIMIT
    return logits
