"""An object's colours as a histogram that a change of exposure leaves alone."""

import numpy as np

HUES, SATURATIONS, GREYS = 18, 5, 4  # bins
HUE_SPREAD = 0.6  # in bins
GREY_BELOW, COLOURED_FROM, VIVID = 0.06, 0.3, 0.7  # saturations


def colour_histogram(pixels: np.ndarray, weights: np.ndarray, grey_weight: float) -> np.ndarray:
    """A unit vector from N×3 colours in 0..1. The cosine of two is their Bhattacharyya coefficient."""
    weights, value, (red, green, blue) = weights / weights.sum(), pixels.max(1), pixels.T
    across, along = (green - blue) * np.sqrt(0.75), red - (green + blue) / 2
    bright = (weights @ value**4) ** 0.25 + 0.04
    saturation = np.hypot(across, along) / (value + 0.3 * bright)  # damped in the shadows, where it is noise
    coloured = ((saturation - GREY_BELOW) / (COLOURED_FROM - GREY_BELOW)).clip(0, 1)

    offsets = (np.arctan2(across, along)[:, None] * HUES / (2 * np.pi) - np.arange(HUES) + HUES / 2) % HUES - HUES / 2
    hues = np.exp(-0.5 * (offsets / HUE_SPREAD) ** 2)
    levels = _binned((saturation - 0.1) / (VIVID - 0.1), SATURATIONS) * (weights * coloured / hues.sum(1))[:, None]
    greys = (weights * (1 - coloured)) @ _binned(value / (1.2 * bright), GREYS)
    counts = np.concatenate([(levels.T @ hues).ravel(), grey_weight * greys])
    return np.sqrt(counts / counts.sum()).astype(np.float32)


def _binned(values: np.ndarray, bins: int) -> np.ndarray:
    """Each value in 0..1, shared between its two nearest bins."""
    return (1 - np.abs(values.clip(0, 1)[:, None] * (bins - 1) - np.arange(bins))).clip(0)
