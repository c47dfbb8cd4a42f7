"""A pasted subject put back over what a model made of it: its own detail, under the model's light."""

from math import sqrt

import numpy as np

from ...arrays import capped, size_of
from ..box import Box
from ..layer import Layer
from ..pixels import blur, blur_where, ramp, reframe, spread, stretch
from .alignment import Alignment
from .drift import UNIT

LIGHT = 0.06  # in sizes of the subject: what the model changed more finely than this is detail, and is not taken
EDGE = 2  # pixels of the window at the subject's edge, where the model's blend stays
MAX_GAIN = 2.0


def relit(cutout: Layer, frame: Box, aligned: Alignment) -> Layer:
    size = size_of(cutout.pixels)
    small = stretch(cutout.pixels, capped(size, 128))
    sampled = blur(aligned.cast.removed_from(aligned.sampled, UNIT), 1.0)
    sampled = reframe(sampled, frame, cutout.rect, size_of(small))
    solid, sigma = ramp(blur(small[..., 3], 1.0), 0.9, 1), LIGHT * sqrt(small[..., 3].size)
    now, was = (blur_where(np.ascontiguousarray(image[..., :3]), solid, sigma) + 0.02 for image in (sampled, small))
    gain = stretch((now / was).clip(1 / MAX_GAIN, MAX_GAIN), size)

    matte = np.ascontiguousarray(cutout.pixels[..., 3])
    inside = ramp(blur(matte, max(EDGE * frame.width / aligned.focus_width / 2, 0.5)), 0.6, 0.95)
    colour = np.minimum(cutout.pixels[..., :3] * gain, spread(matte)) * spread(inside)
    return Layer(np.dstack([colour, matte * inside]), cutout.rect)
