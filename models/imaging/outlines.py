"""Asking SAM for outlines, and tidying what it answers."""

from dataclasses import dataclass

import numpy as np
import torch

from ..arrays import Size
from ..networks import Networks
from ..networks.networks import CORNERS, Prompt
from .box import Box
from .pixels import components

ISLAND, HOLE = 0.04, 0.002  # shares of the outline's area below which a separate part, or a hole, is noise
LIMIT = 8.0  # logits are clipped to this, so that an edge stays where it is when they are scaled


@dataclass(frozen=True, eq=False)
class Candidates:
    logits: torch.Tensor  # N×256×256, where SAM sees 1024 px
    quality: torch.Tensor  # N, in 0..1


def box_prompt(box: Box, size: Size) -> Prompt:
    return [(box.x / size[0], box.y / size[1], CORNERS[0]), (box.right / size[0], box.bottom / size[1], CORNERS[1])]


def propose(networks: Networks, embedding: list[torch.Tensor], prompts: list[Prompt]) -> Candidates:
    logits, quality = networks.outlines(embedding, prompts)
    # An outline that SAM is torn about has wide areas near its threshold, and comes out ragged.
    steadiness = (logits > 1).sum((1, 2)) / (logits > -1).sum((1, 2)).clamp(min=1)
    return Candidates(logits, quality.clamp(0, 1) * steadiness)


def tidied(logits: torch.Tensor) -> np.ndarray:
    """Logits without stray islands, and without the holes that are tiny or that SAM only half believes in."""
    field = logits.numpy().clip(-LIMIT, LIMIT)
    labels, stats = components(field > 0)
    if len(stats) == 1:
        return field
    largest = stats[1:, 4].max()
    field[(stats[:, 4] < ISLAND * largest)[labels] & (labels > 0)] = -LIMIT
    labels, stats = components(np.pad(field <= 0, 1, constant_values=True))
    doubt = np.bincount(labels.ravel(), np.pad(field, 1).ravel()) / stats[:, 4].clip(1) > -2.5
    filled = (stats[:, 4] < HOLE * largest) | (doubt & (stats[:, 4] < 0.1 * largest))
    filled[[0, labels[0, 0]]] = False
    field[filled[labels[1:-1, 1:-1]]] = LIMIT
    return field


def box_fits(proposals: Candidates, box: Box, size: Size) -> torch.Tensor:
    """In 0..1, how sure each outline is and how well it fills the box."""
    wanted = box.rescaled(size, (proposals.logits.shape[2], proposals.logits.shape[1]))
    found = [Box.around(logits.numpy() > 0) for logits in proposals.logits]
    return torch.tensor([one.iou(wanted) for one in found]) * proposals.quality


def best_in_box(proposals: Candidates, box: Box, size: Size) -> torch.Tensor:
    """The logits of the surest outline that fills the box."""
    return proposals.logits[box_fits(proposals, box, size).argmax()]
