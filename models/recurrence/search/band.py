"""Every vector's best neighbours within a band of cosine similarity."""

from typing import Any, Literal

import torch

from ...errors import InputError
from .cells import partitioned_join
from .join import Join
from .scann_engine import scann_join

Engine = Literal["auto", "exact", "partitioned", "scann"]
EXACT_UP_TO = 10_000  # vectors; comparing all of them takes half a second on one core


def band_neighbours(
    vectors: Any, low: float, high: float, k: int = 5, *, groups: Any = None, engine: Engine = "auto"
) -> tuple[torch.Tensor, torch.Tensor]:
    """For each of N×D vectors, the `k` most similar others with a cosine from `low` to `high`.

    Returns indices and similarities, N×k, best first and -1 where there is none, on the vectors' device. Vectors with
    the same number in `groups` are never paired.
    """
    vectors = torch.as_tensor(vectors).detach()
    if vectors.ndim != 2 or not vectors.shape[1]:
        raise InputError(f"The vectors have shape {tuple(vectors.shape)}, but must be count × dimensions.")
    if not low <= high or low > 1 or k < 1:
        raise InputError(f"The band is {low} to {high} and k is {k}. Give cosines, the lower first, and a k from 1.")
    if engine not in ("auto", "exact", "partitioned", "scann"):
        raise InputError(f"There is no engine '{engine}'. Use auto, exact, partitioned or scann.")
    groups = torch.arange(len(vectors)) if groups is None else torch.as_tensor(groups)
    if groups.shape != vectors.shape[:1]:
        raise InputError(f"There are {groups.numel()} groups for {len(vectors)} vectors. Give one for each.")

    exact = engine == "exact" or len(vectors) <= (EXACT_UP_TO if engine == "auto" else 1)
    join = Join(unit_vectors(vectors), groups.to(vectors.device), low, high, k, exact or engine == "scann")
    if engine == "scann":
        scann_join(join)
    elif exact:
        everything = torch.arange(len(vectors), device=vectors.device)
        join.compare(everything, everything)
    else:
        partitioned_join(join)
    return join.result()


def unit_vectors(vectors: torch.Tensor) -> torch.Tensor:
    """fp32 rows of length 1. Rows that already are such are not copied."""
    vectors = vectors.float().contiguous()
    lengths = torch.linalg.vector_norm(vectors, dim=1)
    faulty = (~lengths.isfinite() | (lengths == 0)).nonzero().flatten()
    if len(faulty):
        what = "is all zeros" if lengths[faulty[0]] == 0 else "holds NaN or infinity"
        raise InputError(
            f"Vector {int(faulty[0])} {what}, so it has no direction ({len(faulty)} of {len(vectors)} have none). "
            "The encoder failed on that picture, or its weights are damaged."
        )
    return vectors if ((lengths - 1).abs() < 1e-6).all() else vectors / lengths[:, None]
