"""Fitting an encoder's band to photos whose subjects are known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ..errors import InputError
from ..io.charts import chart
from ..vision.embedding.encoder import PAPER_BAND, Band
from .finding import PROMINENCE_BONUS
from .store.catalogue import Catalogue
from .store.scanning import spelled

PRECISION = 0.98
RECALL_GIVEN_UP = 0.03  # as a margin: a few subjects hold fewer look-alikes than a real library does
MAX_PHOTOS = 10_000  # all their pairs are compared
LEVELS = np.arange(-200, 201) / 200


@dataclass(frozen=True, eq=False)
class Calibration:
    band: Band
    precision: float  # of all pairs in the band
    recall: float
    curve: np.ndarray  # rows of the low end, precision and recall

    def plot(self, path: Path, title: str) -> None:
        lows, precisions, recalls = self.curve.T
        with chart(path, (8, 5)) as axes:
            axes.plot(lows, precisions, label="precision")
            axes.plot(lows, recalls, label="recall")
            axes.vlines([self.band.low, self.band.high], 0, 1, "grey")
            axes.set(xlabel="the band's low end")
            axes.set_title(title, parse_math=False)
            axes.legend()


def calibrate(catalogue: Catalogue, folder: Path, precision: float = PRECISION) -> Calibration:
    """`catalogue` is of `folder`, which holds a folder for each subject."""
    objects, subjects = _subjects_objects(catalogue, Path(spelled(folder)))
    vectors, creature = catalogue.vectors[objects], catalogue.is_creature[objects].numpy()
    upper = np.triu(np.ones((len(objects),) * 2, bool), 1)
    scores, same = (vectors @ vectors.T).numpy()[upper], (subjects[:, None] == subjects)[upper]
    creatures = (creature[:, None] & creature)[upper]

    def has_both(pairs: np.ndarray) -> bool:
        return bool(same[pairs].any() and not same[pairs].all())

    if has_both(creatures) and has_both(~creatures):
        low, strict = (_low_end(scores[pairs], same[pairs], precision) for pairs in (~creatures, creatures))
    else:
        low = strict = _low_end(scores, same, precision)
    high = max(float(np.quantile(scores[same], 0.995)), PAPER_BAND.high, low, strict)
    band = Band(low, min(round(high, 3), 1), round(max(strict - low, 0), 3))
    shifted = scores - band.creatures * creatures
    inside = (shifted >= band.low) & (scores <= band.high)
    hits = float(same[inside].sum())
    return Calibration(band, hits / max(inside.sum(), 1), hits / same.sum(), _curve(shifted, same))


def _subjects_objects(catalogue: Catalogue, folder: Path) -> tuple[list[int], np.ndarray]:
    """In each photo, the object most like those in the subject's other photos; and its subject's number."""
    members: dict[str, list[int]] = {}
    for index in range(len(catalogue.vectors)):
        if len(parts := catalogue.path(index).relative_to(folder).parts) > 1:
            members.setdefault(parts[0], []).append(index)
    counts = [len(set(catalogue.pictures[indices])) for indices in members.values()]
    if len(counts) < 2 or max(counts) < 2:
        raise InputError(
            f"{folder} has photos in {len(counts)} folders. Give it a folder for each of two or more subjects, with "
            "several photos in each."
        )
    if sum(counts) > MAX_PHOTOS:
        raise InputError(f"{folder} has {sum(counts)} photos. Calibrate on {MAX_PHOTOS} at most.")
    objects = []
    for indices in members.values():
        vectors, pictures = catalogue.vectors[indices], catalogue.pictures[indices]
        similarity = vectors @ vectors.T
        best = torch.stack([similarity[:, pictures == one].amax(1) for one in set(pictures)])
        merit = best.mean(0).numpy() + PROMINENCE_BONUS * catalogue.prominence[indices]
        objects += [indices[np.where(pictures == one, merit, -9).argmax()] for one in sorted(set(pictures))]
    return objects, np.repeat(np.arange(len(counts)), counts)


def _curve(scores: np.ndarray, same: np.ndarray) -> np.ndarray:
    true, false = (len(part) - np.searchsorted(np.sort(part), LEVELS) for part in (scores[same], scores[~same]))
    return np.stack([LEVELS, true / (true + false).clip(1), true / same.sum()], 1)[true > 0]


def _low_end(scores: np.ndarray, same: np.ndarray, precision: float) -> float:
    curve = _curve(scores, same)
    precise = curve[curve[:, 1] >= precision]
    if not len(precise):
        raise InputError(
            f"No band reaches a precision of {precision}; the best is {curve[:, 1].max():.2f}. Check that each folder "
            "holds one subject and no two the same, or lower --precision."
        )
    return float(precise[precise[:, 2] >= precise[:, 2].max() - RECALL_GIVEN_UP, 0].max())
