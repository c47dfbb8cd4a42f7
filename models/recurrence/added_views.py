"""A subject with more views, from its recurrences."""

from collections.abc import Container, Sequence
from dataclasses import replace
from math import ceil, sqrt

import numpy as np
import torch

from ..arrays import size_of, to_float
from ..errors import InputError
from ..imaging.box import Box
from ..imaging.contact_sheet import contact_sheet
from ..io.progress import Progress, silent
from ..io.reading import read_photo, read_reduced
from ..networks import Networks
from ..opencv import cv2
from ..vision import Reference, Subject, make_subject
from ..vision.embedding.descriptors import Sighting, embed
from .finding import DETOUR, Found, Match
from .store.catalogue import Catalogue

TILE = 256
AMBER, FRAME = (1.0, 0.65, 0.1), 0.03  # the frame of a doubtful match, and its share of the tile
GUIDES = 3  # views that show what to cut out of the matches
SMALLEST_VIEW = 128  # pixels: a smaller match would be a blurred view, and is more often a look-alike
ALREADY_SEEN = 0.98  # a view this similar to one at hand shows nothing new
SHARP_FROM = 400  # pixels: the side of a square with the box's area, below which a view counts for less


def most_different(catalogue: Catalogue, found: Found, count: int, wanted: Container[Match] = ()) -> list[Match]:
    """Up to `count` matches, each time the one that adds most: large, and unlike the views at hand."""
    usable = [one for one in found.matches if max(one.box.size) >= SMALLEST_VIEW or one in wanted]
    vectors = catalogue.vectors[[match.index for match in usable]]
    worth = torch.tensor([min(sqrt(one.box.area) / SHARP_FROM, 1) for one in usable])
    nearest, chosen = (vectors @ found.query.vectors.T).amax(1), list[Match]()
    while len(chosen) < count and (nearest < ALREADY_SEEN).any():
        best = int(((ALREADY_SEEN - nearest) * worth).argmax())
        chosen.append(usable[best])
        nearest = torch.maximum(nearest, vectors @ vectors[best])
    return chosen


def enriched(
    source: Subject | Reference,
    matches: Sequence[Match],
    catalogue: Catalogue,
    networks: Networks,
    progress: Progress = silent,
) -> tuple[Subject, list[Match]]:
    """The subject, or that of a photo, with a view from each match that cuts out well; and those matches."""
    if isinstance(source, Subject):
        if not matches:
            return source, []
        guides = [Reference("a view", one.image, one.matte) for one in map(Sighting.of, source.most_different(GUIDES))]
    else:
        guides = [source]
    subject = make_subject([*guides, *map(_reference, matches)], networks=networks, progress=progress)
    views, encoder = subject.views[len(guides) :], catalogue.library.encoder
    if not isinstance(source, Subject):
        source = replace(subject, views=subject.views[:1])
    # An outline of the wrong thing no longer looks like the match that it was drawn around.
    kept = [
        (view, match)
        for view, match, vector in zip(views, matches, embed(map(Sighting.of, views), encoder, networks), strict=True)
        if vector @ catalogue.vectors[match.index] >= encoder.band.low - DETOUR / 2
    ]
    return replace(source, views=(*source.views, *(view for view, _ in kept))), [match for _, match in kept]


def _reference(match: Match) -> Reference:
    reference = Reference.of(match.path.name, read_photo(match.path).srgb())
    box = match.box.on_picture(size_of(reference.image))
    is_whole_cutout = reference.matte is not None and Box.around(reference.matte > 0).area < 2 * box.area
    return reference if is_whole_cutout else replace(reference, matte=None, near=box)


def sheet_of(found: Found, encoder: str, chosen: Sequence[Match] = ()) -> np.ndarray:
    """The numbered matches with their similarities: the sure ones, and then the doubtful ones in amber frames."""
    blank, matches = np.full((TILE, TILE, 3), 0.15, np.float32), [*found.matches, *found.doubtful]
    tiles = [] if matches else [(blank, "no recurrence")]
    for number, match in enumerate(matches, 1):
        try:
            image, size = read_reduced(match.path, 2 * TILE)
            box = match.box.grown(max(match.box.size) / 10).rescaled(size, size_of(image)).clipped(size_of(image))
            tile, state = to_float(image[box.slices]), " used" * (match in chosen)
        except InputError:  # as when its drive is not mounted
            tile, state = blank, " unreadable"
        if match in found.doubtful:
            frame = [ceil(FRAME * max(tile.shape))] * 4
            tile, state = cv2.copyMakeBorder(tile, *frame, cv2.BORDER_CONSTANT, value=AMBER), f" doubtful{state}"
        tiles.append((tile, f"{number}: {match.similarity:.2f}{state}  {match.path.name[-18:]}"))
    return contact_sheet(tiles, (TILE, TILE), ceil(sqrt(len(tiles))), f"Similarity by {encoder}")
