"""A scene's light, as far as one photo tells it, and a cut-out's colours under that light.

The weights of the guesses are fitted to the tuning half of benchmarks/light_match.py, and to white things in photos.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Size, size_of
from ...errors import InputError
from ...opencv import cv2
from ..box import Box
from ..pixels import PAPER, blur, grey, ramp, spread, visible
from ..placement import Placement, Point

SAMPLES = 192  # a side of the picture that statistics are taken from
GAMMA = 2.2  # gains act on levels, and a gain on the light is this root of one
YELLOW = 0.16  # warm light is greener than the mean of its red and blue by this share of their difference
WARM = 0.4 * np.array([0.5, YELLOW, -0.5])  # the logarithms of the gains at a warmth of 1
FLARE = 0.02  # added to levels, so that the colour of black counts for nothing
TINT_SIDE = 96
HAZE = 0.7  # the share of the scene's blackest that is taken for haze or fading
LEVELS = 0.35, 1.0  # a guess goes no lower, since a subject that cannot be seen is of no use
DARKEST_WHITE = 0.05


@dataclass(frozen=True, eq=False)
class Light:
    white: np.ndarray  # RGB: the levels that a white thing has here
    black: np.ndarray  # RGB
    monochrome: bool
    floor: np.ndarray  # RGB: how far each channel of the floor lies below its highest, from 0 to 1
    varied: float  # 0 on a plain backdrop, and 1 in a picture of many things

    def on(self, cutout: np.ndarray, highlight: float, placement: Placement) -> np.ndarray:
        """A premultiplied cut-out from a photo whose white was `highlight`, as it would look here."""
        strength, matte = placement.match_light, spread(np.ascontiguousarray(cutout[..., 3]))
        gain, black = self.white / (PAPER * max(highlight, 0.4) ** 0.7), self.black * strength
        if placement.lock_colour:
            gain, black = np.full(3, _brightness(gain)), np.full(3, black.min())
        warmth = np.exp(placement.warmth * WARM)
        gain = gain**strength * warmth / _brightness(warmth) * 2 ** (placement.exposure / GAMMA)
        colour = cv2.transform(cutout[..., :3] / np.maximum(matte, 1e-4), np.diag(gain))
        colour = _shouldered(colour, float(gain.max()), placement.lock_colour)
        if self.monochrome and not placement.lock_colour:
            colour += strength * (spread(grey(colour)) - colour)
        colour += black.astype(np.float32) * (1 - colour) ** 4
        return np.dstack([colour.clip(0, 1) * matte, matte[..., 0]])


def brightest(image: np.ndarray) -> np.ndarray:
    """Each pixel's highest channel."""
    return np.maximum(np.maximum(image[..., 0], image[..., 1]), image[..., 2])


def highlight_of(image: np.ndarray) -> float:
    return float(np.quantile(brightest(image), 0.98))


def sampled(image: np.ndarray, side: int = SAMPLES) -> np.ndarray:
    """Evenly spread pixels, without reading the rest."""
    step = max(size_of(image)) // side + 1
    return visible(image[::step, ::step])


def read_light(scene: np.ndarray, place: Box, white: Point | None = None) -> Light:
    """The light that falls on `place`."""
    whole = sampled(scene).clip(0, 1)
    brightness = grey(whole)
    # Seamless paper tells nothing of the light or of haze, and being grey does not make a black-and-white photo.
    varied = _variety(brightness)
    if white:
        here = _white_at(scene, white)
    else:
        likely = _likely_level(scene, whole, place) * np.exp(_likely_tint(whole, place, size_of(scene)))
        here = PAPER * (likely / PAPER) ** varied
    black = np.quantile(whole, 0.005, axis=(0, 1)).astype(np.float32)
    return Light(
        white=here,
        black=HAZE * black * varied * (black.max() < 0.2),
        monochrome=bool(varied > 0.5 and brightness.std() > 0.1 and np.ptp(whole, axis=2).max() < 0.02),
        floor=_floor(scene, place),
        varied=varied,
    )


def _floor(scene: np.ndarray, place: Box) -> np.ndarray:
    seen = place.clipped(size_of(scene))
    feet = Box(seen.x, seen.bottom - 1, seen.width, 1).grown(0.05 * seen.height).clipped(size_of(scene))
    colour = np.median(sampled(scene[feet.slices], 32), axis=(0, 1)).clip(0) + FLARE
    return 1 - colour / colour.max()


