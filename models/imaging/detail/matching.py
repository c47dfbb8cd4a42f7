"""Where each point of a picture lies in another picture of the same surface: a homography, and a smooth bend on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ...arrays import Size, capped, size_of
from ...opencv import cv2
from ..pixels import blur, blur_where, shrink, stretch

KNOTS = 7  # a side of the grid that carries the bend
# How far a knot is expected to move, in sizes of the picture: together with its neighbours, and by itself.
SWAY, SWAY_LENGTH, RIPPLE = 0.02, 0.6, 0.003
FLOOR = 0.0005  # the least noise in a band
SHARED = 20  # neighbours in a band share their errors: this many tell as much as one
STEPS = 4
SETTLED = 0.05  # pixels; a step that moves nothing farther is the last at its scale
MIN_MATCHES = 8
RATIO = 0.85  # Lowe's test, loosely, since lettering repeats itself


@dataclass(frozen=True, eq=False)
class Warp:
    """From a picture's pixels to another's. Both are counted in 0..1, so that it holds at any resolution."""

    homography: np.ndarray
    bend: np.ndarray  # KNOTS×KNOTS×2, added before the homography

    def pull(self, source: np.ndarray, size: Size) -> np.ndarray:
        """`source` as it lies in the picture at `size`. Beyond its edges it is zero."""
        x, y = ((np.arange(side, dtype=np.float32) + 0.5) / side for side in size)
        across, down = (_basis(y) @ self.bend[..., axis].astype(np.float32) @ _basis(x).T for axis in (0, 1))
        places = cv2.perspectiveTransform(np.dstack([across + x, down + y[:, None]]), self.homography)
        places = places * np.array(size_of(source), np.float32) - 0.5
        return cv2.remap(source, places, None, cv2.INTER_CUBIC)

    def extent(self) -> float:
        """The side of a square with the area that the picture covers in the other."""
        corners = cv2.perspectiveTransform(
            np.array([[(0.4, 0.4), (0.6, 0.4), (0.6, 0.6), (0.4, 0.6)]], np.float32), self.homography
        )
        return max(cv2.contourArea(corners, True), 0) ** 0.5 / 0.2


def unbent(homography: np.ndarray) -> Warp:
    return Warp(homography, np.zeros((KNOTS, KNOTS, 2)))


@dataclass(frozen=True, eq=False)
class Features:
    """SIFT's, of a grey picture."""

    places: np.ndarray  # N×2, in 0..1
    descriptors: np.ndarray

    @staticmethod
    def of(image: np.ndarray, matte: np.ndarray | None = None) -> "Features":
        levels = cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        where = None if matte is None else (matte > 0.5).view(np.uint8)
        points, descriptors = cv2.SIFT_create(600, contrastThreshold=0.01).detectAndCompute(levels, where)
        return Features((np.reshape([one.pt for one in points], (-1, 2)) + 0.5) / size_of(image), descriptors)


def by_features(ours: Features, theirs: Features) -> Warp | None:
    if min(len(ours.places), len(theirs.places)) < MIN_MATCHES:
        return None
    pairs = cv2.BFMatcher().knnMatch(ours.descriptors, theirs.descriptors, 2)
    matches = [best for best, second in pairs if best.distance < RATIO * second.distance]
    if len(matches) < MIN_MATCHES:
        return None
    here, there = ours.places[[one.queryIdx for one in matches]], theirs.places[[one.trainIdx for one in matches]]
    # Few features, all on one label, would send a homography astray everywhere else. The bend makes up the rest.
    affine, inliers = cv2.estimateAffine2D(here, there, ransacReprojThreshold=0.025)
    return unbent(np.vstack([affine, (0, 0, 1)])) if affine is not None and inliers.sum() >= MIN_MATCHES else None


