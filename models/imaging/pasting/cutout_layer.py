"""A cut-out turned, and scaled to stand in a box."""

from math import cos, radians, sin

import numpy as np

from ...arrays import Size, capped, resize, size_of
from ...opencv import cv2
from ..box import Box
from ..pixels import blur, cut, spread, stretch, warp

CRISPNESS = 0.5
SAME_ASPECT = 0.005  # a box that the editor drew around the cut-out differs by less, from rounding, and is filled
TURNING = 2  # a cut-out is turned at this many times its final size, where it has the pixels, and so stays crisp


def stood_in(box: Box, size: Size) -> Box:
    """The largest box with the aspect of `size` that fits in `box`, centred on its floor."""
    if abs(box.width * size[1] / (box.height * size[0]) - 1) < SAME_ASPECT:
        return box
    scale = min(box.width / size[0], box.height / size[1])
    width, height = max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
    return Box(box.x + (box.width - width) // 2, box.bottom - height, width, height)


def scaled(colour: np.ndarray, matte: np.ndarray, size: Size) -> np.ndarray:
    """Premultiplied colour and matte at `size`. Scaled apart, they would let the backdrop back into the edge."""
    return resized(premultiplied(colour, matte), size)


def premultiplied(colour: np.ndarray, matte: np.ndarray) -> np.ndarray:
    return np.dstack([colour * spread(matte), matte])


def resized(cutout: np.ndarray, size: Size) -> np.ndarray:
    small = resize(cutout, size)
    if 2 * size[0] > cutout.shape[1]:
        return small
    # Averaging down leaves a picture softer than the camera's own pixels around it.
    crisp = cv2.addWeighted(small, 1 + CRISPNESS, blur(small, 0.8), -CRISPNESS, 0).clip(0, 1)
    return np.minimum(crisp, crisp[..., 3:])


def posed(cutout: np.ndarray, turn: float, mirror: bool, side: int) -> np.ndarray:
    """A premultiplied cut-out mirrored, turned clockwise and cropped, for a picture with no side over `side`."""
    cutout = cv2.flip(cutout, 1) if mirror else cutout
    if turn % 90 == 0:
        return np.ascontiguousarray(np.rot90(cutout, -round(turn / 90)))
    cutout = stretch(cutout, capped(size_of(cutout), 2 * TURNING * side))
    cutout = cut(cutout, Box(0, 0, *size_of(cutout)).grown(3))
    back = np.array([[cos(radians(turn)), sin(radians(turn))], [-sin(radians(turn)), cos(radians(turn))]])
    size = np.ceil(np.abs(back) @ size_of(cutout)).astype(int)
    shift = (np.array(size_of(cutout)) - 1) / 2 - back @ (size - 1) / 2
    turned = warp(cutout, np.c_[back, shift], tuple(size.tolist()), cubic=True).clip(0, 1)
    return np.ascontiguousarray(turned[Box.around(turned[..., 3] > turned[..., 3].max() / 50).slices])
