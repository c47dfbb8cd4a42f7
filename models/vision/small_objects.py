"""Small things in a scene, which the detector has no class for and is therefore unsure of, or misses."""

from functools import cache
from math import isqrt

import numpy as np
import torch
from torch.nn.functional import normalize

from ..imaging.pixels import components, stretch

FINE = 4  # an outline is drawn on a grid this many times as fine as the patches
FAR = 0.15  # of the photo's side: patches that lie further apart belong to no one small object
SEEDS, SPOTS = 80, 12  # patches that are tried, and the spots that are kept


def box_cover(edges: torch.Tensor, cells: int) -> torch.Tensor:
    """N × `cells`²: the share of each patch that each box covers."""
    lines = torch.arange(cells + 1, device=edges.device) / cells
    spans = (torch.minimum(edges[:, 2:, None], lines[1:]) - torch.maximum(edges[:, :2, None], lines[:-1])).clamp(min=0)
    return (spans[:, 1, :, None] * spans[:, 0, None] * cells**2).flatten(1)


def spots(patches: torch.Tensor) -> torch.Tensor:
    """Edges, N×4 in 0..1, of groups of patches that are like each other and like nothing else in the photo."""
    cells = isqrt(len(patches))
    similarity, apart = patches @ patches.T, _steps_apart(cells)
    near = similarity.masked_fill(apart != 1, -1).topk(2).values.mean(1)
    far = similarity.masked_fill(apart <= FAR * cells, -1).topk(3).values.mean(1)
    taken, edges = np.zeros((cells, cells), bool), list[tuple[int, ...]]()
    for seed in (near - far).topk(SEEDS).indices.tolist():
        if taken.flat[seed] or len(edges) == SPOTS:
            continue
        alike = stretch(similarity[seed].clamp(max=near[seed]).view(cells, cells).numpy(), (FINE * cells,) * 2)
        labels, stats = components(alike > float(near[seed] + far[seed]) / 2)
        coarse = labels[FINE // 2 :: FINE, FINE // 2 :: FINE]
        if label := coarse.flat[seed]:
            x, y, width, height = stats[label, :4].tolist()
            taken |= coarse == label
            edges.append((x, y, x + width, y + height))
    return torch.tensor(edges).view(-1, 4) / (FINE * cells)


def distinctness(edges: torch.Tensor, patches: torch.Tensor) -> torch.Tensor:
    """How much more each box's patches are like each other than like the likest three outside it."""
    cells = isqrt(len(patches))
    inside = box_cover(edges, cells) ** 2
    touched = box_cover(edges + torch.tensor([-0.5, -0.5, 0.5, 0.5]) / cells, cells) >= 0.3
    similarity = normalize(inside @ patches, dim=1) @ patches.T
    return (similarity * inside).sum(1) / inside.sum(1) - similarity.masked_fill(touched, -1).topk(3).values.mean(1)


@cache
def _steps_apart(cells: int) -> torch.Tensor:
    places = torch.cartesian_prod(torch.arange(cells), torch.arange(cells))
    return (places[:, None] - places).abs().amax(2)
