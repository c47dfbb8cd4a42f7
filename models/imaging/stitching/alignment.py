"""A sampled window brought back to the original's position, colours and sharpness."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Size, capped, resize, size_of
from ..box import Box
from ..pixels import grey, locate, stretch
from ..window import Window
from .colour_cast import Cast, find_cast
from .drift import UNIT, find_drift, in_view, undrift
from .focus import Focus, find_focus

WORK_SIDE = 640  # the pictures are compared at no more than this; the subject's own pixels keep their resolution


@dataclass(frozen=True, eq=False)
class Alignment:
    original: np.ndarray  # the window at the working size
    sampled: np.ndarray  # likewise, in place but with its cast
    full: np.ndarray  # the same at its own resolution, or the scene's if that is lower
    depth: np.ndarray  # the reach's, at the working size; below 1 where the subject is not expected
    seen: Box  # the part of the original that the drift left in view
    cast: Cast
    focus: Focus
    focus_width: int  # of the pictures that the focus was measured on

    @property
    def size(self) -> Size:
        return size_of(self.depth)

    def pair(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """The original and the sampled window in `box`, alike in everything but what the model meant to change."""
        original, sampled, part = self.original[box.slices], self.sampled[box.slices], locate(box, self.size, UNIT)
        original = self.focus.softened(original, self.size[0] / self.focus_width)
        return original, self.cast.removed_from(sampled, part) + self.cast.lost_highlights(original, sampled, part)

    def colours(self, box: Box) -> np.ndarray:
        """The corrected pixels of `full` in `box`."""
        size = size_of(self.full)
        colours = self.cast.removed_from(self.full[box.slices], locate(box, size, UNIT))
        # What an upscaler enlarged, it has also sharpened.
        return (self.focus.restored(colours) if size[0] == self.focus_width else colours).clip(0, 1)


def align(window: Window, position: int, generated: np.ndarray) -> Alignment:
    """Compare `generated` with the window's image at `position`."""
    crop = window.crops[position]
    common = min(crop.frame.size, window.size, size_of(generated))
    size = capped(common, WORK_SIDE)
    enlarged = crop.frame.width < window.size[0]
    sharp = resize(window.pixels(crop, crop.frame) if enlarged else window.image[position].numpy(), common)
    original, depth = resize(sharp, size), _with_room(crop.depth(crop.frame, size))

    # The drift comes off before the picture is reduced, since resampling loses least where pixels are many.
    generated = resize(generated, min(size_of(generated), (3 * crop.frame.width, 3 * crop.frame.height)))
    drift = find_drift(grey(original), resize(grey(generated), size), (depth < 1).astype(np.float32))
    full = resize(undrift(generated, drift), min(size_of(generated), crop.frame.size))
    sampled, seen = resize(full, size), in_view(drift, size)
    focus = find_focus(grey(sharp), resize(grey(full), common), stretch(depth, common) < 0.8)
    return Alignment(original, sampled, full, depth, seen, find_cast(original, sampled, depth, seen), focus, common[0])


def _with_room(depth: np.ndarray) -> np.ndarray:
    """Where the placement fills the frame, its rim is the likeliest to be unchanged, and serves to compare on."""
    if (depth < 0.8).mean() > 0.15:
        return depth
    y, x = (np.minimum(np.arange(n), np.arange(n)[::-1]) / n for n in depth.shape)
    return np.minimum(depth, 0.5 + 4 * np.minimum(x, y[:, None]), dtype=np.float32)
