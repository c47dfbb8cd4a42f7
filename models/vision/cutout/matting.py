"""Soft, halo-free edges: an outline is drawn to the photo's own, and the backdrop is taken out of their colour."""

import numpy as np

from ...arrays import capped, resize, size_of
from ...imaging.pixels import blur, blur_where, grow, ramp, shrink, spread, stretch
from ...opencv import cv2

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

    centre = mean(guide)
    rows = [
        mean(guide * guide[..., [c]]) - centre * centre[..., [c]] + np.eye(3, dtype=np.float32)[c] * SMOOTHING
        for c in range(3)
    ]
    inverse = [np.cross(rows[c - 2], rows[c - 1]) for c in range(3)]
    determinant = spread(np.maximum(_dot(rows[0], inverse[0]), SMOOTHING**3))
    for _ in range(ROUNDS):
        level = mean(alpha)
        covariance = mean(guide * spread(alpha)) - centre * spread(level)
        slope = cv2.merge([_dot(row, covariance) for row in inverse]) / determinant
        slope, offset = mean(slope), mean(level - _dot(slope, centre))
        # Where the colours tell nothing the filter only blurs, and steepening takes that back.
        alpha = np.clip(ramp(_dot(slope, guide) + offset, 0.05, 0.95), least, most)

    slope, offset, least, most = (stretch(field, size_of(image)) for field in (slope, offset, least, most))
    return blur(np.clip(ramp(_dot(slope, image) + offset, 0.15, 0.95), least, most), 0.5)


def own_colours(image: np.ndarray, matte: np.ndarray, slack: float = 0) -> np.ndarray:
    """The subject's colours without the backdrop that shines through its edge.

    Each edge pixel is moved back along the line from the colour inside to the colour behind, as far as it lies on it
    and its matte allows. `slack` is how much too opaque the matte may be. A clean cut-out stays as it is.
    """
    reach = max(size_of(image)) / 400 + 1
    core = shrink(matte > 0.98, 2)
    behind = blur_where(image, (matte < 0.02).astype(np.float32), 2 * reach, image)
    inside = blur_where(image, core.astype(np.float32), reach, image)
    towards = behind - inside
    share = _dot(image - inside, towards) / (_dot(towards, towards) + 0.01)
    share = np.clip(share, 0, 1 - matte + slack * blur((~core).astype(np.float32), 0.7))
    return (image - towards * spread(share)).clip(0, 1)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return cv2.transform(a * b, np.ones((1, 3)))
