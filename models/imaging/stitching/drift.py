"""The shift and zoom that a model added, measured on the parts of the window that it did not change."""

import numpy as np

from ...arrays import Size, capped, resize, size_of
from ...opencv import cv2
from ..box import Box
from ..pixels import blur, shrink, stretch, to_plane, warp

LEVELS = (64, 128, 256, 512)  # longest sides; the first catches a drift of about 4% of the window
POINTS = 6000  # the steepest pixels of a level carry nearly all that it knows
STEPS = 10
# What to expect where the picture does not say, as on a flat wall: zoom, shear and shift, in half window sizes.
PRIOR = np.array([0.03, 0.003, 0.02, 0.003, 0.03, 0.02])
MIN_LIKENESS = 0.5  # a level whose detail correlates less than this was redrawn, and says nothing about position
STILL = 0.02  # window pixels; a smaller drift is not worth the blur of resampling
SAME_FRAMING = 0.01  # in aspect; within this, the drift takes up the difference
LAYOUT_SIDE = 96  # at this size a picture shows where its things are, and not their texture
PLAIN = 0.002  # detail fainter than this is a plain wall's

UNIT = (-1.0, -1.0, 1.0, 1.0)  # the window, in the coordinates that a drift acts on


def framings(sampled: Size, window: Size) -> list[np.ndarray]:
    """The drifts that would give a sampled window its shape: a scaling node has cropped it, or has stretched it."""
    wider = sampled[0] * window[1] / (sampled[1] * window[0])
    cropped = np.diag([max(1 / wider, 1), max(wider, 1), 1])
    return [cropped, np.eye(3)] if abs(wider - 1) > SAME_FRAMING else [np.eye(3)]


def find_drift(original: np.ndarray, sampled: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The 3×3 affine map that takes a point of the original window to where it lies in the sampled one.

    Both pictures are grey and of one size. `free` is 1 where the subject is not expected.
    """
    size = size_of(original)
    drift = np.eye(3)
    pyramid = [(original, sampled, free)]
    for level in sorted({capped(size, side) for side in LEVELS}, reverse=True):
        first, second, third = (stretch(image, level) for image in pyramid[-1])
        pyramid.append((first, second, third))
    for original, sampled, free in pyramid[:0:-1]:
        drift = _refine(_detail(original), _detail(sampled), free, drift)
    return drift if np.abs(drift - np.eye(3)).sum(axis=1).max() * max(size) / 2 > STILL else np.eye(3)


def _detail(image: np.ndarray) -> np.ndarray:
    """A band-pass, which is blind to a colour cast and to light that changes slowly."""
    return blur(image, 1.0) - blur(image, 3.0)


def _refine(original: np.ndarray, sampled: np.ndarray, free: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Gauss-Newton steps on one level, with Cauchy weights against shadows and whatever else changed."""
    size = width, height = size_of(original)
    along_x = cv2.Sobel(original, cv2.CV_32F, 1, 0, scale=width / 16)
    along_y = cv2.Sobel(original, cv2.CV_32F, 0, 1, scale=height / 16)
    steepness = cv2.magnitude(along_x, along_y) * (blur(free, 2.0) > 0.9)
    chosen = np.flatnonzero(steepness[3:-3, 3:-3] > 1e-3)
    if len(chosen) < 32:
        return start
    if len(chosen) > POINTS:
        strengths = steepness[3:-3, 3:-3].ravel()[chosen]
        chosen = chosen[strengths >= np.quantile(strengths[::7], max(0.5, 1 - 4 * POINTS / len(chosen)))]
        chosen = chosen[:: len(chosen) // POINTS + 1]
    rows, columns = np.add(np.divmod(chosen, width - 6), 3)

    to_pixels = np.linalg.inv(to_plane(UNIT, size))
    points = to_plane(UNIT, size) @ np.stack([columns, rows, np.ones_like(rows)])
    slopes = np.concatenate([points * along_x[rows, columns], points * along_y[rows, columns]]).T
    wanted = original[rows, columns]
    drift, contrast = start.copy(), 1.0
    for _ in range(STEPS):
        x, y, _ = (to_pixels @ drift @ points).astype(np.float32)
        seen = cv2.remap(sampled, x[None], y[None], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)[0]
        error = seen * contrast - wanted
        spread = 1.48 * np.median(np.abs(error)) + 1e-5
        weight = ((x > 3) & (x < width - 4) & (y > 3) & (y < height - 4)) / (1 + (error / (2 * spread)) ** 2)
        energies = weight @ wanted**2 + 1e-12, weight @ seen**2 + 1e-12
        likeness = weight @ (seen * wanted) / np.sqrt(energies[0] * energies[1])
        contrast = np.clip(np.sqrt(energies[0] / energies[1]), 0.5, 2)
        # Neighbours in a band-passed picture share their errors: about ten of them tell as much as one.
        weighted = slopes.T * (weight / (10 * spread**2))
        offset = (drift - np.eye(3))[:2].ravel()
        step = np.linalg.solve(weighted @ slopes + np.diag(PRIOR**-2), weighted @ error + offset / PRIOR**2)
        drift[:2] -= step.reshape(2, 3)
        if np.abs(step).max() * max(size) < 0.004:
            break
    return drift if likeness >= MIN_LIKENESS else start


def undrift(sampled: np.ndarray, drift: np.ndarray, size: Size) -> np.ndarray:
    """The sampled window at `size`, back where the original has it."""
    if np.array_equal(drift, np.eye(3)):
        return resize(sampled, size)
    return warp(
        sampled, np.linalg.inv(to_plane(UNIT, size_of(sampled))) @ drift @ to_plane(UNIT, size), size, cubic=True
    )


def layout_kept(first: np.ndarray, second: np.ndarray, free: np.ndarray) -> float:
    """From 0 to 1: how many of the first grey picture's edges, where `free` is 1, the second has too."""
    size = capped(size_of(first), LAYOUT_SIDE)
    weight = shrink(stretch(free, size) > 0.99, 3)
    was, now = (_detail(stretch(image, size)) * weight for image in (first, second))
    own, other, shared = (blur(one, 3.0) for one in (was * was, now * now, was * now))
    agreement = (shared + PLAIN**2) / np.sqrt((own + PLAIN**2) * (other + PLAIN**2))
    # By amplitude, so that one strong edge does not outvote the rest.
    importance = np.sqrt(own) + PLAIN / 10
    return float((agreement * importance).sum() / importance.sum())


def in_view(drift: np.ndarray, size: Size) -> Box:
    """The pixels of the original window at `size` that the drift left inside the sampled one."""
    corners = np.array([[-1, 1, -1, 1], [-1, -1, 1, 1], [1, 1, 1, 1]])
    x, y, _ = np.linalg.inv(to_plane(UNIT, size)) @ np.linalg.inv(drift) @ corners + 0.5
    inside = Box.between(x[::2].max(), y[:2].max(), x[1::2].min(), y[2:].min())
    return (inside if np.array_equal(drift, np.eye(3)) else inside.grown(-2)).clipped(size)
