"""The band search on ScaNN, the paper's engine."""

from math import sqrt

import torch

from ...errors import InputError
from .join import Join

TREE_FROM = 20_000  # vectors; ScaNN's guide says to search fewer by brute force
SPARE = 4  # times k are fetched, since ScaNN knows no upper bound and no groups
BATCH = 50_000


def scann_join(join: Join) -> None:
    try:
        import scann
    except ImportError:
        raise InputError(
            "ScaNN is not installed. It exists for Linux only: pip install 'comfyui-scenemate[scann]'. The default "
            "engine needs nothing, and is faster."
        ) from None
    vectors, device = join.vectors.cpu().numpy(), join.vectors.device
    if len(vectors) < 2:
        return
    wanted = min(SPARE * join.k + 1, len(vectors))
    builder = scann.scann_ops_pybind.builder(vectors, wanted, "dot_product")
    if len(vectors) >= TREE_FROM:
        leaves = round(sqrt(len(vectors)))
        builder = builder.tree(leaves, max(leaves // 20, 16), training_sample_size=50 * leaves, spherical=True)
    searcher = builder.score_brute_force().build()
    everything = torch.arange(len(vectors), device=device)
    for rows in everything.split(BATCH):
        found, scores = (
            torch.as_tensor(part.astype(kind), device=device)
            for part, kind in zip(searcher.search_batched_parallel(vectors[rows.cpu()]), ("i8", "f4"), strict=True)
        )
        near = scores >= join.low - 1e-5  # false for NaN, with which ScaNN pads
        join.offer(rows[:, None].expand_as(found)[near], found[near])
        # Where copies or a photo's other objects filled the whole list, the neighbours lie beyond it.
        usable = near & (scores <= join.high) & (join.groups[found] != join.groups[rows, None])
        join.compare(rows[near[:, -1] & (usable.sum(1) < join.k)], everything)
