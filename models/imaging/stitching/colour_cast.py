"""The tint, tone curve and light gradient that a model or its VAE added, and how to take them off."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Size, capped, size_of
from ...opencv import cv2
from ..box import Box
from ..pixels import Rect, blur, carried_in, components, distance_to, grey, grow, ramp, reframe, stretch
from .difference import farthest
from .drift import UNIT

GRID = 80  # longest side of the pictures that the cast is fitted on; at this size noise and fine texture average out
CLIPPED = 0.99
INDEPENDENT = 400  # neighbouring samples share their errors: all of them together count as this many
UNRELATED = 0.03  # a typical error above this after the fit means that the background is not the same picture
MAX_CAST = 0.3  # on a grey
MAX_BLOTCH = 0.06  # the most that is put down to a local cast

# The terms of a cast, and how large each is expected to be. A flat wall cannot tell them apart, and these sizes then
# decide what happens to colours that the wall does not have: mostly a gain, as with white balance.
# Columns: shared by the three channels, and each channel's own.
PRIORS = np.array(
    [
        (0.08, 0.08),  # value: exposure and tint
        (0.08, 0.01),  # value × log: gamma
        (0.01, 0.001),  # value × log²: the rest of gamma
        (0.01, 0.005),  # 1: lifted blacks
        (0.02, 0.005),  # value − mean of the channels: saturation
        *[(0.04, 0.01)] * 2,  # value × x, y: a light gradient
        *[(0.02, 0.005)] * 2,  # x, y: a gradient of haze
        *[(0.02, 0.01)] * 3,  # value × nearness², ³ and ⁵: the subject's own glow or shade, which is fitted and stays
        (0.5, 0.3),  # faint departures from the commonest colour: a model redraws these, so they tell of no curve
    ]
)
GLOW, NO_CAST = slice(9, 12), slice(9, None)
FAINT = 0.04  # the largest such departure: ten levels of 8 bits
GLOWS = 0.6  # a glow is believed if it leaves no more than this of the error; a weak one would only tilt the cast


@dataclass(frozen=True, eq=False)
class Cast:
    curve: np.ndarray  # 3 terms × 3 channels: value × log, value × log², saturation
    gain: np.ndarray  # h×w×3 over the whole window
    offset: np.ndarray  # h×w×3
    blotches: np.ndarray  # h×w×3: what no formula explains
    fits: bool  # whether any cast leads from the one picture to the other

    def removed_from(self, image: np.ndarray, part: Rect) -> np.ndarray:
        """`image`, which shows `part` of the window, in the original's colours."""
        size = size_of(image)
        log = cv2.log(np.maximum(image, 1e-4))
        result = cv2.transform(log, np.column_stack([np.diag(self.curve[1]), self.curve[0]]))
        result *= log
        result += reframe(self.gain, UNIT, part, size)
        result *= image
        result += reframe(self.offset, UNIT, part, size)
        result += cv2.transform(image, self.curve[2][:, None] * (np.eye(3) - 1 / 3))
        return result

    def blotches_over(self, part: Rect, size: Size) -> np.ndarray:
        return reframe(self.blotches, UNIT, part, size)

    def lost_highlights(self, original: np.ndarray, sampled: np.ndarray, part: Rect) -> np.ndarray:
        """What `original` has above the brightest that the cast left room for, where `sampled` ran into white."""
        white = reframe(self.gain + self.offset + self.blotches, UNIT, part, size_of(original))
        return np.maximum(original - white, 0) * ramp(sampled, CLIPPED - 0.04, CLIPPED - 0.02)


def find_cast(original: np.ndarray, sampled: np.ndarray, depth: np.ndarray, seen: Box, related: bool) -> Cast:
    """Fit the cast on aligned pictures of the window. `depth` is the reach's; only `seen` can be compared."""
    grid = capped(size_of(depth), GRID)
    in_view = np.zeros_like(depth)
    in_view[seen.slices] = 1
    clipped = cv2.threshold(sampled, CLIPPED, 1, cv2.THRESH_BINARY)[1]
    original, sampled, depth, in_view, clipped = (
        stretch(image, grid) for image in (original, sampled, depth, in_view, clipped)
    )
    # A channel that ran into white tells little, nor does one so dark that black cuts off its noise.
    valid = np.where(clipped < 0.1, 0.02 + ramp(original, 0.01, 0.05), np.float32(1e-3))
    y, x = np.meshgrid(*((np.arange(n, dtype=np.float32) + 0.5) * 2 / n - 1 for n in depth.shape), indexing="ij")
    near = _nearness(depth)
    shapes = np.stack([x, y, near**2, near**3, near**5], axis=2)

    # The cast is fitted from the original to the sampled window and then inverted. Fitted the other way, on a flat
    # wall the best way to remove noise is to remove all contrast, the subject's too.
    faint = (original - np.median(original, axis=(0, 1))).clip(-FAINT, FAINT)
    plain, glowing = (
        _fit(_terms(original, shapes * own, faint), sampled - original, valid, depth, in_view > 0.999)
        for own in np.array([(1, 1, 0, 0, 0), (1, 1, 1, 1, 1)], np.float32)
    )
    added, unchanged, typical = glowing if glowing[2] < GLOWS * plain[2] else plain
    fits = related and typical <= UNRELATED
    added = added if fits else np.zeros_like(added)
    lit = original * (1 + shapes[..., 2:] @ added[GLOW])
    added[NO_CAST], shapes[..., 2:] = 0, 0
    weights = _inverse(added, lit[unchanged], shapes[unchanged]) if fits else added

    # What no formula explains is carried inwards from beyond the reach, where no shadow can be mistaken for it.
    error = (lit - sampled - _applied(_terms(sampled, shapes), weights)) * (clipped < 0.1)
    outside = ((unchanged | (not fits)) & farthest(depth)) / (1 + grey(error * error) / MAX_BLOTCH**2) ** 4
    blotches = carried_in(error, outside, GRID / 12)
    return Cast(
        curve=weights[[1, 2, 4]],
        gain=1 + weights[0] + shapes[..., :2] @ weights[5:7],
        offset=weights[3] + shapes[..., :2] @ weights[7:9],
        blotches=blotches.clip(-MAX_BLOTCH, MAX_BLOTCH),
        fits=fits,
    )


