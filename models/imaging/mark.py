"""The line that shows a model where the subject goes, and finding what the model left of it."""

from dataclasses import replace

import numpy as np
import torch

from ..arrays import Size, resize, size_of, to_bytes, to_float
from ..opencv import cv2
from .pixels import components, grow, shrink, stretch
from .window import Window

RED = (1.0, 0.0, 0.0)
RIDGE = 0.15  # how much redder than its two sides a line that is still there is; drawn, it has 0.5 to 1
STRETCH = 8  # in its widths: a shorter piece is a red detail of the subject that crosses it


def marked(window: Window) -> tuple[Window, torch.Tensor]:
    """The window that knows its line, and its image with the line just inside the placement's edge."""
    image, width, crops = window.image.numpy().copy(), _width(window.size), []
    for crop, one, placement in zip(window.crops, image, window.mask.numpy() > 0.5, strict=True):
        line = placement & ~shrink(np.pad(placement, 1), width)[1:-1, 1:-1]
        one[line] = RED
        crops.append(replace(crop, mark=line))
    return replace(window, crops=tuple(crops)), torch.from_numpy(image)


def left_over(line: np.ndarray, original: np.ndarray, sampled: np.ndarray) -> np.ndarray:
    """Where the `line`, which is in window pixels, is still in `sampled`. A thing that is red all over is no line."""
    size = size_of(sampled)
    width = max(_width(size_of(line)) * size[0] / line.shape[1], 1)
    across = np.ones((2 * round(width) + 3,) * 2, np.uint8)
    before, after = (
        cv2.morphologyEx(cv2.transform(one, np.array([[1, -0.5, -0.5]])), cv2.MORPH_TOPHAT, across)
        for one in (resize(original, size), sampled)
    )
    cover = stretch(line.astype(np.float32), size)
    labels, stats = components(grow(cover > 0, width / 2) & (after - before > RIDGE * cover.max()))
    is_long = stats[:, 2:4].max(axis=1) >= STRETCH * width
    is_long[0] = False
    return grow(is_long[labels], width / 2 + 1)


def painted_out(image: np.ndarray, line: np.ndarray) -> np.ndarray:
    """The picture with the colours from both sides drawn over the line."""
    return np.where(
        line[..., None], to_float(cv2.inpaint(to_bytes(image), line.view(np.uint8), 2, cv2.INPAINT_NS)), image
    )


def _width(window: Size) -> int:
    return max(2, round(max(window) / 256))
