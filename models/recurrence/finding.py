"""One object's other views in a library."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from ..arrays import Size, size_of
from ..imaging.box import Box
from ..imaging.copies import Thumbnail, is_copy
from ..networks import Networks
from ..vision import Encoder, Subject
from ..vision.embedding.descriptors import Sighting, describe
from ..vision.embedding.patches import Patches, agreement
from ..vision.object_boxes import ObjectBox, class_in, propose_objects
from .store.catalogue import Catalogue
from .verification import SHARP, Links, Suspects

SHORTLIST = 1000  # objects, at the least
CANDIDATES = 80  # of those, at the least, go to the second stage
LINKS = 12  # of each candidate, to the others that are most like it
DETOUR = 0.25  # how far below the band a view may score, if other views lead to it
DOUBT = 0.1  # how far below the band a match still speaks for one of a photo's things
PROMINENT = 0.2  # of the main object's prominence: what a query photo may be about
PROMINENCE_BONUS = 0.1
SUSPECTS = 2  # of the likest views or matches, whose photos a match may be a copy of


@dataclass(frozen=True, eq=False)
class Query:
    vectors: torch.Tensor  # one for each view; or, with `prominence`, one for each thing that a photo may be about
    origins: Sequence[tuple[Thumbnail, Box] | None]  # where each was seen
    prominence: torch.Tensor | None = None
    patches: Sequence[bytes] = ()  # packed
    labels: Sequence[str] = ()  # the detector's classes

    @staticmethod
    def of_subject(subject: Subject, encoder: Encoder, networks: Networks) -> "Query":
        origins = [(view.origin, view.box) if view.origin else None for view in subject.views]
        vectors, patches = describe(map(Sighting.of, subject.views), encoder, networks)
        best = Sighting.of(subject.most_different(1)[0])
        label = "person" if subject.is_person else class_in(best.image, best.box, networks)
        return Query(vectors, origins, None, patches, [label] * len(vectors))

    @staticmethod
    def of_photo(image: np.ndarray, size: Size, box: Box | None, encoder: Encoder, networks: Networks) -> "Query":
        """`image` is a photo of `size`, reduced, and `box` is in the photo's own pixels."""
        if box:
            inside = box.on_picture(size).rescaled(size, size_of(image))
            things = [ObjectBox(inside, class_in(image, inside, networks))]
        else:
            things = [one for one in propose_objects(image, networks) if one.prominence >= PROMINENT]
        thumbnail = Thumbnail.of(image, size)
        vectors, patches = describe((Sighting.of_object(image, one) for one in things), encoder, networks)
        labels = [one.label for one in things]
        origins = [(thumbnail, one.box.rescaled(size_of(image), size)) for one in things]
        return Query(vectors, origins, torch.tensor([one.prominence for one in things]), patches, labels)

    def narrowed(self, thing: int) -> "Query":
        own = slice(thing, thing + 1)
        return Query(self.vectors[own], self.origins[own], None, self.patches[own], self.labels[own])


@dataclass(frozen=True)
class Match:
    index: int  # in the catalogue
    path: Path
    box: Box
    similarity: float
    is_away: bool = False  # its drive is not connected


@dataclass(frozen=True, eq=False)
class Found:
    matches: list[Match]  # those that are surely the object: best first, one a photo
    query: Query  # narrowed to the thing that was looked for
    doubtful: Sequence[Match] = ()  # other photos with something in the band, in the same way


def find(catalogue: Catalogue, query: Query, top: int = 10) -> Found:
    """The query's recurrences: none if it is not there, and never its own photos or their copies."""
    band, scores = catalogue.library.encoder.band, query.vectors @ catalogue.vectors.T
    nearest, shortlist = scores.amax(0).topk(min(max(SHORTLIST, 4 * top), scores.shape[1]))
    shortlist, is_own = shortlist[nearest >= band.low - DETOUR], _own_photos(catalogue, query, scores)
    if query.prominence is not None:
        thing = _recurring_thing(catalogue, query.prominence, scores[:, shortlist], shortlist, is_own)
        query, scores = query.narrowed(thing), scores[thing, None]
    direct, order = scores[:, shortlist].amax(0).sort(descending=True)
    similarity = dict(zip(shortlist[order].tolist(), direct.tolist(), strict=True))

    # Below the band, the slow check for copies waits until a match is sure.
    others = (one for one, score in similarity.items() if score >= band.low - DETOUR)
    others = (one for one in others if similarity[one] < band.low or not is_own(one))
    candidates = list(islice(others, max(CANDIDATES, 3 * top)))
    sure, proposed = _judged(catalogue, query, candidates)
    listing = _Listing(catalogue, similarity, is_own)
    return Found(listing.best(sure, top), query, listing.best(proposed, top))


def _own_photos(catalogue: Catalogue, query: Query, scores: torch.Tensor) -> Callable[[int], bool]:
    """Tells whether an object is in one of the query's photos, or in a copy. A photo is judged once, by its first."""
    verdicts: dict[int, bool] = {}

    def is_own(index: int) -> bool:
        if (picture := int(catalogue.pictures[index])) not in verdicts:
            theirs, box = catalogue.thumbnail(index), catalogue.box(index)
            likeliest = (query.origins[view] for view in scores[:, index].argsort(descending=True)[:SUSPECTS].tolist())
            verdicts[picture] = any(is_copy(origin[0], origin[1], theirs, box) for origin in likeliest if origin)
        return verdicts[picture]

    return is_own


