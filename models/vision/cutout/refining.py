"""From a rough outline to a fine one: SAM looks again, close up, and what agrees with the rough one is kept."""

import numpy as np
import torch

from ...arrays import size_of
from ...imaging.box import Box
from ...imaging.outlines import LIMIT, Candidates, box_prompt, propose
from ...imaging.pixels import distance_to, grow, shrink
from ...networks import Networks
from ...networks.networks import Prompt

POINTS = 4
THIN = 1 / 48  # of the picture's side: half the width of what a rough outline may miss, such as a strap
SOUND = 0.6  # the quality from which a proposal is heard
AGREES = 0.75  # IoU with the rough outline. Below it SAM has outlined something else, and the rough one stands


def inner_points(mask: np.ndarray, count: int = POINTS) -> Prompt:
    """Points well inside a mask, and far from each other."""
    depth, (width, height) = distance_to(np.pad(~mask, 1, constant_values=True))[1:-1, 1:-1], size_of(mask)
    rows, columns = np.nonzero(depth >= min(depth.max() / 2, width * THIN))
    apart, points = np.full(len(rows), float(width)), []
    for _ in range(count):
        best = np.argmax(apart * np.sqrt(depth[rows, columns]))
        points.append(((columns[best] + 0.5) / width, (rows[best] + 0.5) / height, 1))
        apart = np.minimum(apart, np.hypot(rows - rows[best], columns - columns[best]))
    return points


def proposals_like(networks: Networks, embedding: list[torch.Tensor], rough: np.ndarray, fringe: Box) -> Candidates:
    size, bounds, points = size_of(rough), Box.around(rough), inner_points(rough)
    box, loose = box_prompt(bounds, size), box_prompt(Box.union([bounds, fringe]), size)
    return propose(networks, embedding, [box, [*box, *points], [*loose, *points[:2]], points, points[:1]])


def refined(proposals: Candidates, rough: np.ndarray) -> np.ndarray:
    """Logits, from the `rough` ones at the proposals' size."""
    inside, radius = rough > 0, THIN * len(rough)
    logits, quality = proposals.logits.numpy().clip(-LIMIT, LIMIT), proposals.quality.numpy()

    def agreement(field: np.ndarray) -> float:
        """IoU, but for thin additions and the edge's exact place, which are what a closer look is for."""
        extra = grow(shrink((field > 0) & ~inside, radius / 2), radius / 2)
        lost = grow(shrink(inside & (field <= 0), 1), 1)
        return float((inside.sum() - lost.sum()) / (inside.sum() + 2 * extra.sum()))

    fits = np.array([agreement(field) for field in logits])
    # Of two that agree alike, the one with the strap or the aerial is better.
    reaching = [((field > 0) & ~grow(inside, radius)).sum() > 0.003 * inside.sum() for field in logits]
    best = int(np.argmax(fits + quality / 4 + 0.02 * (reaching & (quality > SOUND))))
    field = logits[best]
    # SAM may see a full bowl, or a pair of glasses, as two things.
    joined = [agreement(np.maximum(field, other)) * (sure > SOUND) for other, sure in zip(logits, quality, strict=True)]
    if max(joined) > fits[best] + 0.02:
        field = np.maximum(field, logits[np.argmax(joined)])
    return field if agreement(field) >= AGREES else rough
