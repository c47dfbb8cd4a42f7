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
TRUSTED = 0.8  # the quality from which it may add a part that the other photos show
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


def proposals_like(
    networks: Networks, embedding: list[torch.Tensor], rough: np.ndarray, fringe: Box, shared: np.ndarray
) -> Candidates:
    """`shared` marks what the other photos show of the thing too."""
    size, bounds, points = size_of(rough), Box.around(rough), inner_points(rough)
    box, loose = box_prompt(bounds, size), box_prompt(Box.union([bounds, fringe]), size)
    prompts = [box, [*box, *points], [*loose, *points[:2]], points, points[:1]]
    if (missed := shrink(shared & ~rough, THIN * len(rough))).any():
        prompts.append([*loose, points[0], *inner_points(missed, 1)])
    return propose(networks, embedding, prompts)


def refined(proposals: Candidates, rough: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Logits, from the `rough` ones at the proposals' size."""
    inside, radius = rough > 0, THIN * len(rough)
    logits, quality = proposals.logits.numpy().clip(-LIMIT, LIMIT), proposals.quality.numpy()

    def agreement(field: np.ndarray, sure: float = 0) -> float:
        """Like IoU. Thin additions and the edge's exact place are what a closer look is for, and shared parts gain."""
        extra = grow(shrink((field > 0) & ~inside, 0.75 * radius), 0.75 * radius)
        lost = grow(shrink(inside & (field <= 0), 1), 1)
        expected = shared & (sure > TRUSTED)
        found, stray = (extra & expected).sum(), (extra & ~grow(expected, radius)).sum()
        return float((inside.sum() + found - lost.sum()) / (inside.sum() + 2 * stray))

    fits = np.array(list(map(agreement, logits, quality)))
    # Of two that agree alike, the one with the strap or the aerial is better.
    reaching = [((field > 0) & ~grow(inside, radius)).sum() > 0.003 * inside.sum() for field in logits]
    best = int(np.argmax(fits + quality / 4 + 0.02 * (reaching & (quality > SOUND))))
    field = logits[best]
    # SAM may see a full bowl, or a pair of glasses, as two things.
    joined = [agreement(np.maximum(field, other)) * (sure > SOUND) for other, sure in zip(logits, quality, strict=True)]
    if max(joined) > fits[best] + 0.02:
        field = np.maximum(field, logits[np.argmax(joined)])
    return field if agreement(field, quality[best]) >= AGREES else rough