def _recurring_thing(
    catalogue: Catalogue,
    prominence: torch.Tensor,
    scores: torch.Tensor,
    shortlist: torch.Tensor,
    is_own: Callable[[int], bool],
) -> int:
    """Of a person with a backpack, it is the one that recurs."""
    band, support = catalogue.library.encoder.band, []
    for leads in scores - band.low - band.creatures * catalogue.is_creature[shortlist] + DOUBT:
        best, order = dict[int, float](), leads.argsort(descending=True)[: int((leads >= 0).sum())]
        for index, lead in zip(shortlist[order].tolist(), leads[order].tolist(), strict=True):
            if len(best) < 3 and not is_own(index):
                best.setdefault(int(catalogue.pictures[index]), lead)
        support.append(sum(best.values()) / 3)
    return int((torch.tensor(support) + PROMINENCE_BONUS * prominence).argmax())


def _judged(catalogue: Catalogue, query: Query, candidates: list[int]) -> tuple[list[int], list[int]]:
    """The candidates that are surely the object, and those that the band proposes. The views are numbered first."""
    encoder, views = catalogue.library.encoder, len(query.vectors)
    vectors = torch.cat([query.vectors, catalogue.vectors[candidates]])
    pictures = np.concatenate([[-1] * views, catalogue.pictures[candidates]])
    suspects = Suspects.of(
        pictures,
        np.concatenate(
            [[one[1].size if one else (SHARP, SHARP) for one in query.origins], catalogue.boxes[candidates, 2:]]
        ),
        np.concatenate([np.ones(views), catalogue.prominence[candidates]]),
        [*(query.labels or [""] * views), *(catalogue.labels[one] for one in candidates)],
    )
    similarities = (vectors @ vectors.T).numpy()
    similarities[pictures[:, None] == pictures] = -1
    own = np.arange(views, len(vectors))
    direct = np.stack([similarities[:views, own].argmax(0), own], 1)
    nearest = np.argsort(-similarities[own], axis=1)[:, :LINKS]
    links = np.sort(np.stack([own.repeat(nearest.shape[1]), nearest.ravel()], 1), axis=1)
    links = links[similarities[tuple(links.T)] + suspects.allowance(links) >= encoder.band.low - DOUBT]
    pairs, back = np.unique(np.concatenate([direct, links]), axis=0, return_inverse=True)

    patches = [Patches.unpacked(one) for one in (*(query.patches or [b""] * views), *catalogue.patches(candidates))]
    agreements = np.array([agreement(patches[a], patches[b]) for a, b in pairs.tolist()])
    weighed = Links.weighed(pairs, similarities[tuple(pairs.T)], agreements, suspects, encoder)
    weighed, asked = weighed.allowing_for_blur() if encoder.source is None else weighed, back.ravel()[: len(own)]
    sure = weighed.are_sure(range(views))[asked]
    proposed = np.maximum(weighed.leads, weighed.evidence)[asked] >= 0
    return np.array(candidates, int)[sure].tolist(), np.array(candidates, int)[proposed].tolist()


class _Listing:
    """Turns objects into matches, so that no photo is listed twice, whether as itself or as a copy."""

    def __init__(self, catalogue: Catalogue, similarity: dict[int, float], is_own: Callable[[int], bool]) -> None:
        self.catalogue, self.similarity, self.is_own = catalogue, similarity, is_own
        self._thumbnail, self._seen, self._pictures = cache(catalogue.thumbnail), list[int](), set[int]()

    def best(self, objects: Sequence[int], count: int) -> list[Match]:
        matches: list[Match] = []
        for index in objects:
            picture, (path, state) = int(self.catalogue.pictures[index]), self.catalogue.whereabouts(index)
            if picture in self._pictures or state == "deleted" or self.is_own(index):
                continue
            self._pictures.add(picture)
            match = Match(index, path, self.catalogue.box(index), min(self.similarity[index], 1.0), state == "away")
            if (first := self._copied(index)) is None:
                if len(matches) == count:
                    break
                matches.append(match)
                self._seen.append(index)
            elif self.catalogue.rank(picture) < self.catalogue.rank(int(self.catalogue.pictures[first])):
                matches = [match if one.index == first else one for one in matches]
                self._seen[self._seen.index(first)] = index
        return sorted(matches, key=lambda one: -one.similarity)

    def _copied(self, index: int) -> int | None:
        """The listed object whose photo this one's is a copy of."""
        catalogue, thumbnail = self.catalogue, self._thumbnail
        likest = (catalogue.vectors[self._seen] @ catalogue.vectors[index]).argsort(descending=True)[:SUSPECTS]
        suspects = (self._seen[one] for one in likest.tolist())
        box = catalogue.box(index)
        return next(
            (one for one in suspects if is_copy(thumbnail(index), box, thumbnail(one), catalogue.box(one))), None
        )
