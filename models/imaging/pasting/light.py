"""A scene's light, as far as one photo tells it, and a cut-out's colours under that light."""

from dataclasses import dataclass

import numpy as np

from ...arrays import size_of
from ..box import Box
from ..pixels import grey, mix, spread

SAMPLES = 192  # a side of the picture that statistics are taken from
# A scene's colours are part light and part paint, and the subject must stay itself: only shares of them are applied.
WARMTH, GREEN, EXPOSURE, HAZE = 0.6, 0.4, 0.75, 0.7


@dataclass(frozen=True, eq=False)
class Light:
    tint: np.ndarray  # RGB gains that leave brightness as it is
    highlight: float  # how bright white is here
    black: np.ndarray  # RGB
    side: float  # from −1, brighter to the left, to 1
    monochrome: bool

    def on(self, colour: np.ndarray, highlight: float, strength: float) -> np.ndarray:
        """A cut-out from a photo whose white was `highlight`, as it would look here."""
        exposure = np.clip((self.highlight / max(highlight, 0.3)) ** EXPOSURE, 0.4, 1.5)
        height, width = colour.shape[:2]
        across, down = np.linspace(-1, 1, width), np.linspace(0, 1, height)[:, None]
        shading = (1 + 0.1 * self.side * across) * (1 - 0.14 * down**4)  # less light gets in near the ground
        lit = colour * spread((shading * exposure).astype(np.float32)) * self.tint
        lit = (lit * (1 - self.black) + self.black).clip(0, 1)
        return mix(colour, spread(grey(lit)) if self.monochrome else lit, np.full(shading.shape, strength, np.float32))


def highlight_of(image: np.ndarray) -> float:
    return float(np.quantile(image.max(axis=2), 0.98))


def sampled(image: np.ndarray, side: int = SAMPLES) -> np.ndarray:
    """Evenly spread pixels, without reading the rest."""
    step = max(size_of(image)) // side + 1
    return np.ascontiguousarray(image[::step, ::step, :3])


def read_light(scene: np.ndarray, box: Box) -> Light:
    """The light that falls on `box`."""
    whole = sampled(scene).clip(0, 1)
    near, close = (
        sampled(scene[box.grown(share * max(box.size)).clipped(size_of(scene)).slices]).clip(0, 1)
        for share in (1.2, 0.3)
    )
    pixels = np.concatenate([whole.reshape(-1, 3), near.reshape(-1, 3)]) + np.float32(0.02)

    # Bright, pale surfaces show the light's colour. Lamps and sky that ran into white show nothing.
    brightest = pixels.max(axis=1)
    saturation = 1 - pixels.min(axis=1) / brightest
    weight = brightest**3 * np.exp(-((saturation / 0.45) ** 4)) * (brightest < 1)
    red, green, blue = weight @ np.log(pixels) / (weight.sum() + 0.002 * len(weight))
    warmth, greenness = WARMTH * (red - blue) / 2, GREEN * (green - (red + blue) / 2)
    tint = np.exp(np.array([warmth, greenness, -warmth], np.float32).clip(-0.25, 0.25))

    brightness = grey(near)
    left, right = (float(half.mean()) for half in np.array_split(np.repeat(brightness, 2, axis=1), 2, axis=1))
    # A plain backdrop has no blacks to read haze from, and being grey does not make it a black-and-white photo.
    contrast = float(grey(whole).std())
    varied = contrast > np.clip(0.25 * whole.mean(), 0.01, 0.1)
    black = np.quantile(whole, 0.005, axis=(0, 1)).astype(np.float32)
    return Light(
        tint=tint / float(grey(tint[None, None])[0, 0]) / max(1, float(tint.max())) ** 0.5,
        # A dark floor is no proof of dim light, so the place itself has only a share beside the whole scene.
        highlight=0.4 * highlight_of(whole) + 0.3 * highlight_of(near) + 0.3 * highlight_of(close) if varied else 0.9,
        black=HAZE * black * (varied and black.max() < 0.2),
        side=float(np.clip(4 * (right - left) / (right + left + 0.05), -1, 1)),
        monochrome=bool(contrast > 0.1 and np.ptp(whole, axis=2).max() < 0.02),
    )
