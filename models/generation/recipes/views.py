"""Views as a model sees them: on white, with a margin."""

import numpy as np
import torch

from ...arrays import Size, size_of, size_with_area
from ...imaging.box import Box
from ...imaging.pasting.cutout_layer import scaled, stood_in
from ...imaging.pixels import cut
from ...imaging.window import STEP
from ...vision.subject import Subject, View

MARGIN = 1.1


def on_white(view: View, size: Size, margin: float = MARGIN) -> torch.Tensor:
    """1×h×w×3: the cut-out in the middle of a white picture, which is `margin` times as large as it needs to be."""
    fitted = stood_in(Box(0, 0, round(size[0] / margin), round(size[1] / margin)), size_of(view.matte)).size
    frame = Box((fitted[0] - size[0]) // 2, (fitted[1] - size[1]) // 2, *size)
    cutout = cut(scaled(view.image, view.matte, fitted), frame)
    return torch.from_numpy(np.clip(cutout[..., :3] + 1 - cutout[..., 3:], 0, 1))[None]


def size_for(view: View, pixels: float, multiple: int = STEP) -> Size:
    """A picture with about that many pixels, in the view's own shape, so that few are spent on white."""
    width, height = size_of(view.matte)
    return size_with_area(width / height, max(pixels, (4 * STEP) ** 2), multiple)


def photo_share(view: View) -> float:
    """How much of its photo the view's box covers; 0 if the photo is not known."""
    return min(view.box.area / (view.origin.size[0] * view.origin.size[1]), 1) if view.origin else 0


def views_to_show(subject: Subject, count: int, first: View | None = None) -> list[View]:
    """The most different ones. For a person, the last of them is the face close up."""
    if not subject.is_person:
        return subject.most_different(count, first)
    return [*subject.most_different(count - 1, first)[: count - 1], subject.face_view().head()]
