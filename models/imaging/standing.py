"""A cut-out stood in a box, with the shadow that ties it to the ground."""

import numpy as np

from .box import Box, Size
from .layer import Layer
from .opencv import cv2
from .pixels import blur, capped, cut, locate, ramp, resize, size_of, spread, stretch, warp

CRISPNESS = 0.5
SHADOW_SIDE = 320  # the shadow is soft, and is drawn at no more than this


def stood_in(box: Box, size: Size) -> Box:
    """The largest box with the aspect of `size` that fits in `box`, centred on its floor."""
    scale = min(box.width / size[0], box.height / size[1])
    width, height = max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
    return Box(box.x + (box.width - width) // 2, box.bottom - height, width, height)


def scaled(colour: np.ndarray, matte: np.ndarray, size: Size) -> np.ndarray:
    """Premultiplied colour and matte at `size`. Scaled apart, they would let the backdrop back into the edge."""
    cutout = resize(np.dstack([colour * spread(matte), matte]), size)
    if 2 * size[0] > matte.shape[1]:
        return cutout
    # Averaging down leaves a picture softer than the camera's own pixels around it.
    crisp = cv2.addWeighted(cutout, 1 + CRISPNESS, blur(cutout, 0.8), -CRISPNESS, 0).clip(0, 1)
    return np.minimum(crisp, crisp[..., 3:])


def subject_layer(cutout: np.ndarray, place: Box) -> Layer:
    margin = Box(0, 0, *size_of(cutout)).grown(3)
    return Layer(cut(cutout, margin), locate(margin, size_of(cutout), place))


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
