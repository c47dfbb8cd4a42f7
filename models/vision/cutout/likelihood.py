"""Where in each photo the thing is that the photos share, from DINOv2 patch features."""

from collections.abc import Sequence
from math import isqrt

import torch
from torch.nn.functional import avg_pool2d, pad

CELLS = 24  # patches a side. With 32 the same things are found, in over twice the time
PEERS = 7  # each photo is matched with at most this many others, so that work grows with their number and no faster
RIDGE = 2e-3


def likelihoods(features: Sequence[torch.Tensor], known: Sequence[torch.Tensor | None]) -> list[torch.Tensor]:
    """For each photo, CELLS×CELLS in 0..1. `known` holds the subject's cover of the patches, where it was given."""
    unusual = [unlike_border(patches) for patches in features]
    guesses = [guess if cover is None else cover.flatten() for guess, cover in zip(unusual, known, strict=True)]
    given = [index for index, cover in enumerate(known) if cover is not None]
    for _ in range(2):
        guesses = [
            guesses[index] if index in given else _shared(index, features, guesses, unusual[index], given)
            for index in range(len(features))
        ]
    return relearn(features, [(guess > 0.5).float() for guess in guesses], known)


def relearn(
    features: Sequence[torch.Tensor], covers: Sequence[torch.Tensor], known: Sequence[torch.Tensor | None]
) -> list[torch.Tensor]:
    """Likelihoods from one linear classifier, fitted to every photo's cover, so that the many correct the few."""
    systems = []
    for patches, cover, given in zip(features, covers, known, strict=True):
        cover, design = cover.flatten(), pad(patches, (0, 1), value=1.0)
        # Subject and background weigh the same in a photo, however small the subject.
        weight = cover / cover.sum().clamp(min=8) + (1 - cover) / (1 - cover).sum().clamp(min=8)
        weighted = design.T * weight * (1 if given is None else len(features))
        systems.append((weighted @ design, weighted @ cover))
    normal, moment = (sum(parts) for parts in zip(*systems, strict=True))
    maps = []
    for patches, (own_normal, own_moment) in zip(features, systems, strict=True):
        # A photo has little say about itself, or it would only confirm its own mistake.
        others = 0.8 if len(features) > 1 else 0
        matrix = normal - others * own_normal + RIDGE * len(features) * torch.eye(len(own_moment))
        scores = pad(patches, (0, 1), value=1.0) @ torch.linalg.solve(matrix, moment - others * own_moment)
        maps.append(_normalised(scores).view(CELLS, CELLS))
    return maps


def nearest(similarity: torch.Tensor, among: torch.Tensor) -> torch.Tensor:
    """Each row's mean similarity to its three best matches among the columns that are set."""
    return similarity.masked_fill(~among, 0).topk(3).values.mean(1)


def likeness(patches: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """In 0..1, how much each patch resembles any of `wanted`, beside the others."""
    return _normalised((patches @ wanted.T).amax(1))


def unlike_border(patches: torch.Tensor) -> torch.Tensor:
    """A photographed thing is unlike what lies along the frame. The bottom counts least: things stand on it."""
    side = isqrt(len(patches))
    grid, corner = patches.view(side, side, -1), side // 8
    border = torch.cat([grid[0], grid[1:, 0], grid[1:, -1], grid[-1, 1:corner], grid[-1, -corner:-1]])
    return _normalised(-(patches @ border.T).topk(10).values.mean(1))


def _shared(
    index: int,
    features: Sequence[torch.Tensor],
    guesses: Sequence[torch.Tensor],
    unusual: torch.Tensor,
    given: Sequence[int],
) -> torch.Tensor:
    """How much more each patch resembles the subject of the other photos than their backgrounds."""
    others = given or [(index + step) % len(features) for step in range(1, len(features))]
    if not others:
        return unusual
    margins = []
    for other in others[:PEERS]:
        similarity = features[index] @ features[other].T
        inside = guesses[other] > guesses[other].max() / 2
        margins.append(nearest(similarity, inside) - nearest(similarity, ~inside) / 2)
    shared = _normalised(torch.stack(margins).mean(0))
    return shared if given else _normalised(shared * (0.3 + unusual))


def _normalised(scores: torch.Tensor) -> torch.Tensor:
    """Scores as 0 for the usual background and 1 for the strongest area. Lone patches are DINOv2's artefacts."""
    smooth = avg_pool2d(scores.view(1, isqrt(len(scores)), -1), 3, 1, 1, count_include_pad=False).flatten()
    low, high = smooth.quantile(0.15), smooth.topk(8).values.mean()
    return (((scores + smooth) / 2 - low) / (high - low + 1e-6)).clamp(0, 1)
