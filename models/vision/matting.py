"""Soft, halo-free edges: an outline is drawn to the photo's own, and the backdrop is taken out of their colour."""

import numpy as np

from ..imaging.opencv import cv2
from ..imaging.pixels import blur, blur_where, capped, grow, mix, ramp, resize, shrink, size_of, spread, stretch

WORK_SIDE = 1024
ROUNDS = 4
SMOOTHING = 3e-4  # colour differences with less variance than this are noise, and do not move an edge


def soften(image: np.ndarray, outline: np.ndarray, doubt: float) -> np.ndarray:
    """A matte from a boolean outline whose edge may be off by `doubt` pixels.

    Each round of guided filtering (He et al. 2010) with the sure pixels held is one step towards the closed-form matte.
    """
    size = capped(size_of(image), WORK_SIDE)
    radius = max(2, round(doubt * size[0] / image.shape[1]))
    guide, alpha = resize(image, size), stretch(outline.astype(np.float32), size)
    hard = alpha > 0.5
    core = shrink(hard, radius)
    # A strap or a wire has no core, and would dissolve.
    thin = hard & ~grow(core, 2 * radius)
    least, most = np.maximum(core, 0.8 * shrink(thin, 1), dtype=np.float32), grow(hard, radius).astype(np.float32)

    def mean(values: np.ndarray) -> np.ndarray:
        return cv2.blur(values, (2 * radius + 1,) * 2)

    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return cv2.transform(a * b, np.ones((1, 3)))

    centre = mean(guide)
    rows = [
        mean(guide * guide[..., [c]]) - centre * centre[..., [c]] + np.eye(3, dtype=np.float32)[c] * SMOOTHING
        for c in range(3)
    ]
    inverse = [np.cross(rows[c - 2], rows[c - 1]) for c in range(3)]
    determinant = spread(np.maximum(dot(rows[0], inverse[0]), SMOOTHING**3))
    for _ in range(ROUNDS):
        level = mean(alpha)
        covariance = mean(guide * spread(alpha)) - centre * spread(level)
        slope = cv2.merge([dot(row, covariance) for row in inverse]) / determinant
        slope, offset = mean(slope), mean(level - dot(slope, centre))
        # Where the colours tell nothing the filter only blurs, and steepening takes that back.
        alpha = np.clip(ramp(dot(slope, guide) + offset, 0.05, 0.95), least, most)

    slope, offset, least, most = (stretch(field, size_of(image)) for field in (slope, offset, least, most))
    return blur(np.clip(ramp(dot(slope, image) + offset, 0.15, 0.95), least, most), 0.5)


def own_colours(image: np.ndarray, matte: np.ndarray) -> np.ndarray:
    """The subject's colours without the backdrop that shines through its edge (Forte and Pitié 2021)."""
    reach = max(size_of(image)) / 200 + 1
    behind = blur_where(image, (1 - matte) ** 4, reach, image)
    front = blur_where(image, matte**4, reach / 2, blur_where(image, matte**4, 4 * reach, image))
    front += spread(matte) * (image - mix(behind, front, matte))
    return mix(image, front.clip(0, 1), 1 - ramp(matte, 0.9, 1))
