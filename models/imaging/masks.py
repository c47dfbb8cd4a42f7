"""Placement masks: from a file, from boxes, or as AddMe's free shape."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np
import torch

from ..arrays import Size, size_of, to_float
from ..io.mask_files import marked_in
from ..opencv import cv2
from .box import Box
from .pixels import stretch
from .regions import find_regions
from .tensors import mask_batch

POINTS_A_SIDE = 5  # AddMe joins 20 points, spread evenly over the four curves
BULGE = 0.4  # the farthest that a curve's control point lies from its side, in sizes of the box
JITTER = 0.02  # Paint by Example moves each point by up to 5 px, about this share of its boxes


def read_mask(path: Path, white_marks: bool = False) -> torch.Tensor:
    """1×H×W: what the file marks, as `marked_in` reads it."""
    samples = marked_in(path, white_marks)
    mask, painted = np.zeros(samples.shape, np.float32), Box.around(samples).slices  # unwritten pages take no memory
    mask[painted] = to_float(samples[painted])
    return torch.from_numpy(mask)[None]


def box_mask(size: Size, boxes: Sequence[Sequence[Box]]) -> torch.Tensor:
    """B×H×W, from the boxes of each image. They go along with it, since pixels cannot say what the frame cut off."""
    masks = np.zeros((len(boxes), size[1], size[0]), np.float32)
    for mask, its_boxes in zip(masks, boxes, strict=True):
        for box in sorted(its_boxes, key=lambda box: -box.area):
            mask[box.grown(1).clipped(size).slices] = 0  # boxes that overlap stay separate regions
            mask[box.on_picture(size).slices] = 1
    result = torch.from_numpy(masks)
    # Plain numbers, so that the mask can still be saved and loaded as a tensor.
    vars(result)["boxes"] = [[tuple(map(int, astuple(box))) for box in its_boxes] for its_boxes in boxes]
    return result


def boxes_of(mask: torch.Tensor, index: int) -> Sequence[Box]:
    """Those that a mask of the batch was made from, if it comes straight from `box_mask`."""
    return [Box(*box) for box in vars(mask)["boxes"][index]] if "boxes" in vars(mask) else ()


def joined(masks: torch.Tensor, others: Sequence[np.ndarray | None]) -> torch.Tensor:
    """B×H×W: each mask with the other of its number, which may be of any size. The others are gone through in turn."""
    if all(other is None for other in others):
        return masks
    union = masks.numpy().copy()
    for index, mask in enumerate(union):
        if (other := others[index % len(others)]) is not None:
            np.maximum(mask, stretch(other, size_of(mask)), out=mask)
    return torch.from_numpy(union)


def shape_mask(mask: torch.Tensor, seed: int, bulge: float = BULGE) -> torch.Tensor:
    """Each region of `mask` as a free shape around its box."""
    given = mask_batch(mask, "mask")
    shapes, random = np.zeros(given.shape, np.float32), np.random.default_rng(seed)
    for one, shape in zip(given, shapes, strict=True):
        for region in find_regions(one, size_of(one)):
            cv2.fillPoly(shape, [np.rint(shape_points(region.box, random, bulge)).astype(np.int32)], 1.0)
    return torch.from_numpy(shapes)


def shape_points(box: Box, random: np.random.Generator, bulge: float = BULGE) -> np.ndarray:
    """20×2 points along four quadratic Bézier curves, each from one corner of the box to the next."""
    starts = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
    ends = np.roll(starts, -1, axis=0)
    middles = (starts + ends) / 2
    controls = middles + (middles - 0.5) * 2 * random.uniform(0, bulge, (4, 1))
    t = (np.arange(POINTS_A_SIDE) / POINTS_A_SIDE)[:, None, None]
    points = ((1 - t) ** 2 * starts + 2 * t * (1 - t) * controls + t**2 * ends).swapaxes(0, 1).reshape(-1, 2)
    points += random.uniform(-JITTER, JITTER, points.shape)
    return points * (box.width - 1, box.height - 1) + (box.x, box.y)
