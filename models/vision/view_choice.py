"""What speaks against a view: it is cut off, ragged or incomplete, leans, or was taken from another height."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import atan2, cos, log, sin
from statistics import median_low

import numpy as np

from ..arrays import Size, capped, size_of, to_float
from ..imaging.box import Box
from ..imaging.pasting.solid import OTHER, USUAL_TILT, Solid, gaps_of
from ..imaging.pixels import blur, filled, grow, ramp, shrink, stretch, warp
from ..opencv import cv2

# What each fault costs. A view that has to be enlarged 2.7 times costs 1.
CUT_OFF, RAGGED, LEANING, HEIGHT, SHAPE, DIM = 9, 3, 1.5, 1.2, 0.5, 0.4
LACKING = 0.7  # at most, for a view that lacks parts which the others show
OTHER_GAPS = 0.03, 0.12  # another pose explains the first difference from the others' gaps, and not the second
SAME_POSE = 0.2  # views whose proportions differ by less are compared for bites
FLAT = 0.03  # a letterbox's bar varies by less, even as a JPEG
BAR_EDGE = 0.7  # and the picture begins along this share of its length at once


@dataclass(frozen=True)
class Stance:
    """What a view's silhouette tells."""

    sliced: float  # the share of its box's edge along which it looks cut with a ruler
    ragged: float  # grass or fingers in front, or a poor outline
    lean: float  # about radians
    tilt: float  # the sine of the angle from which it was seen
    gaps: float  # the share of its convex hull that is empty: around legs, a handle or an aerial
    low_gaps: float  # the same for its lower half, where a hand or a fold of cloth hides some
    slimness: float  # the logarithm of its height over its width

    @staticmethod
    def of(matte: np.ndarray) -> "Stance":
        solid = Solid.of(matte, 0.5)
        (width, height), ragged = size_of(solid.shape), _ragged(filled(solid.shape))
        gaps = gaps_of(solid.shape), gaps_of(solid.shape[height // 2 :])
        return Stance(_sliced(solid), ragged, _lean(solid), solid.seen_tilt, *gaps, log(height / width))

    def flaws(self, truncation: float) -> float:
        """`truncation` is the share of its box's edge at which its photo's frame cuts it off."""
        cut_off = max(truncation, self.sliced)
        return CUT_OFF * (cut_off + min(cut_off, 0.05)) + RAGGED * self.ragged  # even a small cut shows

    def misfit(self, own: Size, highlight: float, box: Size, tilt: float | None) -> float:
        """How badly a view of size `own` would stand in the box, on a floor that is seen at `tilt`."""
        shape = abs(log(own[0] * box[1] / (own[1] * box[0])))
        enlargement = max(log(min(box[0] / own[0], box[1] / own[1])), 0)
        # Feet show less than the whole tilt, and a view from too high up looks worse than one from too low.
        higher = self.tilt - 0.8 * (tilt or USUAL_TILT)
        pose = LEANING * self.lean + HEIGHT * max(higher, -higher / 2)
        return SHAPE * shape + enlargement + pose + DIM * (1 - highlight)


def lacking(stances: Sequence[Stance]) -> np.ndarray:
    """What each costs for being plainer than most, as a clock that lost its bells is, or for a bite out of it."""
    gaps, low_gaps, slimness = np.array([(one.gaps, one.low_gaps, one.slimness) for one in stances]).T
    alike = (low_gaps[np.abs(slimness - own) < SAME_POSE] for own in slimness)
    usual = [median_low(group) if len(group) > 2 else 1 for group in alike]  # of two, either may be the odd one
    return LACKING * ramp(np.maximum(median_low(gaps) - gaps, low_gaps - usual), *OTHER_GAPS)


def inside_bars(photo: np.ndarray) -> Box:
    """The picture in a photo that may have a letterbox."""

    def bar(lines: np.ndarray) -> int:
        lines = to_float(np.ascontiguousarray(lines[: len(lines) // 2, :: lines.shape[1] // 64 + 1, :3]))
        if len(lines) < 8:
            return 0
        unlike = np.abs(lines - lines[0, 0]).max(axis=2) > FLAT
        if not unlike[:, [0, -1]].any():  # the bar's colour goes on along both sides: it is a plain backdrop
            return 0
        differs = unlike.mean(axis=1)
        width = int((differs > 0.3).argmax())
        return width if width and differs[width:][:4].max() > BAR_EDGE and not differs[: width * 3 // 4].any() else 0

    (width, height), turned = size_of(photo), photo.swapaxes(0, 1)
    return Box.between(bar(turned), bar(photo), width - bar(turned[::-1]), height - bar(photo[::-1]))


def _sliced(solid: Solid) -> float:
    """A can or a carton is straight by nature, and on both sides alike."""
    if solid.form is not OTHER:
        return 0
    shape = solid.shape
    one_sided = [abs(int(lines[:2].any(0).sum()) - int(lines[-2:].any(0).sum())) for lines in (shape.T, shape)]
    # Any curve runs along its box for a while.
    return (
        sum(max(length - 0.3 * side, 0) for length, side in zip(one_sided, shape.shape, strict=True))
        / sum(shape.shape)
        / 2
    )


def _ragged(shape: np.ndarray) -> float:
    """How much longer the outer outline is than a smoothed one. Legs are in both, and a cord in neither."""
    padded = grow(shrink(np.pad(shape, 12), 2), 2).astype(np.float32)
    rough, smooth = (
        sum(cv2.arcLength(one, True) for one in _outlines(blur(padded, sigma) > 0.5)) for sigma in (0.6, 3)
    )
    return float(np.clip(rough / max(smooth, 1) - 1, 0, 0.3))


def _outlines(shape: np.ndarray) -> list[np.ndarray]:
    return list(cv2.findContours(shape.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[-2])


def _lean(solid: Solid) -> float:
    """An axis that is neither upright nor level, and weight that is not above the feet."""
    moments = cv2.moments(solid.cover)
    across, down, both = moments["mu20"], moments["mu02"], moments["mu11"]
    centre = moments["m10"] / moments["m00"]
    overhang = max(solid.touching.min() - centre, centre - solid.touching.max(), 0)
    return max(0.6 * abs(both) / (across + down + 1e-6), _axis(solid.cover)) + atan2(overhang, len(solid.shape) / 2)


def _axis(cover: np.ndarray) -> float:
    """The angle from upright of the line about which the silhouette mirrors itself, or 0 if it has none."""
    small = np.pad(stretch(cover, capped(size_of(cover), 64)), 16)
    moments = cv2.moments(small)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]

    def unlike(angle: float) -> float:
        mirror = np.array([[-cos(2 * angle), sin(2 * angle)], [sin(2 * angle), cos(2 * angle)]])
        return float(np.abs(warp(small, np.c_[mirror, centre - mirror @ centre], size_of(small)) - small).sum())

    best = min(np.radians(np.arange(-30, 31, 3)), key=unlike)
    return abs(float(best)) if unlike(best) < min(0.11 * small.sum(), 0.7 * unlike(0)) else 0
