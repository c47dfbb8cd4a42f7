"""Whether a picture shows the same side of the thing in a cut-out, and where each of its points lies."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Size, capped, resize, size_of
from ..box import Box
from ..pixels import blur, grey, shrink, stretch
from .matching import Features, Warp, band, by_features, refined, unbent

WORK_SIDE = 640  # pictures are matched at no more than this; detail is carried over at the result's own size
ROUGH_SIDE = 256
ROUGH_SCALES, FINE_SCALES = (5, 2.5, 1.3), (1.5, 0.7)  # pixels at each of the two sizes
EVIDENT = 0.9  # a likeness that no other start would better
MIN_SIDE = 32
LAYOUT = 0.01  # in sizes of the subject: what survives garbled lettering
SURE = 0.75  # the layouts' correlation. The same side of a thing reaches 0.9; another side or thing stays under 0.55
EXTENTS = 0.3, 12  # a match that puts the view at a size beyond these, in sizes of the picture, is a fluke
RIM = 0.04  # in sizes of the subject: its outline is the same from both sides, and so tells nothing


@dataclass(frozen=True, eq=False)
class Fit:
    likeness: float
    image: np.ndarray  # the cut-out's colours
    matte: np.ndarray
    warp: Warp  # from the picture to the cut-out

    @property
    def is_sure(self) -> bool:
        return self.likeness >= SURE

    def enlargement(self, size: Size) -> float:
        """How much larger than its own pixels the cut-out is in the picture at `size`."""
        return float(np.sqrt(size[0] * size[1] / self.matte.size) / self.warp.extent())


class Recipient:
    """The part of an H×W×3 picture that is to get detail, prepared once for any number of cut-outs."""

    def __init__(self, image: np.ndarray, place: Box) -> None:
        self.box = place.grown(max(place.size) / 20).clipped(size_of(image))
        self.pixels = np.ascontiguousarray(image[self.box.slices][..., :3])
        self.work = resize(self.pixels, capped(self.box.size, WORK_SIDE))
        self._rough = grey(resize(self.work, capped(self.box.size, ROUGH_SIDE)))
        inner = place.within(self.box)
        self._filling = np.diag([self.box.width / place.width, self.box.height / place.height, 1])
        self._filling[:2, 2] = -inner.x / place.width, -inner.y / place.height

    @cached_property
    def _features(self) -> Features:
        return Features.of(self._rough)

    def fit(self, image: np.ndarray, matte: np.ndarray) -> Fit | None:
        """Roughly, which is enough to judge by. The thing fills the place, or else is sought by its features."""
        picture, small = self._rough, capped(size_of(matte), max(self._rough.shape))
        if min(self.box.size) < MIN_SIDE or min(small) < MIN_SIDE / 2:
            return None
        source, cover = _reduced(image, matte, small)

        def starts() -> Iterator[Warp | None]:
            yield unbent(self._filling)
            yield by_features(self._features, Features.of(source * cover + (1 - cover) * picture.mean(), cover))

        fits = []
        for start in starts():
            if start and EXTENTS[0] < start.extent() < EXTENTS[1]:
                warp = refined(start, picture, source, cover, ROUGH_SCALES)
                likeness = _likeness(picture, *(warp.pull(one, size_of(picture)) for one in (source, cover)))
                fits.append(Fit(likeness, image, matte, warp))
                if likeness >= EVIDENT:
                    break
        return max(fits, key=lambda one: one.likeness, default=None)

    def finished(self, fit: Fit) -> Fit:
        """To a fraction of a pixel."""
        picture = grey(self.work)
        source, cover = _reduced(fit.image, fit.matte, capped(size_of(fit.matte), max(picture.shape)))
        return replace(fit, warp=refined(fit.warp, picture, source, cover, FINE_SCALES))


def _reduced(image: np.ndarray, matte: np.ndarray, size: Size) -> tuple[np.ndarray, np.ndarray]:
    return stretch(grey(image), size), stretch(matte, size)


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
