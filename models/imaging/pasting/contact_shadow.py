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
POOL, CONTACT = 0.82, 0.62  # the share of the picture's level that each takes at most


def contact_shadow(solid: Solid, place: Box, strength: np.ndarray, ambient: float = 1) -> Layer:
    """`strength` is RGB, and `ambient` is the share of the light that comes from all around."""
    size = size_of(solid.shape)
    unit = float(np.sqrt(size[0] * size[1]))
    frame = Box(0, 0, *size).grown(ROOM * unit + 4)
    gain = (1 - POOL * ambient * _pool(solid, frame, unit)) * (1 - CONTACT * _contact(solid, frame, unit, ambient))
    return Layer(shadow_gain(gain, strength), locate(frame, size, place))


def shadow_gain(gain: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """RGB, from one channel and a strength for each. It is exactly 1 where the shadow is too faint to see."""
    logarithm = np.log(np.where(gain > 0.998, 1, gain).astype(np.float32))
    return np.exp(cv2.transform(spread(logarithm), np.diag(strength)))


def _pool(solid: Solid, frame: Box, unit: float) -> np.ndarray:
    """The share of the sky that the solid hides from the floor. A slice hides it about as far around as it is high."""
    size = round(frame.width * PLAN_ZOOM), round(frame.height * PLAN_ZOOM / solid.tilt)
    column, floor, height, radius = solid.discs.T

    def on_plan(points: np.ndarray) -> np.ndarray:
        return np.rint((points - (frame.x, frame.y)) * size / frame.size - 0.5).astype(np.int32)

    centres = on_plan(np.stack([column, floor], axis=1))
    edges = np.multiply(HEIGHTS, max(height.max(), 1))
    slices = np.zeros((len(edges) - 1, size[1], size[0]), np.uint8)
    numbers = np.searchsorted(edges[1:-1], height)
    circles = np.c_[numbers, centres, np.rint(radius * PLAN_ZOOM).astype(int)]
    for number, x, y, width in set(map(tuple, circles.tolist())):
        cv2.circle(slices[number], (x, y), width, 1, -1)
    outline, rise = solid.block
    for plan in slices[: np.searchsorted(edges[:-1], rise)]:
        cv2.fillConvexPoly(plan, on_plan(outline), 1)
    light = np.ones(slices.shape[1:], np.float32)
    for plan, upper in zip(slices, edges[1:], strict=True):
        light *= 1 - 0.5 * blur(plan.astype(np.float32), PLAN_ZOOM * (0.6 * upper + 1))
    # It ends where the reach does, and well below the subject's top, where there is likelier a wall than floor.
    across, down = (
        ramp(np.minimum(np.arange(side), np.arange(side)[::-1]), 1, 1.1 * ROOM * unit) for side in frame.size
    )
    down *= ramp(np.arange(frame.y, frame.bottom), 0.15 * len(solid.shape), 0.6 * len(solid.shape))
    return stretch(1 - light, frame.size) * across * down[:, None]


def _contact(solid: Solid, frame: Box, unit: float, ambient: float) -> np.ndarray:
    """The crevice between each foot and the floor."""
    touching = np.zeros(len(solid.sole), np.float32)
    touching[solid.touching] = 1
    near = blur(cv2.dilate(touching[None], np.ones((1, 3))), 0.012 * unit + 0.3)
    above = solid.front - np.arange(len(solid.shape), dtype=np.float32)[:, None]
    soles = solid.cover * near * (1 - ramp(above, 0.02 * unit, 0.07 * unit))

    def lowered(rows: float, sigma: float) -> np.ndarray:
        return blur(cut(soles, frame.moved(0, -max(round(rows * unit), 1))), sigma * unit + 0.3)

    return 1 - (1 - lowered(0.008, 0.005)) * (1 - 0.85 * ambient * lowered(0.024, 0.026))
