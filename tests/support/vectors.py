"""Made-up embeddings with the structure of real ones, and the plainest possible band search."""

import torch
from torch.nn.functional import normalize


def embeddings(count, dimensions=384, seed=0, classes=True):
    """Classes of unequal size hold objects. A fifth of the vectors are views of objects that recur, 2 to 8 times.

    Two objects of a class have a cosine near 0.5, and two views of an object one from 0.8 to 0.99.
    """
    random = torch.Generator().manual_seed(seed)

    def directions(number):
        return normalize(torch.randn(number, dimensions, generator=random), dim=1)

    centres, vectors = directions(max(count // 500, 2)), torch.empty(count, dimensions)
    shares = 1 / (torch.arange(len(centres)) + 10.0)
    for rows in torch.randperm(count, generator=random).split(20_000):
        views = torch.where(torch.rand(len(rows), generator=random) < 0.05, 2 + torch.arange(len(rows)) % 7, 1)
        kinds = centres[torch.multinomial(shares, len(rows), True, generator=random)]
        objects = normalize(kinds * classes + directions(len(rows)), dim=1).repeat_interleave(views, 0)[: len(rows)]
        spread = 0.1 + 0.4 * torch.rand(len(rows), 1, generator=random) ** 2
        vectors[rows] = normalize(objects + spread * directions(len(rows)), dim=1)
    return vectors


def true_neighbours(vectors, low, high, k, rows=None, groups=None):
    rows = torch.arange(len(vectors)) if rows is None else rows
    groups = torch.arange(len(vectors)) if groups is None else groups
    scores = vectors[rows] @ vectors.T
    scores[(scores < low) | (scores > high) | (groups[rows, None] == groups)] = -2
    best, indices = torch.nn.functional.pad(scores, (0, k), value=-2).topk(k)
    return indices.masked_fill(best == -2, -1), best.clamp(min=-1)


def recall(found, true):
    return float((true[:, :, None] == found[:, None]).any(2)[true >= 0].float().mean())
