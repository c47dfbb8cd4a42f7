"""The real paste, on the scene as a screen shows it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from ..arrays import Size, size_of, to_bytes, to_float
from ..generation.recipes.paste import first_view, paste
from ..imaging.box import Box
from ..imaging.placement import Placement, Point
from ..imaging.window import Window, crop_window
from ..vision.subject import Subject, View
from .shown_pictures import ShownScene


def chosen_view(scene: ShownScene, views: Sequence[View], placement: Placement) -> int:
    """The number of the view that a run would take."""
    window = _window(scene, placement)
    # A view is chosen for having enough pixels, so it must lose as many as the scene did.
    subject = Subject(tuple(replace(one, box=one.box.rescaled(scene.size, window.scene_size)) for one in views))
    return subject.views.index(first_view(window, subject)) + 1


def pasted_preview(
    scene: ShownScene, view: View, placement: Placement, in_front: np.ndarray | None
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The picture as bytes, and the notes that a run would give."""
    result = paste(_window(scene, placement, in_front), Subject((view,)))
    return to_bytes(result.image[0].numpy()), result.notes


def _window(scene: ShownScene, placement: Placement, in_front: np.ndarray | None = None) -> Window:
    placement.check(scene.size)  # while the numbers in its messages are still the artist's
    pixels = to_float(scene.pixels())
    protect = None if in_front is None else torch.from_numpy(in_front)
    return crop_window(
        torch.from_numpy(pixels), None, protect, placement=_rescaled(placement, scene.size, size_of(pixels))
    )


def _rescaled(placement: Placement, old: Size, new: Size) -> Placement:
    def point(at: Point) -> Point:
        return at[0] * new[0] / old[0], at[1] * new[1] / old[1]

    assert placement.box
    box, shadow_to, white = placement.box, placement.shadow_to, placement.white
    left, top, right, bottom = map(round, (*point((box.x, box.y)), *point((box.right, box.bottom))))
    box = Box(left, top, max(right - left, 1), max(bottom - top, 1))
    return replace(placement, box=box, shadow_to=shadow_to and point(shadow_to), white=white and point(white))
