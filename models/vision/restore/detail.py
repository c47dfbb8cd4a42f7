"""Restore Detail: a reference's lettering and fine pattern, laid on the result under the result's own light."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Size, capped, resize, size_of
from ...imaging.box import Box
from ...imaging.pixels import blur, blur_where, grey, grow, mix, ramp, reframe, shrink, spread, stretch
from ..subject import Subject, View
from .matching import Warp, band, by_features, correlation, refined, unbent

WORK_SIDE = 640  # pictures are matched at no more than this; detail is carried over at the result's own size
MIN_SIDE = 32
VIEWS = 6  # the most that are tried
# In sizes of the subject: what survives garbled lettering, and what is taken for light.
LAYOUT, LIGHT = 0.01, 0.035
SURE = 0.75  # the layouts' correlation. The same side of a thing reaches 0.9; another side or thing stays under 0.55
FOREIGN = 0.2  # smeared black on white differs by half of this, once blurred
SOLID = 0.9  # of a matte
# Detail is taken as the layouts' correlation rises through the first range while their colour difference falls through
# the second; or, where they are plain, through the third. Chosen by eye on the can, the clock and the bowl.
CORRELATED, NEAR, SAME = (0.5, 0.75), (0.2, 0.12), (0.02, 0.01)
EXTENTS = 0.3, 12  # a match that puts the view at a size beyond these, in sizes of the picture, is a fluke
RIM = 0.04  # in sizes of the subject: its outline is the same from both sides, and so tells nothing
CURVE_PRIOR = 3e-4, 1e-5, 3e-4  # the pull on a tone curve's three terms, towards no change
MAX_ENLARGEMENT = 2  # beyond it, a view has less detail than the result


@dataclass(frozen=True, eq=False)
class Restored:
    view: int  # counted from 1
    box: Box
    pixels: np.ndarray  # the box's
    weight: np.ndarray  # how much of each is the view's


@dataclass(frozen=True, eq=False)
class _Fit:
    likeness: float
    view: View
    warp: Warp


def restore_in_place(
    image: np.ndarray,
    places: Sequence[Box],
    subject: Subject,
    mask: np.ndarray | None = None,
    strength: float = 1,
    weights: np.ndarray | None = None,
) -> list[str]:
    """Writes to `image`, and into `weights` where it did. Returns a sentence for each place."""
    outcomes = []
    for place in places:
        if found := restore_detail(image[..., :3], place, subject, mask, strength):
            image[found.box.slices][..., :3] = found.pixels
            if weights is not None:
                np.maximum(weights[found.box.slices], found.weight, out=weights[found.box.slices])
        outcomes.append(
            f"At {place}, " + (f"detail from view {found.view}." if found else "no sure match, so unchanged.")
        )
    return outcomes


def restore_detail(
    image: np.ndarray, place: Box, subject: Subject, mask: np.ndarray | None = None, strength: float = 1
) -> Restored | None:
    """For the subject in `place` of an H×W×3 picture. None if no view surely shows the same side of the same thing.

    Nothing changes beyond `mask`, which is of the whole picture at any size.
    """
    box = place.grown(max(place.size) / 20).clipped(size_of(image))
    if min(box.size) < MIN_SIDE:
        return None
    pixels = np.ascontiguousarray(image[box.slices])
    picture, inner = grey(resize(pixels, capped(box.size, WORK_SIDE))), place.within(box)
    matches = [match for view in subject.most_different(VIEWS) if (match := _matched(picture, inner, box.size, view))]
    sure = [one for one in matches if one.likeness >= SURE and _enlargement(one, box.size) <= MAX_ENLARGEMENT]
    if not sure:
        return None
    best = max(sure, key=lambda one: one.likeness)
    # A thing's far side has the near one's outline and often its layout, but mirrored.
    mirrored = View(best.view.image[:, ::-1].copy(), best.view.matte[:, ::-1].copy(), best.view.box)
    if (rival := _matched(picture, inner, box.size, mirrored)) and rival.likeness > best.likeness:
        return None
    relit, weight = _carried(pixels, best)
    weight *= np.float32(strength)
    if mask is not None:
        weight *= reframe(mask, Box(0, 0, *size_of(image)), box, box.size).clip(0, 1)
    return Restored(subject.views.index(best.view) + 1, box, mix(pixels, relit, weight), weight)


def _matched(picture: np.ndarray, place: Box, size: Size, view: View) -> _Fit | None:
    """`picture` is grey and reduced; at `size`, the subject is within `place`."""
    small = capped(size_of(view.matte), max(picture.shape))
    if min(small) < MIN_SIDE / 2:
        return None
    source, matte = grey(resize(view.image, small)), stretch(view.matte, small)
    filling = np.diag([size[0] / place.width, size[1] / place.height, 1])
    filling[:2, 2] = -place.x / place.width, -place.y / place.height
    matches: list[_Fit] = []
    for start in (by_features(picture, source * matte + (1 - matte) * picture.mean(), matte), unbent(filling)):
        if start and EXTENTS[0] < start.extent() < EXTENTS[1] and not any(one.likeness >= SURE for one in matches):
            warp = refined(start, picture, source, matte)
            matches.append(
                _Fit(_likeness(picture, *(warp.pull(one, size_of(picture)) for one in (source, matte))), view, warp)
            )
    return max(matches, key=lambda one: one.likeness, default=None)


def _likeness(picture: np.ndarray, source: np.ndarray, matte: np.ndarray) -> float:
    """How well the layouts agree, well inside the outline. A plain thing has none, and nothing to restore."""
    side = np.sqrt(np.count_nonzero(matte > 0.5))
    inside = shrink(np.pad(matte > 0.5, 1), RIM * side)[1:-1, 1:-1].astype(np.float32)
    if inside.sum() < MIN_SIDE**2 / 4:
        return 0
    a, b = (band(one, inside, max(LAYOUT * side, 1)) for one in (picture, source))
    # Levelled, so that one strong edge does not outvote all the lettering.
    level = 1 / np.sqrt(blur(a * a + b * b, 0.05 * side) + (a * a + b * b).sum() / inside.sum() / 4 + 2e-5)
    a, b = a * level, b * level
    return float((a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum() + (0.02 * inside.sum()) ** 2))


def _enlargement(match: _Fit, size: Size) -> float:
    return float(np.sqrt(size[0] * size[1] / match.view.matte.size) / match.warp.extent())


def _carried(pixels: np.ndarray, match: _Fit) -> tuple[np.ndarray, np.ndarray]:
    """The view under the result's light, and how surely it belongs at each pixel."""
    size, view = size_of(pixels), match.view
    reduced = capped(size_of(view.matte), round(max(view.matte.shape) * _enlargement(match, size) * 1.3))
    source, matte = (
        match.warp.pull(resize(view.image, reduced), size).clip(0, 1),
        match.warp.pull(stretch(view.matte, reduced), size),
    )
    small = capped(size, WORK_SIDE)
    cover = stretch(matte, small) > SOLID * view.matte.max()
    side = np.sqrt(np.count_nonzero(cover))
    inside, result, scale = shrink(cover, 2).astype(np.float32), resize(pixels, small), max(LAYOUT * side, 1)

    if not inside.any():
        return pixels, np.zeros(pixels.shape[:2], np.float32)

    def light(toned: np.ndarray, sigma: float, trusted: np.ndarray) -> np.ndarray:
        return (blur_where(result, trusted, sigma * side) + 0.01) / (blur_where(toned, trusted, sigma * side) + 0.01)

    terms = [np.ones_like(result), resize(source, small), resize(source * source, small)]
    curve = _tone_curve([one * light(terms[1], 6 * LIGHT, inside) for one in terms], result, inside, 2 * scale)
    toned = curve[0] + curve[1] * terms[1] + curve[2] * terms[2]

    # What no broad light explains is something else, such as a finger. Near light would take that for a shadow.
    own = inside
    for _ in range(2):  # at first it pulls the broad light too, which hides its corners
        unexplained = (result - toned * light(toned, 5 * LIGHT, own)) * spread(inside)
        own = inside * ~grow(np.abs(blur(unexplained, 1.5 * scale)).max(axis=2) > FOREIGN, 3 * scale)
    inside = own
    relit = toned * light(toned, LIGHT, inside)
    # A highlight or a clock's hand that only one of the two has.
    a, b = (band(grey(one), inside, scale) for one in (result, relit))
    differs = blur(np.abs(blur((result - relit) * spread(inside), scale)).max(axis=2), scale)
    agrees = np.maximum(
        ramp(correlation(a, b, inside, 3 * scale)[0], *CORRELATED) * ramp(differs, *NEAR), ramp(differs, *SAME)
    )
    weight = stretch(agrees * ramp(blur(inside, 1.5), 0.6, 1), size)
    gain = stretch(light(toned, LIGHT, inside * (agrees + 0.01)), size)
    return (((curve[2] * source + curve[1]) * source + curve[0]) * gain).clip(0, 1), weight


def _tone_curve(terms: Sequence[np.ndarray], result: np.ndarray, inside: np.ndarray, sigma: float) -> np.ndarray:
    """Terms × channels. It is fitted on blurred pictures, where garbled lettering has the right tone."""
    *columns, wanted = (blur_where(one, inside, sigma)[inside > 0][::7] for one in (*terms, result))
    design, prior = np.stack(columns, axis=2).astype(np.float64), np.diag(CURVE_PRIOR) * len(wanted)
    curves = [
        np.linalg.solve(design[:, c].T @ design[:, c] + prior, design[:, c].T @ wanted[:, c] + prior[1])
        for c in range(3)
    ]
    return np.array(curves, np.float32).T
