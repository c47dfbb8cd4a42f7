"""The shadow that ties a cut-out to the ground."""

import numpy as np

from ...arrays import capped
from ..box import Box
from ..layer import Layer
from ..pixels import blur, cut, locate, ramp, spread, stretch, warp

SHADOW_SIDE = 320  # the shadow is soft, and is drawn at no more than this


def shadow_layer(matte: np.ndarray, place: Box, side: float, strength: float) -> Layer:
    """A dark line where the subject meets the ground, and a soft pool that falls away from the brighter `side`."""
    size = width, height = capped(place.size, SHADOW_SIDE)
    unit = np.sqrt(width * height)
    frame = Box(0, 0, width, height).grown(0.4 * unit + 4)
    shape = cut(stretch(matte, size), frame)
    centre, ground = width / 2 - frame.x, height - frame.y
    rows = np.arange(frame.height, dtype=np.float32)[:, None]

    def moved(squash: float, lift: float, shift: float, widen: float = 1) -> np.ndarray:
        """The shape flattened onto the ground."""
        matrix = np.array(
            [[widen, 0, centre * (1 - widen) + shift], [0, squash, ground * (1 - squash) - lift], [0, 0, 1]]
        )
        return warp(shape, np.linalg.inv(matrix), frame.size)

    # Seen from a little above, a thing touches the ground along the lowest stretch of its outline.
    footing = ramp(rows, ground - 0.3 * min(width, height), ground - 0.04 * min(width, height))
    contact = blur(moved(1, -0.012 * unit, 0) * footing, 0.008 * unit + 0.4)
    close = blur(moved(1, -0.02 * unit, -0.02 * side * unit, 1.04) * footing, 0.03 * unit + 0.4)
    depth = 0.3 * min(width, height) / height
    pool = blur(moved(depth, -0.04 * unit, -0.12 * side * unit, 1.18), 0.06 * unit + 0.4)
    gain = ((1 - 0.7 * contact) * (1 - 0.5 * close) * (1 - 0.45 * pool)) ** strength
    return Layer(spread(np.where(gain > 0.999, 1, gain).astype(np.float32)), locate(frame, size, place))
