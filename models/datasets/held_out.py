"""Which groups of examples are kept out of training."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np


def held_out_groups(groups: Iterable[int], share: float, seed: int) -> set[int]:
    """Given each example's group: whole groups with up to that share of the examples, or else the smallest one."""
    sizes = Counter(groups)
    if not share or len(sizes) < 2:
        return set()
    chosen, room = set(), round(share * sizes.total())
    for group in np.random.default_rng(seed).permutation(sorted(sizes)).tolist():
        if sizes[group] <= room:
            chosen.add(group)
            room -= sizes[group]
    return chosen or {min(sizes, key=sizes.__getitem__)}


@dataclass(frozen=True)
class Share:
    """Holds about this share of all groups, for when they are not known beforehand."""

    share: float
    seed: int

    def __contains__(self, group: Any) -> bool:
        return bool(np.random.default_rng([self.seed, group]).random() < self.share)
