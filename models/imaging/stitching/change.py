"""What really changed between two aligned pictures in the same colours: a subject, and the light around it."""

from dataclasses import dataclass

import numpy as np

from ...arrays import size_of
from ...opencv import cv2
from ..composite import BLACK, relight
from ..pixels import blur, components, filled, grey, grow, mix, ramp, shrink, spread, stretch

# In standard deviations of the noise: what is surely a change, and what counts when it touches one.
SURE, LIKELY = 6.0, 3.0
FLOOR = 0.0008  # the least noise assumed in a smoothed picture; a sixth of a level of 8 bits
MIN_LIGHT = 0.012  # a change of brightness must somewhere be this strong, three levels of 8 bits, to be kept
MIN_STRAY = 0.002  # away from the placement, change that covers less of the reach than this is the model's noise
PENUMBRA = 0.04  # a soft shadow departs from its blurred self by less than this share of its depth, an outline by more
STEEP = 0.3  # likewise for the change across two pixels
SHADOW_TINT = 0.2  # how far a shadow's gain may differ between channels, as a share of its depth


@dataclass(frozen=True, eq=False)
class Change:
    matte: np.ndarray  # h×w: the scene is hidden
    gain: np.ndarray  # h×w×3
    fringe: np.ndarray  # h×w×3: added beside the matte, for hair and soft edges; the scene's own detail stays there


def find_change(original: np.ndarray, sampled: np.ndarray, depth: np.ndarray) -> Change:
    """`depth` is the reach's."""
    before, after = blur(original, 1.2), blur(sampled, 1.2)
    quiet = _quiet(before, after, depth)
    texture = blur(grey((original - blur(original, 2.0)) ** 2), 3.0)
    rough = _subject(before, after, texture, depth, quiet)
    gain = _gain(original, sampled, texture, ~rough, quiet & ~rough)
    rest = sampled - relight(original, gain)
    matte = blur(_trimmed(rough, rest, texture, quiet).astype(np.float32), 0.6)
    rim = ramp(blur(grow(rough, 2).astype(np.float32), 1.2), 0.1, 0.9)
    return Change(matte, gain, rest * spread(np.maximum(rim - matte, 0)))


def everything(depth: np.ndarray) -> Change:
    """The change when nothing can be compared: all of the reach is replaced, fading towards its edge."""
    return Change(ramp(depth, 0, 0.9), spread(np.ones_like(depth)), spread(np.zeros_like(depth)))


