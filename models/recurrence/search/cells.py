"""The partitioned search: vectors are sorted into k-means cells, and each looks in the cells nearest to it."""

from math import sqrt

import torch
from torch.nn.functional import normalize

from .join import Join, as_integers

CELLS = 1.0  # times the root of the vectors' number
TRAINING, ROUNDS = 24, 3  # vectors a cell that k-means sees, and its rounds
RECALL = 0.992  # aimed at on a sample, so that the whole stays above 0.98
ENOUGH, SAMPLE, MOST_SAMPLE = 600, 512, 4096  # pairs to judge by, and the least and most vectors asked for them
WIDE = 0.08  # of the cells: how far the sample looks, unless its neighbours turn out to lie that far
LEAST_PROBES = 6  # when the sample shows too few pairs to go by
MOST_PROBES = 0.3  # of the cells; vectors that need more have no structure to use, and are all compared
PROBES_AT_ONCE = 16
CHUNK = 1024


def partitioned_join(join: Join) -> None:
    generator = torch.Generator().manual_seed(0)
    shuffled = torch.randperm(len(join.vectors), generator=generator).to(join.vectors.device)
    count = min(max(round(CELLS * sqrt(len(shuffled)) / 32), 1) * 32, len(shuffled))
    centres = _centres(join.short[shuffled[: TRAINING * count]], count)
    near = _nearest(join.short, centres, 0, min(LEAST_PROBES, count))
    members = _by_cell(near[:, :1], count)

    def visit(rows: torch.Tensor | None, cells: torch.Tensor) -> None:
        for visitors, own in zip(_by_cell(cells, count), members, strict=True):
            join.compare(visitors if rows is None else rows[visitors], own)
        join.merge()

    # The home cell holds most of a vector's neighbours, which then set a high bar for the other cells.
    for own in members:
        join.compare(own, own)
    join.merge()
    density = max(float((join.indices >= 0).sum()) / len(shuffled), 1e-9)
    sample, wide = shuffled[-min(max(round(ENOUGH / density), SAMPLE), MOST_SAMPLE) :], max(round(WIDE * count), 1)
    visit(sample, _nearest(join.short[sample], centres, 1, wide))
    probes = _probes_needed(join, centres, sample)
    if probes > wide / 2:
        join.compare(sample, shuffled)
        join.merge()
        probes = min(_probes_needed(join, centres, sample), count)
    if probes > max(MOST_PROBES * count, LEAST_PROBES):
        join.compare(shuffled, shuffled)
        return

    visit(None, near[:, 1:probes])
    for first in range(near.shape[1], probes, PROBES_AT_ONCE):
        visit(None, _nearest(join.short, centres, first, min(first + PROBES_AT_ONCE, probes)))


def _centres(sample: torch.Tensor, count: int) -> torch.Tensor:
    centres, exact = sample[:count], sample.float()
    for _ in range(ROUNDS):
        sums = (centres.float() * 1e-3).index_add_(0, _nearest(sample, centres, 0, 1).flatten(), exact)
        centres = normalize(sums, dim=1).to(sample.dtype)
    return centres


def _nearest(vectors: torch.Tensor, centres: torch.Tensor, first: int, last: int) -> torch.Tensor:
    """Each vector's cells from the `first` nearest up to the `last`."""
    near = torch.empty(len(vectors), last - first, dtype=torch.int32, device=vectors.device)
    for some, out in zip(vectors.split(CHUNK), near.split(CHUNK), strict=True):
        out.copy_(_top(some @ centres.T, last)[:, first:])
    return near


def _top(scores: torch.Tensor, count: int) -> torch.Tensor:
    """The columns of each row's highest scores, best first."""
    if scores.device.type != "cpu" or scores.element_size() != 2 or count > 24 or scores.shape[1] > 2**16:
        return scores.topk(count).indices
    # On a CPU, topk and argmax go one number at a time, and amax sixteen. So the column rides in a score's low bits.
    keys = as_integers(scores).int().bitwise_left_shift_(16).add_(torch.arange(scores.shape[1], dtype=torch.int32))
    columns = []
    for _ in range(count):
        columns.append(keys.amax(1, keepdim=True).bitwise_and_(2**16 - 1).long())
        keys.scatter_(1, columns[-1], -(2**31))
    return torch.cat(columns, 1)


def _by_cell(near: torch.Tensor, count: int) -> tuple[torch.Tensor, ...]:
    """For each cell, the vectors that list it."""
    cells = near.flatten()
    return (cells.argsort(stable=True) // max(near.shape[1], 1)).split(torch.bincount(cells, minlength=count).tolist())


def _probes_needed(join: Join, centres: torch.Tensor, sample: torch.Tensor) -> int:
    """How many cells each vector must look in, judged by where the sample's neighbours are."""
    found = join.indices[sample]
    ours, theirs = sample[:, None].expand_as(found)[found >= 0], found[found >= 0]
    if not len(ours):
        return LEAST_PROBES
    a, b = (join.short[side] @ centres.T for side in (ours, theirs))
    # A pair is found when either of the two looks in the other's home.
    ranks = [1 + (one > one.gather(1, _top(other, 1))).sum(1) for one, other in ((a, b), (b, a))]
    needed = int(torch.minimum(*ranks).float().quantile(RECALL, interpolation="higher"))
    return max(needed, 2 if len(ours) >= ENOUGH / 2 else LEAST_PROBES)
