"""The second stage: which of the pairs that the band proposes are surely one object.

Each pair gets its evidence from its similarity and its matched patches. Objects are then joined into groups, the best
evidence first, and a pair is sure if it ends up in one group. So a view from behind is reached by way of one from the
side, and a look-alike stays out because each of the two has better matches of its own.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from ..vision.embedding.encoder import DEFAULT, Encoder
from .store.catalogue import CREATURES

SHARP, BLURRED = 224, 72  # pixels a side: an object that fills the encoder, and one that shows little but its outline
LEGIBLE = 48  # pixels of its longer side, below which an object shows its kind at the most
SPOT = 110  # the most that a further small object counts for, since it is looked at coarsely

# Evidence is counted from the band's low end, in the default encoder's similarities. The levels were chosen on the
# fitted half of `benchmarks/retrieval.py`, and so that two models of sneaker, which reach 0.80, stay apart.
PATCHES, USUAL_AGREEMENT = 0.8, 0.5  # the weight of the patches' agreement, and where it says nothing
BLUR, BYSTANDER = 0.05, 0.04  # taken off for blur, and where a photo is not about the object: both match by chance
CREATURE_SHARE = 0.3  # of the band's margin for creatures; the patches and the gap do the rest of its work
ALLOWANCE, OF_CLASS = (
    0.47,
    0.55,
)  # given back for blur beside a sharp view; and its share where a class explains the match
LEAST_LEAD = -0.13  # below this, blur does not explain a low similarity
ENOUGH = 0.1  # to join two objects that have no better match, and few rivals
ALONE = 0.12  # the same, where neither has any other match to bear it out
CERTAIN = 0.2  # to join them whatever else there is
GAP, DESPITE_GAP = (
    0.08,
    0.115,
)  # a similarity may lie so far below those that made a group, or else so far into the band
RIVALS, LEAD = 7, 0.1  # a link must lead the seventh other group around it by this much
WITHIN_GROUP = -0.15  # what two objects of one group need between themselves
FOLLOWER = 0.2  # an object with this much more blur than another can join that one's group, but bring in no sharp one


@dataclass(frozen=True, eq=False)
class Suspects:
    """What is known of each object beside its vector."""

    pictures: np.ndarray
    blur: np.ndarray  # from 0 to 1
    prominence: np.ndarray  # 0 for a further small object, which may be a piece of the background
    labels: np.ndarray  # the detector's classes
    is_creature: np.ndarray
    is_legible: np.ndarray

    @staticmethod
    def of(pictures: np.ndarray, sizes: np.ndarray, prominence: np.ndarray, labels: Sequence[str]) -> "Suspects":
        """`sizes` are the boxes' widths and heights, in the photos' pixels."""
        sides = np.sqrt(sizes.prod(axis=1))
        sides = np.where(prominence == 0, sides.clip(max=SPOT), sides).clip(BLURRED, SHARP)
        is_creature = np.array([label in CREATURES for label in labels], bool)
        blur = (np.log(SHARP / sides) / np.log(SHARP / BLURRED)) ** 2
        return Suspects(pictures, blur, prominence, np.array(labels, object), is_creature, sizes.max(axis=1) >= LEGIBLE)

    def allowance(self, pairs: np.ndarray) -> np.ndarray:
        """For N×2 pairs. A blurred view of an object cannot be as like a sharp one as another sharp one is."""
        ours, theirs = self.labels[pairs].T
        is_creature = self.is_creature[pairs]  # the detector misses small ones, which then have no class
        are_creatures = is_creature.any(axis=1) & (is_creature | (self.labels[pairs] == "")).all(axis=1)
        is_of_class = ((ours == theirs) & (ours != "")) | are_creatures
        share = np.where(is_of_class, OF_CLASS, 1) * self.is_legible[pairs].all(axis=1)
        return ALLOWANCE * share * np.ptp(self.blur[pairs], axis=1)


@dataclass(frozen=True, eq=False)
class Links:
    """Different pairs of objects, and what speaks for each."""

    pairs: np.ndarray  # N×2
    leads: np.ndarray  # of their similarities over the band's low end
    evidence: np.ndarray
    suspects: Suspects

    @staticmethod
    def weighed(
        pairs: np.ndarray, similarities: np.ndarray, agreements: np.ndarray, suspects: Suspects, encoder: Encoder
    ) -> "Links":
        """An agreement is NaN where either object has no patches."""
        band = encoder.band
        leads, margins = similarities - band.low, band.creatures * suspects.is_creature[pairs].all(axis=1)
        if encoder.source is not None:  # its band was calibrated to decide by itself, on a scale of its own
            leads = (leads - margins) * (1 - DEFAULT.band.low) / max(1 - band.low, 1e-3)
            return Links(pairs, leads, leads + ENOUGH, suspects)
        chance = BLUR * suspects.blur[pairs].max(axis=1) + BYSTANDER * (1 - suspects.prominence[pairs].min(axis=1))
        patches = np.nan_to_num(PATCHES * (agreements - USUAL_AGREEMENT))
        return Links(pairs, leads, leads + patches - chance - CREATURE_SHARE * margins, suspects)

    def allowing_for_blur(self) -> "Links":
        """For the search of one object. Among all pairs of a library, too many would gain this by chance."""
        return replace(self, evidence=self.evidence + self.suspects.allowance(self.pairs) * (self.leads >= LEAST_LEAD))

    def are_sure(self, known: Sequence[int] = ()) -> np.ndarray:
        """For each pair, whether it is one object. The objects `known` are one from the start."""
        groups, is_uneven = _Groups(self), np.ptp(self.suspects.blur[self.pairs], axis=1) > FOLLOWER
        for one in known[1:]:
            groups.join(known[0], one, [])
        order = np.lexsort((-self.evidence, is_uneven))  # a blurred object chooses among groups that are complete
        for link in order[self.evidence[order] >= ENOUGH].tolist():
            (a, b), lead, evidence = self.pairs[link].tolist(), self.leads[link], self.evidence[link]
            if groups.of(a) != groups.of(b) and groups.may_join(a, b, lead, evidence):
                groups.join(a, b, [] if is_uneven[link] else [lead])
        together = np.array([groups.of(a) == groups.of(b) for a, b in self.pairs.tolist()], bool)
        return together & (self.evidence >= WITHIN_GROUP)


class _Groups:
    """A group goes by one of its objects."""

    KEPT = 64  # leads of a group, which are enough for their median

    def __init__(self, links: Links) -> None:
        self.suspects, self._parents, self._least_blur = links.suspects, dict[int, int](), dict[int, float]()
        self._leads = defaultdict[int, list[float]](list)  # of the links that made each group
        self._neighbours = defaultdict[int, list[tuple[int, float]]](list)  # with their evidence, the best first
        order = np.argsort(-links.evidence, kind="stable")[: (links.evidence > ENOUGH - LEAD).sum()]
        for (a, b), evidence in zip(links.pairs[order].tolist(), links.evidence[order].tolist(), strict=True):
            self._neighbours[a].append((b, evidence))
            self._neighbours[b].append((a, evidence))

    def of(self, one: int) -> int:
        while (parent := self._parents.get(one)) is not None:
            self._parents[one], one = self._parents.get(parent, parent), parent
        return one

    def join(self, a: int, b: int, leads: list[float]) -> None:
        ours, theirs = self.of(a), self.of(b)
        self._least_blur[ours] = min(self._blur_of(ours), self._blur_of(theirs))
        self._leads[ours] = (self._leads[ours] + self._leads.pop(theirs, []) + leads)[-self.KEPT :]
        self._parents[theirs] = ours

    def may_join(self, a: int, b: int, lead: float, evidence: float) -> bool:
        both, blur = {self.of(a), self.of(b)}, self.suspects.blur
        if not self.suspects.prominence[[a, b]].any():
            return False
        if any(blur[one] > self._blur_of(self.of(one)) + FOLLOWER for one in (a, b)):
            return False
        stands_out = evidence >= max(self._rival(a, b), self._rival(b, a)) + LEAD
        if abs(blur[a] - blur[b]) > FOLLOWER:  # its similarity is lower for that, and its evidence less sure
            return stands_out or evidence >= CERTAIN + LEAD
        if evidence < ALONE and not any(self._leads[group] for group in both):
            return False
        level = max(median(self._leads[group] or [0]) for group in both)
        return lead >= 0 and (evidence >= CERTAIN or (stands_out and lead >= min(level - GAP, DESPITE_GAP)))

    def _rival(self, one: int, other: int) -> float:
        """How crowded an object's neighbourhood is, with objects as sharp as the `other`.

        A group counts once, and so does a photo: many photos of one thing, and its parts, are no crowd.
        """
        pictures, blur = self.suspects.pictures, self.suspects.blur
        groups, photos, count = {self.of(one), self.of(other)}, {pictures[other]}, 0
        for neighbour, evidence in self._neighbours[one]:
            if abs(blur[neighbour] - blur[other]) <= FOLLOWER:
                count += self.of(neighbour) not in groups and pictures[neighbour] not in photos
                if count == RIVALS:
                    return evidence
            groups.add(self.of(neighbour))
            photos.add(pictures[neighbour])
        return -np.inf

    def _blur_of(self, group: int) -> float:
        return self._least_blur.get(group, self.suspects.blur[group])