def _nearness(depth: np.ndarray) -> np.ndarray:
    """1 in the middle of a placement, and 0 at the window's farthest pixel."""
    _, stats = components(depth >= depth.max())
    middles = np.zeros(depth.shape, bool)
    middles[stats[1:, 1] + stats[1:, 3] // 2, stats[1:, 0] + stats[1:, 2] // 2] = True
    distance = distance_to(middles)
    return 1 - distance / max(float(distance.max()), 1)


def _terms(colours: np.ndarray, shapes: np.ndarray, faint: np.ndarray | float = 0) -> np.ndarray:
    """…×3×13, in the order of `PRIORS`."""
    log, ones = np.log(np.maximum(colours, 1e-4)), np.ones_like(colours)
    tones = [colours, colours * log, colours * log**2, ones, colours - colours.mean(axis=-1, keepdims=True)]
    places = shapes[..., None, :]
    lit = colours[..., None] * places
    gradients = lit[..., :2], ones[..., None] * places[..., :2]
    return np.concatenate([np.stack(tones, -1), *gradients, lit[..., 2:], (ones * faint)[..., None]], -1)


def _applied(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.einsum("...ct,tc->...c", terms, weights)


def _fit(
    terms: np.ndarray, difference: np.ndarray, valid: np.ndarray, depth: np.ndarray, usable: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Weights that explain `difference` where nothing was meant to change, those pixels, and their typical error."""
    # Start from the pixels that are farthest from the subject, then take in all that turn out unchanged.
    kept = far = usable & farthest(depth)
    weights = np.zeros((len(PRIORS), 3), np.float32)
    if far.sum() < 16:
        return weights, far, 1.0
    error = (difference - np.median(difference[far], axis=0)) * valid
    # Bright and busy pixels err more. Without this allowance, a scene that is mostly black would disown them.
    brightness = terms[..., 0].mean(axis=2)
    allowance = brightness + 4 * np.abs(brightness - blur(brightness, 1.0))
    for attempt, share in enumerate((0.1, 0.03, 0.01, 0.004, 0.002, 0.002)):
        size = np.abs(error).mean(axis=2)
        typical = float(np.median(size[far])) + 2e-4
        size *= typical / (typical + share * allowance)
        if attempt == 1:
            kept = far | (usable & (depth < 0.9))
        elif attempt >= 4:
            # A shadow's faint rim is too weak to stand out pixel by pixel, but it is smooth and beside stronger change.
            changed = usable & ((size > 5 * typical) | (np.abs(blur(error.mean(axis=2) * usable, 1.5)) > 2 * typical))
            kept = far | (usable & ~grow(changed, 3))
        trust = 1 / (1 + (size[kept] / (3 * typical)) ** 2) ** 2
        precision = valid[kept] * (trust * INDEPENDENT / trust.sum() / (typical + 5e-4) ** 2)[:, None]
        weights = _solve(terms[kept], difference[kept], precision)
        error = (difference - _applied(terms, weights)) * valid
    # Some cast would turn any plain scene into any other. One far beyond expectation is no cast at all.
    greys = _terms(np.repeat([[0.2], [0.5], [0.8]], 3, axis=1), np.zeros((3, 5)))
    if np.abs(_applied(greys, weights)).max() > MAX_CAST:
        typical = 1.0
    return weights, kept & (size < 6 * typical), typical


def _inverse(added: np.ndarray, colours: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """The weights that undo `added`: above all on the scene's own colours, and as well as may be on any other."""
    step = len(colours) // 600 + 1
    colours, shapes = colours[::step], shapes[::step]
    precision = np.repeat([1e7, 1e6], len(colours))[:, None] * np.ones(3)
    colours = np.concatenate([colours, np.random.default_rng(0).random(colours.shape, np.float32)])
    shapes = np.concatenate([shapes, shapes])
    cast = _applied(_terms(colours, shapes), added)
    return _solve(_terms(colours + cast, shapes), -cast, precision)


def _solve(terms: np.ndarray, target: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """The most probable weights, terms × channels, under `PRIORS`."""
    count = len(PRIORS)
    shared, own = (np.diag(sizes**2) for sizes in PRIORS.T)
    normal = np.linalg.inv(np.kron(np.ones((3, 3)), shared) + np.kron(np.eye(3), own))
    moments = []
    for channel in range(3):
        design = terms[:, channel].astype(np.float64)
        weighted = design.T * precision[:, channel]
        block = slice(channel * count, (channel + 1) * count)
        normal[block, block] += np.einsum("in,nj->ij", weighted, design)
        moments.append(weighted @ target[:, channel])
    return np.linalg.solve(normal, np.concatenate(moments)).reshape(3, count).T.astype(np.float32)
