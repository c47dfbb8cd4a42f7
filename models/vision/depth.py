"""What stands nearer than a placement, from a depth map of any scale and either way round."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch

from ..arrays import capped, resize, size_of, to_float
from ..errors import InputError
from ..imaging.box import Box
from ..imaging.pixels import components, stretch
from .cutout.matting import soften

Near = Literal["auto", "white", "black"]

WORK_SIDE = 1024
MARGIN = 0.02  # of the map's range: what is not this much nearer may be the floor, or stand beside the subject
FLOOR = 0.15  # the quantile of a row's nearness that is taken for the floor
UNEVEN = 0.15  # how far a floor may stray from a plane, as a share of how much nearer it is than the foot
COLOURED = 0.1  # the mean difference between channels from which a map is in false colours


def nearer_than(
    scene: np.ndarray, depth: np.ndarray, boxes: Sequence[Box], near: Near, step_back: float, device: torch.device
) -> np.ndarray:
    """A matte of what is nearer than the foot of the nearest box, and is not the floor, which must take the shadow."""
    size = capped(size_of(scene), WORK_SIDE)
    nearness = _nearness(depth, near)
    doubt = max(size[0] / nearness.shape[1], 1.5)
    nearness = stretch(nearness, size)
    places = [box.rescaled(size_of(scene), size).clipped(size) for box in boxes]
    owner = np.argmin([np.abs(np.arange(size[0]) - box.x - box.width / 2) - box.width / 2 for box in places], axis=0)
    in_front = np.zeros(nearness.shape, bool)
    for index, box in enumerate(places):
        in_front |= (owner == index) & (nearness > _limit(nearness, box, step_back) + MARGIN)
    labels, stats = components(in_front)
    in_front &= (stats[:, 4] > in_front.size / 20000)[labels]
    image = to_float(resize(np.ascontiguousarray(scene[..., :3]), capped(size_of(scene), 2 * WORK_SIDE))).clip(0, 1)
    outline = stretch(in_front.astype(np.float32), size_of(image)) > 0.5
    return stretch(soften(image, outline, doubt * image.shape[1] / size[0], device), size_of(scene))


def _nearness(depth: np.ndarray, near: Near) -> np.ndarray:
    """From 0 for the farthest to 1 for the nearest. What a sensor could not measure counts as far."""
    with np.errstate(invalid="ignore"):
        if np.nan_to_num(np.ptp(depth[::8, ::8], axis=2)).mean() > COLOURED:
            raise InputError("The depth map is in colours. Give a grey one, in which brightness stands for distance.")
    values = depth[..., 0].astype(np.float32)
    known = np.isfinite(values)
    low, high = np.quantile(values[known], (0.005, 0.995)) if known.any() else (0, 0)
    if not high > low:
        raise InputError("The depth map is one flat tone. Give one that was made from this scene.")
    values = np.where(known, (values - low) / (high - low), np.nan).astype(np.float32)
    if near == "auto":  # in nearly any photo the bottom is nearer than the middle
        rows = len(values) // 5
        near = "white" if np.nanmedian(values[-rows:]) >= np.nanmedian(values[rows:-rows]) else "black"
    return np.nan_to_num(values if near == "white" else 1 - values)


def _limit(nearness: np.ndarray, box: Box, step_back: float) -> np.ndarray:
    """The nearness that a thing must pass: that of the box's foot, and where the floor is nearer, the floor's.

    In one row of the picture nothing is farther than the floor, so it is found even where the foot is partly hidden.
    """
    (width, height), foot = size_of(nearness), box.bottom - 1
    beside, step = box.grown(box.width / 4).clipped((width, height)), max(width // 16, 1)
    # A camera that is not level sees the floor nearer on one side.
    roll = (
        np.median(nearness[foot:, step:] - nearness[foot:, :-step]) / step * (np.arange(width) - box.x - box.width / 2)
    )
    rows = np.quantile((nearness[foot:] - roll)[:, beside.x : beside.right], FLOOR, axis=1)
    rows = np.maximum.accumulate(np.maximum(rows, np.median(rows[:3])))
    behind = rows[0] - (rows[-1] - rows[0]) / len(rows) * np.arange(foot, 0, -1)
    floor = np.concatenate([behind, rows])[:, None] + roll
    return np.maximum(floor + UNEVEN * (floor - rows[0]).clip(0), rows[0] - step_back)
