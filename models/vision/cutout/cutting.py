"""From reference photos to a subject. Each is outlined roughly at once, and finely when its view is first used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from ...arrays import capped, resize, size_of, to_float
from ...errors import InputError
from ...imaging.box import Box
from ...imaging.copies import Thumbnail
from ...imaging.pasting.light import highlight_of, sampled
from ...imaging.pixels import components, ramp, stretch
from ...imaging.regions import SPECK
from ...io.progress import Progress
from ...networks import Networks
from ..clicks import Click, check_clicks
from ..reference_photos import Reference, check_count
from ..subject import LazyViews, Subject, View
from ..view_choice import inside_bars
from .fine_matte import close_up, corrected_matte, fine_matte
from .matting import own_colours
from .outline import Outline, around
from .search import rough_outlines

MAX_VIEW_SIDE = 3072
SKETCH = 256  # the side of the rough view by which views are chosen
SLACK = 0.3  # how much too opaque a found matte's edge may be
DUST = 12  # opaque pixels: a separate part with fewer is what an eraser missed


@dataclass(frozen=True, eq=False)
class _Excerpt:
    """The part of a photo that holds the subject, and what a view needs to know of the rest."""

    label: str
    image: np.ndarray
    frame: Box
    picture: Box  # the photo, without any letterbox
    highlight: float
    origin: Thumbnail

    @staticmethod
    def of(reference: Reference, frame: Box) -> "_Excerpt":
        photo = reference.image
        image = resize(photo[frame.slices].copy(), capped(frame.size, MAX_VIEW_SIDE))
        # A cut-out that came with its matte may have no photo around it to read the exposure from.
        highlight = highlight_of(to_float(sampled(photo))) if not reference.has_matte else 1
        return _Excerpt(reference.label, image, frame, inside_bars(photo), highlight, Thumbnail.of(photo))

    def view(self, image: np.ndarray, matte: np.ndarray) -> View:
        """From the excerpt's colours and matte, at any size."""
        tight = _found(_bounds(matte), self.label)
        place = tight.rescaled(size_of(matte), self.frame.size).moved(self.frame.x, self.frame.y) & self.frame
        image, matte = image[tight.slices].copy(), matte[tight.slices].copy()
        sides = matte[:, :2].max(1), matte[:2].max(0), matte[:, -2:].max(1), matte[-2:].max(0)
        gaps = np.subtract(place.edges, self.picture.edges) * (1, 1, -1, -1)
        cut_off = [float(side.sum()) * (gap <= 2) for side, gap in zip(sides, gaps.tolist(), strict=True)]
        # A cut-out that is cropped close touches every edge of its picture, and lacks nothing.
        below = bool(cut_off[3] and gaps[1] > 2)
        return View(image, matte, place, sum(cut_off) / (2 * sum(tight.size)), self.highlight, self.origin, None, below)


def make_subject(
    references: Sequence[Reference], name: str = "", networks: Networks | None = None, progress: Progress | None = None
) -> Subject:
    """Cut the subject out of each photo. A matte, a box or clicks on one also tell what to look for in the others."""
    check_count(len(references))
    for one in references:
        check_clicks(one.clicks, one.size, one.label)
    networks, steps = networks or Networks(), count(1)
    references = [one.but(matte=None) if one.box else one for one in references]

    def advance() -> None:
        if progress:
            progress(min(next(steps), 2 * len(references)), 2 * len(references))

    outlines = rough_outlines(networks, references, advance)
    sketches: list[View] = []
    finishes: list[Callable[[], View] | None] = []
    for index, reference in enumerate(references):
        if not reference.has_matte:
            outline = outlines[index]
            _found(outline.bounds, reference.label)
            excerpt = _Excerpt.of(reference, close_up(outline, reference.size))
            size = capped(size_of(excerpt.image), SKETCH)
            matte = ramp(outline.over(excerpt.frame, size), -1, 1)
            sketches.append(excerpt.view(to_float(resize(excerpt.image, size)), matte))
            finishes.append(partial(_finished, _again(reference, excerpt), outline, reference.clicks, networks))
        elif reference.on_disk:
            sketches.append(_as_given(reference, networks, SKETCH))
            finishes.append(partial(_as_given, reference, networks))
        else:
            sketches.append(_as_given(reference, networks))
            finishes.append(None)
        advance()
    notes = (_doubt(references[index].label, sketches[index].box) for index, one in outlines.items() if one.doubtful)
    return Subject(LazyViews(sketches, finishes) if any(finishes) else tuple(sketches), name.strip(), tuple(notes))


def _again(reference: Reference, excerpt: _Excerpt) -> Callable[[], _Excerpt]:
    """A way back to the excerpt that holds as few pixels as it can."""
    return partial(_Excerpt.of, reference, excerpt.frame) if reference.on_disk else lambda: excerpt


def _finished(source: Callable[[], _Excerpt], outline: Outline, clicks: Sequence[Click], networks: Networks) -> View:
    excerpt = source()
    matte = fine_matte(networks, excerpt.image, excerpt.frame, outline, clicks)
    return excerpt.view(own_colours(to_float(excerpt.image), matte, SLACK, networks.device), matte)


def _as_given(reference: Reference, networks: Networks, side: int = MAX_VIEW_SIDE) -> View:
    given = reference.matte
    assert given is not None
    wanted = Box.union([_found(_bounds(given), reference.label), *(one.pixel for one in reference.clicks if one.adds)])
    excerpt = _Excerpt.of(reference, around(wanted, size_of(given), 0.3 if reference.clicks else 1 / 30))
    matte = to_float(stretch(np.ascontiguousarray(given[excerpt.frame.slices]), size_of(excerpt.image)))
    if reference.clicks:
        matte = corrected_matte(networks, excerpt.image, excerpt.frame, matte, reference.clicks)
    size = capped(size_of(matte), side)
    image, matte = to_float(resize(excerpt.image, size)), stretch(matte, size)
    return excerpt.view(own_colours(image, matte, 0, networks.device), matte)


def _bounds(matte: np.ndarray) -> Box:
    """A matte's bounds, without the faint specks that background removers and erasers leave. A solid part is none."""
    peak = float(matte.max())
    visible = matte > peak / 50
    labels, stats = components(visible)
    mass = np.bincount(labels[visible], matte[visible], len(stats))
    solid = np.bincount(labels[matte > peak / 2], minlength=len(stats))
    counts = (mass >= SPECK * mass.max()) | (solid >= DUST)
    return Box.union(Box(*part[:4]) for part in stats[1:][counts[1:]].tolist() or [[0] * 4])


def _found(bounds: Box, label: str) -> Box:
    if not bounds.area:
        raise InputError(f"No subject was found in {label}. Click on it, mark it with a box, or give the photo a mask.")
    return bounds


def _doubt(label: str, box: Box) -> str:
    return (
        f"It is unsure what the subject is in {label}, and the thing at {box} was taken. If that is wrong, click on "
        "the subject, mark it with a box, or add a photo of it in another place."
    )
