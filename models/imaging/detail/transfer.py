"""A cut-out's pixels under the light that another picture gives the same thing."""

from collections.abc import Sequence

import numpy as np

from ...arrays import capped, resize, size_of
from ..pixels import blur, blur_where, grey, grow, ramp, shrink, spread, stretch
from .fitting import LAYOUT, Fit, Recipient
from .matching import band, correlation

LIGHT_SIDE = 320  # light is smooth, and is read at no more than this
LIGHT = 0.035  # in sizes of the subject: a difference that is broader than this is taken for light
LIGHT_COLOUR = 3 * LIGHT  # the same for its colour
FOREIGN = 0.2  # smeared black on white differs by half of this, once blurred
SOLID = 0.9  # of a matte
# Detail is taken as the layouts' correlation rises through the first range while their colour difference falls through
# the second; or, where they are plain, through the third. Chosen by eye on the can, the clock and the bowl.
CORRELATED, NEAR, SAME = (0.5, 0.75), (0.2, 0.12), (0.02, 0.01)
CURVE_PRIOR = 3e-4, 1e-5, 3e-4  # the pull on a tone curve's three terms, towards no change
STRAIGHT = np.array([0, 1, 0], np.float32)


def carried(recipient: Recipient, fit: Fit, own_tones: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The cut-out over the recipient's box and under its light, and how surely it belongs at each pixel.

    With `own_tones` the light only multiplies it. Otherwise it also takes on the recipient's contrast.
    """
    pixels, size, fit = recipient.pixels, recipient.box.size, recipient.finished(fit)
    small, result = capped(size, LIGHT_SIDE), resize(recipient.work, capped(size, LIGHT_SIDE))
    reduced = capped(size_of(fit.matte), round(max(fit.matte.shape) * fit.enlargement(size) * 1.3))
    source = fit.warp.pull(resize(fit.image, reduced), size).clip(0, 1)
    matte = stretch(fit.matte, capped(size_of(fit.matte), max(small)))
    cover = fit.warp.pull(matte, small) > SOLID * matte.max()
    side = np.sqrt(np.count_nonzero(cover))
    inside, scale = shrink(cover, 1).astype(np.float32), max(LAYOUT * side, 1)

    if not inside.any():
        return pixels, np.zeros(pixels.shape[:2], np.float32)

    def light(toned: np.ndarray, sigma: float, trusted: np.ndarray) -> np.ndarray:
        return (blur_where(result, trusted, sigma * side) + 0.01) / (blur_where(toned, trusted, sigma * side) + 0.01)

    middling = resize(source, size_of(recipient.work))
    terms = [np.ones_like(result), resize(middling, small), resize(middling * middling, small)]
    curve = STRAIGHT
    if not own_tones:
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
    weight = stretch(agrees * ramp(blur(inside, 0.8), 0.6, 1), size)
    # Shading is local, but the light's colour is not: the product keeps its own colours where a model's strayed.
    trusted = inside * (agrees + 0.01)
    colour = light(toned, LIGHT_COLOUR, trusted)
    now, was = (blur_where(grey(one), trusted, LIGHT * side) + 0.01 for one in (result, toned * colour))
    gain = stretch(colour * spread(now / was), size)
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
