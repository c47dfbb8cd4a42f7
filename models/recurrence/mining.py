"""ObjectMate's mining: every object's recurrences in a library, and the paper's statistics."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
import torch

from ..imaging.copies import is_copy
from ..io.progress import Progress, silent
from ..networks.devices import default_device
from ..vision.embedding.patches import Patches, agreement
from .search.band import Engine, band_neighbours
from .store.catalogue import Catalogue
from .verification import Links, Suspects

NEIGHBOURS = 5  # the paper's
SUSPECTS = 4  # nearest objects that are checked for being copies, in each round
SPARE = 3  # times as many neighbours are fetched as kept, since a photo may hold a whole thing and its parts
PAIRS_AT_ONCE = 256  # whose patches are held unpacked

Pair = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Recurrences:
    catalogue: Catalogue
    neighbours: torch.Tensor  # N×k objects, best first, -1 where none. A copy's objects have none, and are nobody's
    similarities: torch.Tensor  # N×k
    originals: np.ndarray  # N: the picture that stands for each object's own
    doubtful: int = 0  # pairs in the band that are not surely one object, and were left out
    # M×2 objects that may be one: each pair that the band proposed, and the nearest ones above it.
    alike: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), int))

    def pairs(self) -> list[tuple[int, int, float]]:
        """Each object with each of its neighbours, and their similarity."""
        rows, ranks = (self.neighbours >= 0).nonzero().unbind(1)
        columns = rows.tolist(), self.neighbours[rows, ranks].tolist(), self.similarities[rows, ranks].tolist()
        return list(zip(*columns, strict=True))

    def photo_pairs(self) -> list[dict[str, Any]]:
        """Each photo `a` with each photo `b` that shows one of its objects, and their best similarity."""
        paths = [self.catalogue.photos[picture][0] for picture in self.catalogue.pictures.tolist()]
        best = {(paths[a], paths[b]): score for a, b, score in sorted(self.pairs(), key=lambda pair: pair[2])}
        ordered = sorted(best, key=lambda pair: (pair[0], -best[pair]))
        return [{"a": a, "b": b, "similarity": round(best[a, b], 4)} for a, b in ordered]

    def statistics(self) -> dict[str, float]:
        """The columns of the paper's table, counted without copies. A further small object counts if it recurs."""
        counts = (self.neighbours >= 0).sum(1).numpy()
        counts = counts[(self.originals == self.catalogue.pictures) & ((self.catalogue.prominence > 0) | (counts > 0))]
        images = len(self.catalogue.photos) - len(set(self.catalogue.pictures)) + len(set(self.originals))
        figures: dict[str, float] = {"images": images, "copies": self.catalogue.files - images, "objects": len(counts)}
        for least in (1, 3):
            figures[f"with_{least}_neighbour{'s' * (least > 1)}"] = enough = int((counts >= least).sum())
            figures[f"share_with_{least}"] = round(enough / len(counts), 4)
        return figures


