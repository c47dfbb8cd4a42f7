"""Several things may stand out in a photo. The greatest is the subject, and the others are props or reflections."""

import numpy as np
import torch

from ...imaging.outlines import Candidates
from ...imaging.pixels import grow, shrink, stretch
from ...networks.networks import Prompt
from .best_outline import cover_of
from .likelihood import CELLS, nearest

PROBES = 6
WHOLE = 0.7  # the quality from which a proposal is taken for a thing
ALIKE = 0.8  # the similarity from which two things are one: a pair of lenses has 0.9, a vase and a pot 0.7
HELD = 0.4  # of a thing's edge. Berries share more of it with their bowl, and a pedestal less with what it bears
JOINED, MOST = (
    0.5,
    0.8,
)  # a proposal of this quality that holds this much of a clock and its bell makes them one
GREAT = 0.25  # of all that stands out. With less, SAM has found only details of the subject
UNSURE = 0.15  # the share of what stands out that may lie beside an outline before the artist is told


def probes(likelihood: torch.Tensor) -> list[Prompt]:
    """Single points over all that stands out. Given one point, SAM seldom joins two things."""
    strength = likelihood.numpy().ravel() ** 3
    places = (np.argwhere(np.ones((CELLS, CELLS)))[:, ::-1] + 0.5) / CELLS
    nearness = np.exp(-((places[:, None] - places) ** 2).sum(2) / (2 * 0.06**2))
    prompts: list[Prompt] = []
    for _ in range(PROBES):
        best = int(np.argmax(strength * (nearness @ strength)))
        prompts.append([(float(places[best, 0]), float(places[best, 1]), 1)])
        strength = strength * (1 - nearness[best] ** 0.25)
    return prompts


def focused(likelihood: torch.Tensor, probed: Candidates, features: torch.Tensor) -> tuple[torch.Tensor, np.ndarray]:
    """The likelihood of the main thing alone, and a mask of the others, from SAM's answers to the `probes`."""
    covers, masks = cover_of(probed.logits).flatten(1), (probed.logits > 0).numpy()
    mass, similarity = covers @ (likelihood.flatten() - 0.3), features @ features.T
    fair = [grow(mask, 2) for mask in masks[probed.quality.numpy() > JOINED]]  # grown, since a wire is outlined badly

    def likeness(members: list[int]) -> torch.Tensor:
        theirs = covers[members].amax(0)
        return nearest(similarity, theirs >= theirs.max() / 2)

    def belongs(part: int, members: list[int]) -> bool:
        edge = masks[part] & ~shrink(masks[part], 1)
        whole = masks[members].max(0)
        is_held = (edge & grow(whole, 3)).sum() > HELD * edge.sum()
        is_part = any(min(one[masks[part]].mean(), one[whole].mean()) > MOST for one in fair)
        return bool(is_held or is_part or likeness(members) @ covers[part] > ALIKE * covers[part].sum())

    things: list[list[int]] = []
    taken = np.zeros_like(masks[0])
    for index in (mass * probed.quality).argsort(descending=True).tolist():
        if probed.quality[index] >= WHOLE and mass[index] >= 1 and taken[masks[index]].mean() < 0.3:
            taken |= masks[index]
            owner = next((members for members in things if belongs(index, members)), None)
            if owner:
                owner.append(index)
            else:
                things.append([index])
    main = max(things, key=lambda members: float(mass[members].sum()), default=[])
    if len(things) < 2 or mass[main].sum() <= GREAT * (likelihood - 0.3).clamp(min=0).sum():
        return likelihood, np.zeros_like(taken)
    others = taken & ~masks[main].any(0)
    own = covers[main].amax(0).view(CELLS, CELLS)
    akin = ((likeness(main) - 0.45) / 0.3).clamp(0, 1).view(CELLS, CELLS)
    return torch.maximum(likelihood * akin * (1 - cover_of(torch.from_numpy(grow(others, 2)))), 0.9 * own), others


def is_doubtful(logits: np.ndarray, likelihood: torch.Tensor) -> bool:
    """Whether much stands out beside the outline, or SAM is torn about it."""
    standing_out = (likelihood.numpy() - 0.5).clip(0)
    beside = ~grow(stretch((logits > 0).astype(np.float32), (CELLS, CELLS)) > 0.2, 1)
    return bool(
        standing_out[beside].sum() > UNSURE * standing_out.sum() or (logits > 1).sum() < 0.75 * (logits > -1).sum()
    )
