"""ObjectMate's mining: every object's recurrences in a library, and the paper's statistics."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch

from ..imaging.copies import is_copy
from ..progress import Progress, silent
from ..vision.hardware import default_device
from .band import Engine, band_neighbours
from .catalogue import Catalogue

NEIGHBOURS = 5  # the paper's
SUSPECTS = 4  # nearest objects that are checked for being copies, in each round
SPARE = 3  # times as many neighbours are fetched as kept, since a photo may hold a whole thing and its parts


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

    def statistics(self) -> dict[str, float]:
        """The columns of the paper's table, counted without copies."""
        counts = (self.neighbours >= 0).sum(1)[self.originals == self.catalogue.pictures]
        images = len(self.catalogue.photos) - len(set(self.catalogue.pictures)) + len(set(self.originals))
        figures: dict[str, float] = {"images": images, "copies": self.catalogue.files - images, "objects": len(counts)}
        for least in (1, 3):
            figures[f"with_{least}_neighbour{'s' * (least > 1)}"] = enough = int((counts >= least).sum())
            figures[f"share_with_{least}"] = round(enough / len(counts), 4)
        return figures


def mine(
    catalogue: Catalogue, k: int = NEIGHBOURS, engine: Engine = "auto", progress: Progress = silent
) -> Recurrences:
    """Each object's `k` best neighbours in the encoder's band, each from another photo."""
    band, originals = catalogue.library.encoder.band, collapse_copies(catalogue, engine, progress)
    kept = torch.from_numpy(np.flatnonzero(originals == catalogue.pictures))
    found, scores = _search(catalogue, kept, originals, band.low, band.high, SPARE * k, engine)
    pictures, creature = torch.from_numpy(catalogue.pictures)[found], catalogue.is_creature
    valid = (found >= 0) & (scores >= band.low + band.creatures * (creature[kept, None] & creature[found]))
    for rank in range(1, found.shape[1]):
        valid[:, rank] &= (pictures[:, :rank] != pictures[:, rank, None]).all(1)
    similarities = torch.full((len(originals), k), -1.0)
    neighbours = torch.full((len(originals), k), -1)
    similarities[kept], order = scores.masked_fill(~valid, -1).topk(k)
    neighbours[kept] = found.masked_fill(~valid, -1).gather(1, order)
    return Recurrences(catalogue, neighbours, similarities, originals)


def collapse_copies(catalogue: Catalogue, engine: Engine = "auto", progress: Progress = silent) -> np.ndarray:
    """For each object, the picture that stands for its own: of a photo and its copies, that with the most pixels.

    Copies crowd each other's lists, so the search is repeated on what is left until it finds no more.
    """
    parents = {picture: picture for picture in catalogue.photos}
    thumbnail, judged = lru_cache(4096)(catalogue.thumbnail), set()

    def original(picture: int) -> int:
        while parents[picture] != picture:
            parents[picture] = parents[parents[picture]]
            picture = parents[picture]
        return picture

    def rank(picture: int) -> tuple[int, int, int]:
        path, width, height = catalogue.photos[picture]
        return width * height, -len(path), -picture

    originals, pictures = catalogue.pictures, catalogue.pictures.tolist()
    while True:
        kept = torch.from_numpy(np.flatnonzero(originals == catalogue.pictures))
        found, scores = _search(catalogue, kept, originals, catalogue.library.encoder.band.low, 1, SUSPECTS, engine)
        order = scores.flatten().argsort(descending=True)[: int((found >= 0).sum())]
        suspects = zip(kept[order // SUSPECTS].tolist(), found.flatten()[order].tolist(), strict=True)
        for done, (a, b) in enumerate(suspects):
            progress(done, len(order))
            lesser, greater = sorted((original(pictures[a]), original(pictures[b])), key=rank)
            if lesser != greater and (pair := (min(a, b), max(a, b))) not in judged:
                judged.add(pair)
                if is_copy(thumbnail(a), catalogue.box(a), thumbnail(b), catalogue.box(b)):
                    parents[lesser] = greater
        before, originals = originals, np.array([original(picture) for picture in pictures])
        if (before == originals).all():
            return originals


def _search(
    catalogue: Catalogue, kept: torch.Tensor, groups: np.ndarray, low: float, high: float, k: int, engine: Engine
) -> tuple[torch.Tensor, torch.Tensor]:
    vectors = catalogue.vectors if len(kept) == len(groups) else catalogue.vectors[kept]
    found, scores = band_neighbours(
        vectors.to(default_device()), low, high, k, groups=torch.from_numpy(groups)[kept], engine=engine
    )
    return kept[found.cpu()].masked_fill(found.cpu() < 0, -1), scores.cpu()