def refined(warp: Warp, picture: np.ndarray, source: np.ndarray, matte: np.ndarray, scales: Sequence[float]) -> Warp:
    """Gauss-Newton steps on the bend, for detail of each of the `scales` in turn, which are in the picture's pixels.

    Where the two differ, as on garbled letters, the rest leads.
    """
    for scale in scales:
        size = capped(size_of(picture), round(max(picture.shape) / max(scale / 1.5, 1)))
        shrunk = size[0] / picture.shape[1]
        own = capped(size_of(source), round(max(source.shape) * shrunk))
        warp = _at_scale(warp, stretch(picture, size), stretch(source, own), stretch(matte, own), scale * shrunk)
    return warp


def _at_scale(warp: Warp, picture: np.ndarray, source: np.ndarray, matte: np.ndarray, scale: float) -> Warp:
    size = width, height = size_of(picture)
    inside = (warp.pull(matte, size) > 0.5).astype(np.float32)
    core, own = shrink(inside > 0, 1) / np.float32(SHARED), band(picture, inside, scale)
    # The bend is a product of one basis across and one down, so a sum over all pixels is two small matrix products.
    across, down = (_basis((np.arange(side) + 0.5) / side) for side in size)
    across_pairs, down_pairs = ((one[:, :, None] * one[:, None]).reshape(len(one), -1) for one in (across, down))

    def block(weights: np.ndarray) -> np.ndarray:
        return (down_pairs.T @ weights @ across_pairs).reshape((KNOTS,) * 4).swapaxes(1, 2).reshape(KNOTS**2, -1)

    for number in range(STEPS):
        seen = band(warp.pull(source, size), inside, scale)
        if not number:
            wanted = own / correlation(own, seen, inside, 4 * scale + 4)[1].clip(0.2, 5)
        error, both = wanted - seen, (wanted + seen) / 2
        x, y = cv2.Sobel(both, -1, 1, 0, scale=width / 8), cv2.Sobel(both, -1, 0, 1, scale=height / 8)
        precision = core / (blur_where(error * error, inside, 3 * scale + 2) + FLOOR**2)
        mixed, bend = block(precision * x * y), warp.bend.transpose(2, 0, 1).ravel()
        normal = np.block([[block(precision * x * x), mixed], [mixed, block(precision * y * y)]]) + _prior()
        moments = np.concatenate([(down.T @ (precision * error * slope) @ across).ravel() for slope in (x, y)])
        step = np.linalg.solve(normal, moments - _prior() @ bend).reshape(2, KNOTS, KNOTS)
        warp = replace(warp, bend=warp.bend + step.transpose(1, 2, 0))
        if np.abs(down[::8] @ step @ across[::8].T).mean() * max(size) < SETTLED:
            break
    return warp


@cache
def _prior() -> np.ndarray:
    """The precision of the knots' moves."""
    places = np.stack(np.meshgrid(*[np.linspace(0, 1, KNOTS)] * 2), axis=2).reshape(-1, 2)
    apart = np.linalg.norm(places[:, None] - places, axis=2)
    expected = SWAY**2 * np.exp(-((apart / SWAY_LENGTH) ** 2)) + RIPPLE**2 * np.eye(KNOTS**2)
    return np.kron(np.eye(2), np.linalg.inv(expected))


def band(image: np.ndarray, inside: np.ndarray, scale: float) -> np.ndarray:
    """The detail of about this size, drawn from the `inside` alone, so that neither light nor outline counts."""
    return (blur_where(image, inside, scale) - blur_where(image, inside, 3 * scale)) * inside


def correlation(a: np.ndarray, b: np.ndarray, inside: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """Of two bands, around each pixel; and how strong the first is beside the second."""
    own, other, shared = (blur(one * inside, sigma) for one in (a * a, b * b, a * b))
    return shared / np.sqrt((own + 1e-7) * (other + 1e-7)), np.sqrt((own + 1e-7) / (other + 1e-7))


def _basis(places: np.ndarray) -> np.ndarray:
    """N×KNOTS: each knot's share in the bend at these places. The outer knots lie beyond the picture."""
    knots = np.linspace(-0.2, 1.2, KNOTS, dtype=np.float32)
    return np.exp(-(((places[:, None] - knots) / (knots[1] - knots[0])) ** 2) / 1.5).astype(np.float32)
