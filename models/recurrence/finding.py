"""One object's other views in a library."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ..arrays import Size, size_of
from ..imaging.box import Box
from ..imaging.copies import Thumbnail, is_copy
from ..networks import Networks
from ..vision import Encoder, Subject
from ..vision.embedding.descriptors import Sighting, embed
from ..vision.object_boxes import ObjectBox, propose_objects
from .store.catalogue import Catalogue

SHORTLIST = 1000  # objects, at the least
DETOUR = 0.25  # how far below the band a view may score, if it is in the band of a view that was found
HOPS = 2
DOUBT = 0.1  # how far below the band a match still speaks for one of a photo's things
PROMINENT = 0.2  # of the main object's prominence: what a query photo may be about
PROMINENCE_BONUS = 0.1


@dataclass(frozen=True, eq=False)
class Query:
    vectors: torch.Tensor  # one for each view; or, with `prominence`, one for each thing that a photo may be about
    origins: Sequence[tuple[Thumbnail, Box] | None]  # where each was seen
    prominence: torch.Tensor | None = None

    @staticmethod
    def of_subject(subject: Subject, encoder: Encoder, networks: Networks) -> "Query":
        origins = [(view.origin, view.box) if view.origin else None for view in subject.views]
        return Query(embed(map(Sighting.of, subject.views), encoder, networks), origins)

    @staticmethod
    def of_photo(image: np.ndarray, size: Size, box: Box | None, encoder: Encoder, networks: Networks) -> "Query":
        """`image` is a photo of `size`, reduced, and `box` is in the photo's own pixels."""
        if box:
            things = [ObjectBox(box.on_picture(size).rescaled(size, size_of(image)))]
        else:
            things = [one for one in propose_objects(image, networks) if one.prominence >= PROMINENT]
        thumbnail = Thumbnail.of(image, size)
        return Query(
            embed((Sighting(image, one.box) for one in things), encoder, networks),
            [(thumbnail, one.box.rescaled(size_of(image), size)) for one in things],
            torch.tensor([one.prominence for one in things]),
        )


@dataclass(frozen=True)
class Match:
    index: int  # in the catalogue
    path: Path
    box: Box
    similarity: float


@dataclass(frozen=True, eq=False)
class Found:
    matches: list[Match]  # best first, one a photo
    query: Query  # narrowed to the thing that was looked for


def find(catalogue: Catalogue, query: Query, top: int = 10) -> Found:
    """The query's recurrences: none if it is not there, and never its own photos or their copies."""
    band = catalogue.library.encoder.band
    scores = query.vectors @ catalogue.vectors.T
    nearest, shortlist = scores.amax(0).topk(min(max(SHORTLIST, 4 * top), scores.shape[1]))
    shortlist = shortlist[nearest >= band.low - DETOUR]
    scores, bars = scores[:, shortlist], band.low + band.creatures * catalogue.is_creature[shortlist]
    verdicts: dict[int, bool] = {}

    def is_own(place: int) -> bool:
        index = int(shortlist[place])
        if (picture := int(catalogue.pictures[index])) not in verdicts:
            theirs, box = catalogue.thumbnail(index), catalogue.box(index)
            likeliest = (query.origins[view] for view in scores[:, place].argsort(descending=True)[:2].tolist())
            verdicts[picture] = any(is_copy(origin[0], origin[1], theirs, box) for origin in likeliest if origin)
        return verdicts[picture]

    def recurring(row: torch.Tensor, allowed: torch.Tensor, count: int) -> list[int]:
        """The best `count` places in the shortlist, one a photo."""
        order, by_picture = row.argsort(descending=True), dict[int, int]()
        for place in order[allowed[order]].tolist():
            if len(by_picture) < count and not is_own(place):
                by_picture.setdefault(int(catalogue.pictures[shortlist[place]]), place)
        return list(by_picture.values())

    direct, narrowed = scores.amax(0), query
    if query.prominence is not None:
        # Of a person with a backpack, it is the one that recurs.
        support = [lead[recurring(lead, lead >= 0, 3)].sum() / 3 for lead in scores - bars + DOUBT]
        chosen = int((torch.stack(support) + PROMINENCE_BONUS * query.prominence).argmax())
        direct, narrowed = scores[chosen], Query(query.vectors[chosen, None], [query.origins[chosen]])

    places, vectors = recurring(direct, direct >= bars, top), catalogue.vectors[shortlist]
    for _ in range(HOPS if 0 < len(places) < top else 0):
        linked = ((vectors[places] @ vectors.T).amax(0) >= bars) & (direct >= bars - DETOUR)
        places = recurring(direct, linked | (direct >= bars), top)
    matches = [
        Match(index, catalogue.path(index), catalogue.box(index), min(similarity, 1.0))
        for index, similarity in zip(shortlist[places].tolist(), direct[places].tolist(), strict=True)
    ]
    return Found(matches, narrowed)