class Searcher(Protocol):
    """The parts of mining that need vectors or pixels, and that a cluster spreads over its machines."""

    def search(
        self, kept: torch.Tensor, groups: np.ndarray, low: float, high: float, k: int
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """`band_neighbours` among the objects `kept`, by their numbers. `groups` has one for every object."""

    def copies(self, pairs: Sequence[Pair], are_joined: Callable[[Pair], bool]) -> Iterator[Pair]:
        """The pairs of objects whose photos are one. Those that `are_joined` already may be passed over."""

    def agreements(self, pairs: Sequence[Pair]) -> list[float]:
        """How well the patches of each pair match."""


@dataclass(frozen=True, eq=False)
class LocalSearcher:
    catalogue: Catalogue
    engine: Engine = "auto"
    progress: Progress = silent

    def search(
        self, kept: torch.Tensor, groups: np.ndarray, low: float, high: float, k: int
    ) -> tuple[torch.Tensor, torch.Tensor]:
        vectors = self.catalogue.vectors if len(kept) == len(groups) else self.catalogue.vectors[kept]
        return search_among(vectors, kept, groups[kept.numpy()], low, high, k, self.engine)

    def copies(self, pairs: Sequence[Pair], are_joined: Callable[[Pair], bool]) -> Iterator[Pair]:
        thumbnail, box = lru_cache(4096)(self.catalogue.thumbnail), self.catalogue.box
        for done, (a, b) in enumerate(pairs):
            self.progress(done, len(pairs))
            if not are_joined((a, b)) and is_copy(thumbnail(a), box(a), thumbnail(b), box(b)):
                yield a, b

    def agreements(self, pairs: Sequence[Pair]) -> list[float]:
        found = []
        for first in range(0, len(pairs), PAIRS_AT_ONCE):
            self.progress(first, len(pairs))
            some = pairs[first : first + PAIRS_AT_ONCE]
            objects = list({one for pair in some for one in pair})
            patches = dict(zip(objects, map(Patches.unpacked, self.catalogue.patches(objects)), strict=True))
            found += [agreement(patches[a], patches[b]) for a, b in some]
        return found


def mine(catalogue: Catalogue, k: int = NEIGHBOURS, searcher: Searcher | None = None) -> Recurrences:
    """Each object's `k` best neighbours in the band that are surely the same object, each from another photo."""
    searcher = searcher or LocalSearcher(catalogue)
    band, (originals, nearest) = catalogue.library.encoder.band, collapse_copies(catalogue, searcher)
    kept = torch.from_numpy(np.flatnonzero(originals == catalogue.pictures))
    found, scores = searcher.search(kept, originals, band.low, band.high, SPARE * max(k, NEIGHBOURS))
    rows, ranks = (found >= 0).nonzero().unbind(1)
    ends, valid = torch.stack([kept[rows], found[rows, ranks]], 1).numpy(), found >= 0
    valid[rows, ranks] = torch.from_numpy(_verified(catalogue, searcher, ends, scores[rows, ranks].numpy()))
    doubtful, pictures = len(rows) - int(valid.sum()), torch.from_numpy(catalogue.pictures)[found]
    for rank in range(1, found.shape[1]):
        valid[:, rank] &= ~((pictures[:, :rank] == pictures[:, rank, None]) & valid[:, :rank]).any(1)
    similarities = torch.full((len(originals), k), -1.0)
    neighbours = torch.full((len(originals), k), -1)
    similarities[kept], order = scores.masked_fill(~valid, -1).topk(k)
    neighbours[kept] = found.masked_fill(~valid, -1).gather(1, order)
    return Recurrences(catalogue, neighbours, similarities, originals, doubtful, np.concatenate([ends, nearest]))


def _verified(catalogue: Catalogue, searcher: Searcher, ends: np.ndarray, similarities: np.ndarray) -> np.ndarray:
    """Whether each of N×2 pairs is sure. Most are there both ways round, and are judged once."""
    pairs, first, back = np.unique(np.sort(ends, axis=1), axis=0, return_index=True, return_inverse=True)
    suspects = Suspects.of(catalogue.pictures, catalogue.boxes[:, 2:], catalogue.prominence, catalogue.labels)
    agreements = np.array(searcher.agreements([(a, b) for a, b in pairs.tolist()]))
    links = Links.weighed(pairs, similarities[first], agreements, suspects, catalogue.library.encoder)
    return links.are_sure()[back.ravel()]


def collapse_copies(catalogue: Catalogue, searcher: Searcher) -> tuple[np.ndarray, np.ndarray]:
    """For each object, the picture that stands for its own: of a photo and its copies, the largest at hand.

    Copies crowd each other's lists, so the search is repeated on what is left until it finds no more. Its last
    pairs of objects, which are alike but no copies, are returned too.
    """
    from scipy.cluster.hierarchy import DisjointSet

    same = DisjointSet(catalogue.photos)
    judged: set[Pair] = set()

    originals, pictures = catalogue.pictures, catalogue.pictures.tolist()
    while True:
        kept = torch.from_numpy(np.flatnonzero(originals == catalogue.pictures))
        found, scores = searcher.search(kept, originals, catalogue.library.encoder.band.low, 1, SUSPECTS)
        order = scores.flatten().argsort(descending=True)[: int((found >= 0).sum())]
        ends = torch.stack([kept[order // SUSPECTS], found.flatten()[order]], 1).sort().values.numpy()
        suspects = [pair for pair in dict.fromkeys((a, b) for a, b in ends.tolist()) if pair not in judged]
        judged.update(suspects)
        for a, b in searcher.copies(suspects, lambda pair: same.connected(pictures[pair[0]], pictures[pair[1]])):
            same.merge(pictures[a], pictures[b])
        copied = ((group, min(group, key=catalogue.rank)) for group in same.subsets() if len(group) > 1)
        best = {picture: own for group, own in copied for picture in group}
        before, originals = originals, np.array([best.get(picture, picture) for picture in pictures])
        if (before == originals).all():
            return originals, ends


def search_among(
    vectors: torch.Tensor, numbers: torch.Tensor, groups: np.ndarray, low: float, high: float, k: int, engine: Engine
) -> tuple[torch.Tensor, torch.Tensor]:
    """`band_neighbours` on the fastest device, with the vectors' `numbers` in place of their rows."""
    found, scores = band_neighbours(vectors.to(default_device()), low, high, k, groups=groups, engine=engine)
    return numbers[found.cpu()].masked_fill(found.cpu() < 0, -1), scores.cpu()
