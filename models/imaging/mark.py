"""The line that shows a model where the subject goes, and finding what the model left of it."""

from dataclasses import replace

import numpy as np
import torch

from .pixels import grow, shrink
from .window import Window

RED = (1.0, 0.0, 0.0)
LEFT_OVER = 0.3  # with less of the line red than this, it is the subject that is red


def marked(window: Window) -> tuple[Window, torch.Tensor]:
    """The window that knows its line, and its image with the line just inside the placement's edge."""
    image, width, crops = window.image.numpy().copy(), max(2, round(max(window.size) / 256)), []
    for crop, one, placement in zip(window.crops, image, window.mask.numpy() > 0.5, strict=True):
        line = placement & ~shrink(np.pad(placement, 1), width)[1:-1, 1:-1]
        one[line] = RED
        crops.append(replace(crop, mark=line))
    return replace(window, crops=tuple(crops)), torch.from_numpy(image)


def left_over(line: np.ndarray, original: np.ndarray, sampled: np.ndarray) -> np.ndarray:
    """Where the line is still in `sampled`. `line` is its cover of each pixel, which may be partial."""
    redder = (sampled - original) @ np.array([1, -0.5, -0.5], np.float32)
    core = line > 0.5 * line.max()
    red = core & (redder > 0.3 * line.max())
    if red.sum() <= LEFT_OVER * core.sum():
        return np.zeros_like(core)
    return grow(red, 3)
