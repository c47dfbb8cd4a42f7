"""How the light on the scene changed, and what no change of light explains."""

import numpy as np

from ...arrays import size_of
from ...opencv import cv2
from ..composite import BLACK, relight
from ..pixels import blur, grey, grow, mix, ramp, spread, stretch
from .difference import MIN_LIGHT, SURE, Pair, deviations, joined

PENUMBRA = 0.04  # a soft shadow departs from its blurred self by less than this share of its depth, an outline by more
TINT = 0.2  # how far a gain may differ between channels, as a share of its depth
RATIO_STEPS = 100  # to 1, where a ratio is held in 8 bits


def not_light(pair: Pair) -> np.ndarray:
    """How surely each pixel has another colour or another pattern than any light would give it, in deviations."""
    was, now = grey(pair.before) + BLACK, grey(pair.after) + BLACK
    ratio = now / was
    smooth = blur(now, 2.5) / blur(was, 2.5)
    smooth *= blur(now, 2.5) / blur(was * smooth, 2.5)
    # A median keeps the step at a hard shadow's edge, so that edge passes for light.
    stepped = cv2.medianBlur(cv2.convertScaleAbs(ratio, alpha=RATIO_STEPS), 9).astype(np.float32) / RATIO_STEPS
    misfit = np.minimum(np.abs(now - was * smooth), np.abs(now - was * stepped))
    shade = np.abs(was - now)
    deepest = cv2.dilate(shade, np.ones((9, 9), np.uint8))
    pattern = pair.score(misfit, PENUMBRA * np.minimum(deepest, now))
    colour = pair.score(pair.after - relight(pair.before, spread(ratio)), TINT * np.minimum(shade, now))
    return np.maximum(pattern, colour)


def find_gain(pair: Pair, clear: np.ndarray, seed: np.ndarray) -> np.ndarray:
    """The change of light that leads on from `seed`, read on the `clear` pixels, and as smooth as can be."""
    size = size_of(clear)
    half = max(size[0] // 2, 1), max(size[1] // 2, 1)
    cover = clear.astype(np.float32)
    weight, texture = stretch(cover, half), stretch(pair.texture, half)
    quiet = stretch((pair.quiet & clear).astype(np.float32), half) > 0.99
    was, now = (stretch((image + BLACK) * spread(cover), half) for image in (pair.original, pair.sampled))

    def at_scale(sigma: float, wider: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """The gain, which tends to the wider one under the subject, and the brightness that it acts on."""
        base = blur(was, sigma) + 1e-4
        return (blur(now, sigma) + 1e-4 * wider) / base, grey(base)

    gain, base = at_scale(4.0, at_scale(16.0, 1)[0])
    lost = (1 - grey(gain)) * base
    strength = deviations(lost, blur(texture, 4.0), quiet & (np.abs(lost) < MIN_LIGHT))
    start = stretch(seed.astype(np.float32), half) > 0
    lit = joined(strength > 1.5, (strength > SURE) & (np.abs(lost) > MIN_LIGHT), start, pair.side / 2)
    for sigma in (1.5, 0.6):
        finer, base = at_scale(sigma, gain)
        gain = mix(gain, finer, ramp(blur(deviations(grey(finer - gain) * base, texture, quiet), 1.5), 1.0, 2.5))
    lit |= (weight < 0.5) & start
    support = ramp(blur(grow(lit, 4).astype(np.float32), 3.0), 0.05, 0.95)
    return stretch(mix(np.ones_like(gain), gain, support), size)


def darkening(pair: Pair, clear: np.ndarray) -> np.ndarray:
    """h×w: the share of its brightness that each `clear` spot kept, whatever else became of it."""
    was, now = (blur((grey(image) + BLACK) * clear, 2.0) + 1e-5 for image in (pair.original, pair.sampled))
    return np.minimum(now / was, 1)