def _quiet(before: np.ndarray, after: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Pixels that differ by noise alone: those off the placement that differ not much more than the farthest do."""
    size = blur(grey(np.abs(after - before)), 4.0)
    farthest = depth <= max(0.0, float(np.quantile(depth[::4, ::4], 0.1)))
    return (depth < 0.9) & (size < 4 * np.median(size[farthest]) + MIN_LIGHT)


def _noise(squared: np.ndarray, texture: np.ndarray, quiet: np.ndarray) -> np.ndarray:
    """The variance to expect of a squared difference at each pixel: a constant, plus a share of the local texture.

    A model redraws fine texture and moves edges a little, so it differs most where the scene is busiest.
    """
    chosen = np.flatnonzero(quiet[::3, ::3])
    if len(chosen) < 64:
        return np.full_like(squared, FLOOR**2)
    errors, textures = squared[::3, ::3].ravel()[chosen], texture[::3, ::3].ravel()[chosen]
    bins = np.array_split(np.argsort(textures), 8)
    # The 68th percentile of a squared normal error is its variance, whatever a minority of outliers does.
    variances = np.array([np.quantile(errors[members], 0.68) for members in bins]) + FLOOR**2
    levels = np.array([np.median(textures[members]) for members in bins])
    (constant, share), *_ = np.linalg.lstsq(np.stack([1 / variances, levels / variances], axis=1), np.ones(8), None)
    return np.float32(max(constant, variances.min() / 2)) + np.float32(max(share, 5e-4)) * texture


def _score(
    difference: np.ndarray, texture: np.ndarray, quiet: np.ndarray, allowance: np.ndarray | float = 0
) -> np.ndarray:
    """How far a difference exceeds `allowance`, in standard deviations of its noise."""
    squared = difference * difference
    squared = grey(squared) if squared.ndim == 3 else squared
    return (np.sqrt(squared) - allowance) / np.sqrt(_noise(squared, texture, quiet))


def _subject(
    before: np.ndarray, after: np.ndarray, texture: np.ndarray, depth: np.ndarray, quiet: np.ndarray
) -> np.ndarray:
    """Pixels that no change of light explains: they are of another colour, brighter, or of another pattern."""
    near = depth > 0.9
    was, now = grey(before) + BLACK, grey(after) + BLACK
    ratio = now / was
    # A median keeps the step at a hard shadow's edge, so that edge passes for light. On the placement a step is more
    # likely the outline of a plain subject, and a blur makes it stand out.
    smooth = blur(now, 2.5) / blur(was, 2.5)
    smooth *= blur(now, 2.5) / blur(was * smooth, 2.5)
    stepped = cv2.medianBlur(cv2.convertScaleAbs(ratio, alpha=200), 9).astype(np.float32) / 200
    misfit = np.abs(now - was * smooth)
    misfit = np.where(near, misfit, np.minimum(misfit, np.abs(now - was * stepped)))
    shade = np.maximum(was - now, 0)
    deepest = cv2.dilate(shade, np.ones((9, 9), np.uint8))
    pattern = _score(misfit, texture, quiet, PENUMBRA * np.minimum(deepest, now))
    slope = was * cv2.magnitude(*(cv2.Sobel(ratio, cv2.CV_32F, *order, scale=1 / 4) for order in ((1, 0), (0, 1))))
    outline = _score(slope, texture, quiet, STEEP * deepest) * near

    tint = after - relight(before, spread(ratio))
    colour = _score(tint, texture, quiet, SHADOW_TINT * np.minimum(shade, now))
    brighter = _score(now - was, texture, quiet) * (now > was)

    evidence = np.maximum.reduce([pattern, outline, colour, brighter]) * (depth > 0)
    found = _connected(evidence > LIKELY, evidence > SURE, near, MIN_STRAY * np.count_nonzero(depth > 0))
    # Gaps in the outline are bridged: narrow ones always, wide ones where the picture changed a great deal.
    side = np.sqrt(np.count_nonzero(near))
    found |= _closed(found, side / 5) & near & ((ratio < 0.6) | (shade > 0.7 * deepest + MIN_LIGHT / 4))
    return _enclosed(_closed(found, max(3.0, side / 50)), near & (shade > MIN_LIGHT))


def _closed(mask: np.ndarray, radius: float) -> np.ndarray:
    return shrink(grow(mask, radius), radius)


def _connected(likely: np.ndarray, sure: np.ndarray, near: np.ndarray, min_area: float) -> np.ndarray:
    """The likely parts that hold a few sure pixels on the placement, or `min_area` of them anywhere."""
    labels, stats = components(likely)
    keep = np.bincount(labels[sure], minlength=len(stats)) >= max(min_area, 8)
    keep |= np.bincount(labels[sure & near], minlength=len(stats)) >= 8
    keep[0] = False
    return keep[labels]


def _enclosed(outline: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """The outline and its inside, where a plain subject looks like a change of light. The frame may close it."""
    labels, stats = components(~outline)
    inside = np.bincount(labels[changed], minlength=len(stats)) > 0.9 * stats[:, 4]
    return filled(outline | inside[labels])


def _trimmed(rough: np.ndarray, difference: np.ndarray, texture: np.ndarray, quiet: np.ndarray) -> np.ndarray:
    """The subject without the margin that smoothing gave it. Its edge is where the difference has half risen."""
    size = blur(np.sqrt(grey(difference * difference)), 0.6)
    differs = _score(size, texture, quiet, 0.35 * cv2.dilate(size, np.ones((5, 5), np.uint8))) > 2
    return filled(_closed(rough & differs, 2) | shrink(rough, 6))


def _gain(
    original: np.ndarray, sampled: np.ndarray, texture: np.ndarray, clear: np.ndarray, quiet: np.ndarray
) -> np.ndarray:
    """How the light on the scene changed: 1 wherever it did not, and as smooth as the pictures allow."""
    size = size_of(original)
    half = max(size[0] // 2, 1), max(size[1] // 2, 1)
    cover = clear.astype(np.float32)
    weight, texture = stretch(cover, half), stretch(texture, half)
    quiet = stretch(quiet.astype(np.float32), half) > 0.99
    was, now = (stretch((image + BLACK) * spread(cover), half) for image in (original, sampled))

    def at_scale(sigma: float, wider: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """The gain, which tends to the wider one under the subject, and the brightness that it acts on."""
        base = blur(was, sigma) + 1e-4
        return (blur(now, sigma) + 1e-4 * wider) / base, grey(base)

    gain, base = at_scale(4.0, at_scale(16.0, 1)[0])
    lost = (1 - grey(gain)) * base
    strength = _score(lost, blur(texture, 4.0), quiet & (lost < MIN_LIGHT))
    everywhere = np.zeros_like(quiet)
    lit = _connected(strength > 1.5, (strength > SURE) & (np.abs(lost) > MIN_LIGHT), everywhere, MIN_STRAY * lost.size)
    for sigma in (1.5, 0.6):
        finer, base = at_scale(sigma, gain)
        gain = mix(gain, finer, ramp(blur(_score(grey(finer - gain) * base, texture, quiet), 1.5), 1.0, 2.5))
    lit |= weight < 0.5
    support = ramp(blur(grow(lit, 4).astype(np.float32), 3.0), 0.05, 0.95)
    return stretch(mix(np.ones_like(gain), gain, support), size)
