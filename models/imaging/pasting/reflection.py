"""The subject's mirror image in the floor, which fades and blurs with height."""

import numpy as np

from ...arrays import capped, size_of
from ...opencv import cv2
from ..box import Box
from ..layer import Layer
from ..pixels import blur, cut, locate, ramp, stretch
from .solid import Solid

SIDE = 768  # no floor mirrors more finely
OPACITY = 0.8  # at the feet, at full strength
DIMMED = 0.8  # a floor gives back less light than the subject, and it hides what the floor mirrored before
ROUGHNESS = 0.02  # the blur at half the subject's height, in that height


def reflection_layer(cutout: np.ndarray, solid: Solid, place: Box, strength: float) -> Layer:
    """`cutout` is premultiplied. Each foot is mirrored about its own line on the floor, so that none floats."""
    size = width, height = capped(size_of(cutout), SIDE)
    frame = Box.between(-3 * ROUGHNESS * height - 2, 0, width + 3 * ROUGHNESS * height + 2, 2 * height + 2)
    x, y = np.meshgrid(*(np.arange(*ends, dtype=np.float32) for ends in ((frame.x, frame.right), (0, frame.bottom))))
    zoom = height / len(solid.shape)

    def along(sigma: float) -> np.ndarray:
        line = blur(solid.front[None], sigma)[0] * zoom
        return np.interp((x[0] + 0.5) * len(line) / width - 0.5, np.arange(len(line)), line).astype(np.float32)

    # Away from the feet, the steps between near and far ones would tear the body.
    near, far = along(0.7), along(0.06 * len(solid.front))
    line = near + (far - near) * ramp(y - near, 0, 0.25 * height)
    depth = (y + 0.5 - line) / height
    # It starts a little under the feet, since their soft edge would leave a bright seam.
    mirrored = cv2.remap(stretch(cutout, size), x, 2 * line - y - 2 - 0.3 * zoom, cv2.INTER_LINEAR)
    mirrored *= ramp(depth, -0.03, -0.01)[..., None]
    sharp, soft = blur(mirrored, 0.1 * ROUGHNESS * height + 0.3), blur(mirrored, ROUGHNESS * height + 0.3)
    mirrored = sharp + (soft - sharp) * np.clip(depth / 0.5, 0, 1)[..., None]
    fade = (1 - np.clip(depth / (0.6 + 0.4 * strength), 0, 1)) ** 1.5
    pixels = (mirrored * (DIMMED, DIMMED, DIMMED, 1) * (OPACITY * strength * fade)[..., None]).astype(np.float32)
    return Layer(cut(pixels, Box(0, 0, *frame.size).grown(2)), locate(frame.grown(2), size, place))
