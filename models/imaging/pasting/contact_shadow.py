"""The shadow that light from all around leaves: dark under each foot, and a soft pool under and beside the body."""

import numpy as np

from ...arrays import size_of
from ...opencv import cv2
from ..box import Box
from ..layer import Layer
from ..pixels import blur, cut, locate, ramp, spread, stretch
from .solid import Solid

HEIGHTS = 0.0, 0.02, 0.05, 0.11, 0.24, 0.5, 1.0  # the solid is cut into slices between these, in its own height
ROOM = 0.5  # around the subject, in its size: the default reach
PLAN_ZOOM = 0.5  # the pool is soft, and is drawn at this share of the silhouette's resolution
POOL, CONTACT = 0.62, 0.6  # the share of the picture's level that each takes at most


def contact_shadow(solid: Solid, place: Box, strength: float, ambient: float = 1) -> Layer:
    """`ambient` is the share of the light that comes from all around."""
    size = size_of(solid.shape)
    unit = float(np.sqrt(size[0] * size[1]))
    frame = Box(0, 0, *size).grown(ROOM * unit + 4)
    gain = (1 - POOL * ambient * _pool(solid, frame, unit)) * (1 - CONTACT * _contact(solid, frame, unit))
    return Layer(spread(np.where(gain > 0.998, 1, gain**strength).astype(np.float32)), locate(frame, size, place))


def _pool(solid: Solid, frame: Box, unit: float) -> np.ndarray:
    """The share of the sky that the solid hides from the floor. A slice hides it about as far around as it is high."""
    size = round(frame.width * PLAN_ZOOM), round(frame.height * PLAN_ZOOM / solid.tilt)
    column, floor, height, radius = solid.discs.T
    centres = np.rint((np.stack([column, floor], axis=1) - (frame.x, frame.y)) * size / frame.size - 0.5).astype(int)
    edges = np.multiply(HEIGHTS, max(height.max(), 1))
    slices = np.zeros((len(edges) - 1, size[1], size[0]), np.uint8)
    numbers = np.searchsorted(edges[1:-1], height)
    for number, x, y, width in np.unique(np.c_[numbers, centres, np.rint(radius * PLAN_ZOOM).astype(int)], axis=0):
        cv2.circle(slices[number], (int(x), int(y)), int(width), 1, -1)
    light = np.ones(slices.shape[1:], np.float32)
    for plan, upper in zip(slices, edges[1:], strict=True):
        light *= 1 - 0.5 * blur(plan.astype(np.float32), PLAN_ZOOM * (0.6 * upper + 1))
    # It ends where the reach does.
    across, down = (
        ramp(np.minimum(np.arange(side), np.arange(side)[::-1]), 1, 0.6 * ROOM * unit) for side in frame.size
    )
    return stretch(1 - light, frame.size) * across * down[:, None]


def _contact(solid: Solid, frame: Box, unit: float) -> np.ndarray:
    """The crevice between each foot and the floor."""
    touching = np.zeros(len(solid.sole), np.float32)
    touching[solid.touching] = 1
    near = blur(cv2.dilate(touching[None], np.ones((1, 3))), 0.012 * unit + 0.3)
    above = solid.front - np.arange(len(solid.shape), dtype=np.float32)[:, None]
    soles = solid.cover * near * (1 - ramp(above, 0.02 * unit, 0.07 * unit))

    def lowered(rows: float, sigma: float) -> np.ndarray:
        return blur(cut(soles, frame.moved(0, -max(round(rows * unit), 1))), sigma * unit + 0.3)

    return 1 - (1 - lowered(0.008, 0.005)) * (1 - 0.55 * lowered(0.016, 0.018))
