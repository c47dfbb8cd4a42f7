"""Pictures as H×W or H×W×C arrays: their size, their samples and their channels."""

from __future__ import annotations

from collections.abc import Sequence
from math import sqrt

import numpy as np
from numpy.typing import DTypeLike

from .opencv import cv2
from .threads import in_threads

Size = tuple[int, int]  # width, height

MAX_ASPECT = 2.5  # about the widest that image models are trained on


def size_of(image: np.ndarray) -> Size:
    return image.shape[1], image.shape[0]


def to_float(image: np.ndarray) -> np.ndarray:
    """Whole-number samples as float32 in 0..1."""
    if image.dtype.kind == "f":
        return image.astype(np.float32, copy=False)
    return np.divide(image, np.iinfo(image.dtype).max, dtype=np.float32)


def to_bytes(image: np.ndarray) -> np.ndarray:
    """Floats in 0..1 as uint8."""
    return to_samples(image, np.uint8)


def to_samples(image: np.ndarray, kind: DTypeLike) -> np.ndarray:
    """Floats as whole numbers that fill their range; or as floats, which may go beyond 1."""
    if np.dtype(kind).kind == "f":
        return image.astype(kind, copy=False)
    return np.rint(image.clip(0, 1) * (256 ** np.dtype(kind).itemsize - 1)).astype(kind)


def split_alpha(image: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Grey, grey with alpha, RGB or RGBA as RGB and its alpha, if any."""
    channels = image.shape[2]
    colour = image[..., :3] if channels >= 3 else image[..., :1].repeat(3, axis=2)
    return colour, image[..., -1] if channels in (2, 4) else None


def for_networks(image: np.ndarray, side: int) -> np.ndarray:
    """H×W×3 uint8, on white where it was transparent, and with no more pixels than a square of `side`."""
    longest = round(side * sqrt(max(image.shape[:2]) / min(image.shape[:2])))
    colour, alpha = split_alpha(resize(np.ascontiguousarray(image), capped(size_of(image), longest)))
    if alpha is not None:
        colour = 1 - (1 - to_float(colour)) * to_float(alpha)[..., None]
    return colour if colour.dtype == np.uint8 else to_bytes(to_float(colour))


def resize(image: np.ndarray, size: Size) -> np.ndarray:
    """Resample without aliasing on the way down, and without blocks on the way up."""
    if size == size_of(image):
        return image
    if size[0] * size[1] < image.shape[0] * image.shape[1]:
        return cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    larger = cv2.resize(image, size, interpolation=cv2.INTER_LANCZOS4)
    return np.clip(larger, 0, 1, out=larger) if larger.dtype.kind == "f" else larger


def stacked(images: Sequence[np.ndarray], size: Size) -> np.ndarray:
    """Pictures of any sizes as one batch. They are resampled on all cores."""
    return np.stack(in_threads(lambda image: resize(np.ascontiguousarray(image), size), images))


def capped(size: Size, longest: int) -> Size:
    """`size`, reduced if need be so that no side is over `longest`."""
    scale = min(1.0, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def size_with_area(aspect: float, area: float, step: int) -> Size:
    """Sides in multiples of `step`, near width/height = `aspect`, that hold about `area` pixels."""
    width = max(1, round(sqrt(area * min(max(aspect, 1 / MAX_ASPECT), MAX_ASPECT)) / step)) * step
    return width, width if aspect == 1 else max(1, round(area / width / step)) * step
