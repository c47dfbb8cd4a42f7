"""The shadow that one light throws: sharp at the feet, and softer far from them."""

from math import hypot

import numpy as np

from ...arrays import Size, size_of
from ...opencv import cv2
from ..box import Box
from ..layer import Layer
from ..pixels import blur, distance_to, locate, stretch
from ..placement import Point
from .camera_angle import LENS
from .contact_shadow import shadow_gain
from .solid import Solid

PLAN_PIXELS = 500_000  # of the floor's plan, on which the shadow is drawn
DARKNESS = 0.56, 0.42  # the share of the level that the sun's shadow takes, and a window's
SKY = np.array([1.03, 1, 0.92])  # it still lights a shadow, which is therefore a little blue
SUN, WINDOW = 0.008, 0.3  # the blur that each gives, in distances from the feet
BLURS = 6
SHIFT = 4  # bits of OpenCV's coordinates that are a fraction of a pixel


def cast_shadow(
    solid: Solid, place: Box, to: Point, softness: float, strength: np.ndarray, scene: Size
) -> Layer | None:
    """The gain that lays the shadow of the solid's top on `to`; none if all of the shadow is off the scene."""
    scale = place.height / len(solid.shape)
    solids = solid.discs * scale
    height = solids[:, 2]
    top = solid.top * scale
    foot, tallest = np.add(top[:2], place.edges[:2]), max(top[2], 0.1 * place.height)
    across, down = to - foot
    # What lies lower on the floor is nearer, and so larger.
    nearness = float(np.clip(1 + down / (LENS * max(scene) * solid.tilt), 0.4, 2))

    def fallen(discs: np.ndarray) -> np.ndarray:
        """Their shadows, as x, y and radius in the scene."""
        column, floor, heights, radius = discs.T
        # What shows above the middle of the top is its far side, which is no higher.
        share, floor = heights.clip(0, 1.1 * tallest) / tallest, floor - (heights - 1.1 * tallest).clip(0)
        growth = 1 / np.maximum(1 - share + share / nearness, 0.3)
        x = foot[0] + growth * (place.x + column - foot[0] + share * across / nearness)
        y = foot[1] + growth * (place.y + floor - foot[1] + share * down / nearness)
        return np.stack([x, y, radius * growth], axis=1)

    discs, lower = fallen(solids), fallen(solids - (0, 0, scale, 0))
    outline, rise = solid.block
    block = fallen(np.array([(*corner, level, 0) for corner in outline for level in (0, rise)]) * scale)
    spreading = SUN + (WINDOW - SUN) * softness**2
    widest = spreading * hypot(across, down / solid.tilt) + scale
    points = np.concatenate([discs, block])
    margin = (points[:, 2:] + 2.5 * widest) * (1, solid.tilt) + 3 * scale
    frame = Box.between(*(points[:, :2] - margin).min(axis=0), *(points[:, :2] + margin).max(axis=0))
    frame &= Box(0, 0, *scene).grown(max(place.size))
    if not frame.clipped(scene).area:
        return None

    # Seen from straight above, the discs are round and the blur is the same in all directions.
    zoom = min(1.5 / scale, 2, np.sqrt(PLAN_PIXELS * solid.tilt / frame.area))
    size = max(round(frame.width * zoom), 2), max(round(frame.height * zoom / solid.tilt), 2)
    hard, feet = np.zeros((2, size[1], size[0]), np.uint8)

    def on_plan(points: np.ndarray) -> list[list[int]]:
        exact = (points[:, :2] - (frame.x, frame.y)) * size / frame.size - 0.5
        return np.rint(exact.clip(-1e6, 1e6) * 2**SHIFT).astype(int).tolist()

    widths = np.maximum(np.rint(2 * zoom * discs[:, 2] - 0.5), 1).astype(int).tolist()
    for start, end, width, is_low in zip(on_plan(lower), on_plan(discs), widths, height <= 2 * scale, strict=True):
        for plan in (hard, feet)[: 1 + bool(is_low)]:
            cv2.line(plan, start, end, 1, width, cv2.LINE_8, SHIFT)
    for plan, corners in ((hard, block), (feet, block[::2])):
        cv2.fillConvexPoly(plan, cv2.convexHull(np.array(on_plan(corners), np.int32)), 1, cv2.LINE_8, SHIFT)
    least = max(0.8, 0.5 * zoom)
    sigma = (least + spreading * distance_to(feet > 0)).clip(max=least + zoom * widest)
    shade = stretch(_blurred(hard.astype(np.float32), sigma), (size[0], max(round(size[1] * solid.tilt * 1.5), 2)))
    gain = shadow_gain(1 - shade * np.interp(softness, (0, 1), DARKNESS), strength * SKY)
    padded = Box(0, 0, *size_of(gain)).grown(1)
    return Layer(np.pad(gain, ((1, 1), (1, 1), (0, 0)), constant_values=1), locate(padded, size_of(gain), frame))


def _blurred(image: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """A blur with a width of its own at each pixel, mixed from a few even ones."""
    low, high = float(sigma.min()), float(sigma.max()) * 1.001
    level = np.log(sigma / low) * np.float32((BLURS - 1) / np.log(high / low))
    result = np.zeros_like(image)
    for number, width in enumerate(np.geomspace(low, high, BLURS)):
        result += blur(image, float(width)) * np.maximum(1 - np.abs(level - number), 0)
    return result
