"""A cut-out stood in a box, with the shadow that ties it to the ground."""

import numpy as np

from ...arrays import Size, resize, size_of
from ...opencv import cv2
from ..box import Box
from ..layer import Layer
from ..pixels import blur, cut, locate, spread

CRISPNESS = 0.5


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
