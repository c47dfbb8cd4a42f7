"""ObjectMate's mining: every object's recurrences in a library, and the paper's statistics."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
import torch

from ..imaging.copies import is_copy
from ..io.progress import Progress, silent
from ..networks.devices import default_device
from .search.band import Engine, band_neighbours
from .store.catalogue import Catalogue

NEIGHBOURS = 5  # the paper's
SUSPECTS = 4  # nearest objects that are checked for being copies, in each round
SPARE = 3  # times as many neighbours are fetched as kept, since a photo may hold a whole thing and its parts

Pair = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Recurrences:
    catalogue: Catalogue
    neighbours: torch.Tensor  # N×k objects, best first, -1 where none. A copy's objects have none, and are nobody's
    similarities: torch.Tensor  # N×k
    originals: np.ndarray  # N: the picture that stands for each object's own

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
        """The columns of the paper's table, counted without copies."""
        counts = (self.neighbours >= 0).sum(1)[self.originals == self.catalogue.pictures]
        images = len(self.catalogue.photos) - len(set(self.catalogue.pictures)) + len(set(self.originals))
        figures: dict[str, float] = {"images": images, "copies": self.catalogue.files - images, "objects": len(counts)}
        for least in (1, 3):
            figures[f"with_{least}_neighbour{'s' * (least > 1)}"] = enough = int((counts >= least).sum())
            figures[f"share_with_{least}"] = round(enough / len(counts), 4)
        return figures


class Searcher(Protocol):
    """The two parts of mining that need vectors or pixels, and that a cluster spreads over its machines."""

    def search(
        self, kept: torch.Tensor, groups: np.ndarray, low: float, high: float, k: int
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """`band_neighbours` among the objects `kept`, by their numbers. `groups` has one for every object."""

    def copies(self, pairs: Sequence[Pair], are_joined: Callable[[Pair], bool]) -> Iterator[Pair]:
        """The pairs of objects whose photos are one. Those that `are_joined` already may be passed over."""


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


def mine(catalogue: Catalogue, k: int = NEIGHBOURS, searcher: Searcher | None = None) -> Recurrences:
    """Each object's `k` best neighbours in the encoder's band, each from another photo."""
    searcher = searcher or LocalSearcher(catalogue)
    band, originals = catalogue.library.encoder.band, collapse_copies(catalogue, searcher)
    kept = torch.from_numpy(np.flatnonzero(originals == catalogue.pictures))
    found, scores = searcher.search(kept, originals, band.low, band.high, SPARE * k)
    pictures, creature = torch.from_numpy(catalogue.pictures)[found], catalogue.is_creature
    valid = (found >= 0) & (scores >= band.low + band.creatures * (creature[kept, None] & creature[found]))
    for rank in range(1, found.shape[1]):
        valid[:, rank] &= (pictures[:, :rank] != pictures[:, rank, None]).all(1)
    similarities = torch.full((len(originals), k), -1.0)
    neighbours = torch.full((len(originals), k), -1)
    similarities[kept], order = scores.masked_fill(~valid, -1).topk(k)
    neighbours[kept] = found.masked_fill(~valid, -1).gather(1, order)
    return Recurrences(catalogue, neighbours, similarities, originals)


def collapse_copies(catalogue: Catalogue, searcher: Searcher) -> np.ndarray:
    """For each object, the picture that stands for its own: of a photo and its copies, that with the most pixels.

    Copies crowd each other's lists, so the search is repeated on what is left until it finds no more.
    """
    from scipy.cluster.hierarchy import DisjointSet

    same = DisjointSet(catalogue.photos)
    judged: set[Pair] = set()

    def rank(picture: int) -> tuple[int, int, str]:
        path, width, height = catalogue.photos[picture]
        return -width * height, len(path), path

    originals, pictures = catalogue.pictures, catalogue.pictures.tolist()
    while True:
        kept = torch.from_numpy(np.flatnonzero(originals == catalogue.pictures))
        found, scores = searcher.search(kept, originals, catalogue.library.encoder.band.low, 1, SUSPECTS)
        order = scores.flatten().argsort(descending=True)[: int((found >= 0).sum())]
        ends = zip(kept[order // SUSPECTS].tolist(), found.flatten()[order].tolist(), strict=True)
        suspects = [pair for pair in dict.fromkeys((min(a, b), max(a, b)) for a, b in ends) if pair not in judged]
        judged.update(suspects)
        for a, b in searcher.copies(suspects, lambda pair: same.connected(pictures[pair[0]], pictures[pair[1]])):
            same.merge(pictures[a], pictures[b])
        largest = {picture: best for group in same.subsets() for best in [min(group, key=rank)] for picture in group}
        before, originals = originals, np.array([largest[picture] for picture in pictures])
        if (before == originals).all():
            return originals


def search_among(
    vectors: torch.Tensor, numbers: torch.Tensor, groups: np.ndarray, low: float, high: float, k: int, engine: Engine
) -> tuple[torch.Tensor, torch.Tensor]:
    """`band_neighbours` on the fastest device, with the vectors' `numbers` in place of their rows."""
    found, scores = band_neighbours(vectors.to(default_device()), low, high, k, groups=groups, engine=engine)
    return numbers[found.cpu()].masked_fill(found.cpu() < 0, -1), scores.cpu()