def _variety(brightness: np.ndarray) -> float:
    """0 for a plain backdrop, however it is shaded, and 1 for a picture of many things."""
    detail = np.abs(blur(brightness, 0.8) - blur(brightness, 4)) / (blur(brightness, 4) + 0.05)
    return float(ramp(np.quantile(detail, 0.8), 0.014, 0.035))


def _white_at(scene: np.ndarray, point: Point) -> np.ndarray:
    spot = Box(int(point[0]), int(point[1]), 1, 1).grown(max(max(size_of(scene)) / 500, 2)).clipped(size_of(scene))
    white = np.median(visible(scene[spot.slices]), axis=(0, 1)).clip(0.01, 1)
    if white.max() < DARKEST_WHITE:
        raise InputError(f"The scene is black at the white point {point[0]:g},{point[1]:g}. Pick something white.")
    return white


def _likely_level(scene: np.ndarray, whole: np.ndarray, place: Box) -> float:
    """How bright white is at the place. A dark floor is no proof of dim light, so it has a small share."""
    near, close = (
        sampled(scene[place.grown(share * max(place.size)).clipped(size_of(scene)).slices], SAMPLES // 2)
        for share in (1.2, 0.3)
    )
    signs = (whole, 0.5, 0.17), (near, 0.98, 0.17), (close, 0.95, 0.27), (close, 0.5, 0.12)
    levels = [(np.quantile(brightest(part).clip(0, 1), rank) + FLARE) ** share for part, rank, share in signs]
    # A bright floor does prove bright light.
    return float(np.clip(max(0.97 * np.prod(levels), np.quantile(brightest(close), 0.6)), *LEVELS))


def _likely_tint(whole: np.ndarray, place: Box, scene: Size) -> np.ndarray:
    """The logarithms of the light's colour, read on what is bright, near, and of a colour that light can have."""
    # Averaging would mix thin white lines, such as grout, with the paint beside them.
    pixels = cv2.resize(whole, (TINT_SIDE, TINT_SIDE), interpolation=cv2.INTER_NEAREST)
    red, green, blue = cv2.split(np.log(pixels + FLARE))
    warm = red - blue
    stray = green - (red + blue) / 2 - YELLOW * warm.clip(0)
    x, y = np.meshgrid(*((np.arange(TINT_SIDE) + 0.5) * side / TINT_SIDE for side in scene))
    far = ((x - place.x - place.width / 2) ** 2 + (y - place.y - place.height / 2) ** 2) / max(place.size) ** 2
    level = brightest(pixels)
    # Of two surfaces, the paler is the likelier to be white. Lamps and sky that ran into white show nothing.
    odds = 3.5 * np.log(level + FLARE) - 0.8 * np.log1p(far) - 3 * (level > 0.98)
    odds -= 13 * np.abs(stray) + np.where(warm > 0, 2.3, -4) * warm
    weight = np.exp(odds - odds.max())
    warmth, strayness = (float(np.average(one, weights=weight)) for one in (warm, stray))
    # A set in one colour is paint, unless that is the colour of a bulb. Nor is any light as blue or green as paint.
    colours = float(ramp(np.hypot(warm.std(), stray.std()), 0.04, 0.1))
    leeway = 0.04 + 0.12 * warmth
    is_bulb = warmth > 0 and abs(strayness) < leeway
    likely = np.exp(-((min(warmth, 0) / 0.55) ** 4) - (strayness / 0.075) ** 2)
    if warmth > 0 and strayness > 0:  # a fluorescent tube is yellower than a bulb, though not as green as a lawn
        likely = max(likely, np.interp(strayness / leeway, (1.5, 2.5), (1, 0)))
    trust = 1 if is_bulb else colours * likely
    tint = trust * np.array([warmth / 2, YELLOW * max(warmth, 0) + strayness, -warmth / 2])
    return tint - tint.max()


def _brightness(colour: np.ndarray) -> float:
    return float(grey(colour.astype(np.float32)[None, None])[0, 0])


def _shouldered(colour: np.ndarray, peak: float, keep_hue: bool) -> np.ndarray:
    """Levels up to `peak` brought under 1, as film does it, so that what was brightened keeps its highlights."""
    if peak <= 1:
        return colour
    knee = max(2 - peak, 0.8)
    level = spread(brightest(colour)) if keep_hue else colour
    over = np.maximum(level - knee, 0) / (1 - knee)
    bent = over / (1 + over * (1 - (1 - knee) / (peak - knee)))
    return colour * (1 - (over - bent) * (1 - knee) / np.maximum(level, knee))
