"""A sampled window brought back to the original's position, colours and sharpness."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Size, capped, resize, size_of
from ..box import Box
from ..mark import left_over, painted_out
from ..pixels import grey, locate, stretch
from ..window import Window, WindowTask
from .colour_cast import Cast, find_cast
from .difference import farthest
from .drift import UNIT, find_drift, framings, in_view, layout_kept, undrift
from .focus import Focus, find_focus

WORK_SIDE = 640  # the pictures are compared at no more than this; the subject's own pixels keep their resolution
# Of the scene's edges. Real models keep 0.9 to 1; 0.7 if they draw it anew from sight; and 0.5 if they move things.
SAME_LAYOUT, RELATED_LAYOUT = 0.78, 0.58


@dataclass(frozen=True, eq=False)
class Alignment:
    original: np.ndarray  # the window at the working size
    sampled: np.ndarray  # likewise, in place but with its cast
    full: np.ndarray  # the same at its own resolution, or the scene's if that is lower
    depth: np.ndarray  # the reach's, at the working size; below 1 where the subject is not expected
    seen: Box  # the part of the original that is of the scene, and that the drift left in view
    cast: Cast
    focus: Focus
    focus_width: int  # of the pictures that the focus was measured on
    line: np.ndarray  # at the working size: where an outline that the model left was painted out
    is_redrawn: bool  # the scene came back as another picture

    @property
    def size(self) -> Size:
        return size_of(self.depth)

    def pair(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """The original and the sampled window in `box`, alike in everything but what the model meant to change."""
        original, sampled, part = self.original[box.slices], self.sampled[box.slices], locate(box, self.size, UNIT)
        original = self.focus.softened(original, self.size[0] / self.focus_width)
        corrected = self.cast.removed_from(sampled, part) + self.cast.blotches_over(part, box.size)
        return original, corrected + self.cast.lost_highlights(original, sampled, part)

    def colours(self, box: Box, is_ground: bool) -> np.ndarray:
        """The corrected pixels of `full` in `box`. Ground must meet the scene, so it loses local casts too."""
        size = size_of(self.full)
        part = locate(box, size, UNIT)
        colours = self.cast.removed_from(self.full[box.slices], part)
        # What an upscaler enlarged, it has also sharpened.
        colours = self.focus.restored(colours) if size[0] == self.focus_width else colours
        return (colours + self.cast.blotches_over(part, box.size) if is_ground else colours).clip(0, 1)


def align(window: Window, position: int, generated: np.ndarray) -> Alignment:
    """Compare `generated` with the window's image at `position`."""
    crop = window.crops[position]
    # The drift comes off before the picture is reduced, since resampling loses least where pixels are many.
    generated = resize(generated, capped(size_of(generated), 3 * max(crop.frame.size)))
    own = _in_aspect(size_of(generated), window.size)
    common = min(crop.frame.size, window.size, own)
    size = capped(common, WORK_SIDE)
    enlarged = crop.frame.width < window.size[0]
    sharp = resize(window.pixels(crop, crop.frame) if enlarged else window.image[position].numpy(), common)
    original, depth = resize(sharp, size), _with_room(crop.depth(crop.frame, size))

    starts = framings(size_of(generated), window.size)
    # Where the window overhangs the scene it shows a mirror image, in which a removed thing may well go too.
    shown = crop.frame.clipped(window.scene_size) if window.task == "removal" else crop.frame
    real = shown.within(crop.frame).rescaled(crop.frame.size, size).clipped(size)
    plain, free, small = grey(original), np.zeros_like(depth), resize(grey(generated), size)
    free[real.slices] = depth[real.slices] < 1
    layout, drift = max(
        (_registered(plain, small, free, farthest(depth), start, window.task) for start in starts),
        key=lambda one: round(one[0], 2),
    )
    full = resize(undrift(generated, drift, own), min(own, crop.frame.size))
    line = np.zeros(depth.shape, bool)
    if crop.mark is not None and (left := left_over(crop.mark, sharp, full)).any():
        full, line = painted_out(full, left), stretch(left.astype(np.float32), size) > 0
    sampled, seen = resize(full, size), in_view(drift, size) & real
    focus = find_focus(grey(sharp), resize(grey(full), common), stretch(depth, common), window.size[0] / common[0])
    cast = find_cast(original, sampled, depth, seen, layout >= RELATED_LAYOUT)
    is_redrawn = window.task == "insertion" and (not cast.fits or layout < SAME_LAYOUT)
    return Alignment(original, sampled, full, depth, seen, cast, focus, common[0], line, is_redrawn)


def _in_aspect(size: Size, window: Size) -> Size:
    """The size of the whole window, at the resolution of a sampled one that may show only a part of it."""
    scale = max(size[0] / window[0], size[1] / window[1])
    return round(window[0] * scale), round(window[1] * scale)


def _registered(
    original: np.ndarray, sampled: np.ndarray, free: np.ndarray, far: np.ndarray, start: np.ndarray, task: WindowTask
) -> tuple[float, np.ndarray]:
    """How well the layouts agree `far` from the subject, and the drift, from one of the `framings`. Both are grey."""
    size, shown = size_of(original), np.zeros_like(free)
    shown[in_view(start, size).slices] = 1
    drift = start @ find_drift(original, undrift(sampled, start, size), free * shown)
    aligned = undrift(sampled, drift, size)
    # An insertion adds the edges of a shadow, and a removal takes them away.
    plainer, busier = (aligned, original) if task == "removal" else (original, aligned)
    return layout_kept(plainer, busier, free * shown * far), drift


def _with_room(depth: np.ndarray) -> np.ndarray:
    """Where the placement fills the frame, its rim is the likeliest to be unchanged, and serves to compare on."""
    if (depth < 0.8).mean() > 0.15:
        return depth
    y, x = (np.minimum(np.arange(n), np.arange(n)[::-1]) / n for n in depth.shape)
    return np.minimum(depth, 0.5 + 4 * np.minimum(x, y[:, None]), dtype=np.float32)
