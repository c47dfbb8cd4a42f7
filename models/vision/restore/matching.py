"""Where each point of a picture lies in another picture of the same surface: a homography, and a smooth bend on it."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Size, capped, size_of
from ...imaging.pixels import blur, blur_where, shrink, stretch
from ...opencv import cv2

KNOTS = 7  # a side of the grid that carries the bend
# How far a knot is expected to move, in sizes of the picture: together with its neighbours, and by itself.
SWAY, SWAY_LENGTH, RIPPLE = 0.02, 0.6, 0.003
FLOOR = 0.0005  # the least noise in a band
SHARED = 20  # neighbours in a band share their errors: this many tell as much as one
SCALES = (12, 6, 3, 1.5, 0.7)  # pixels, of the detail that is aligned, in turn
STEPS = 4
POINTS = 12_000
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


def by_features(picture: np.ndarray, source: np.ndarray, matte: np.ndarray) -> Warp | None:
    """From SIFT's features in two grey pictures. `matte` is the source's."""
    sift = cv2.SIFT_create(1500, contrastThreshold=0.01)
    (ours, own), (theirs, other) = (
        sift.detectAndCompute(cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U), mask)
        for image, mask in ((picture, None), (source, (matte > 0.5).view(np.uint8)))
    )
    if min(len(ours), len(theirs)) < MIN_MATCHES:
        return None
    matches = [
        best for best, second in cv2.BFMatcher().knnMatch(own, other, 2) if best.distance < RATIO * second.distance
    ]
    if len(matches) < MIN_MATCHES:
        return None
    here = (np.array([ours[one.queryIdx].pt for one in matches]) + 0.5) / size_of(picture)
    there = (np.array([theirs[one.trainIdx].pt for one in matches]) + 0.5) / size_of(source)
    # Few features, all on one label, would send a homography astray everywhere else. The bend makes up the rest.
    affine, inliers = cv2.estimateAffine2D(here, there, ransacReprojThreshold=0.025)
    return unbent(np.vstack([affine, (0, 0, 1)])) if affine is not None and inliers.sum() >= MIN_MATCHES else None


def refined(warp: Warp, picture: np.ndarray, source: np.ndarray, matte: np.ndarray) -> Warp:
    """Gauss-Newton steps on the bend, coarse to fine. Where the two differ, as on garbled letters, the rest leads."""
    places = np.stack(np.meshgrid(*[np.linspace(0, 1, KNOTS)] * 2), axis=2).reshape(-1, 2)
    apart = np.linalg.norm(places[:, None] - places, axis=2)
    expected = SWAY**2 * np.exp(-((apart / SWAY_LENGTH) ** 2)) + RIPPLE**2 * np.eye(KNOTS**2)
    prior = np.kron(np.eye(2), np.linalg.inv(expected))
    for scale in SCALES:
        size = capped(size_of(picture), round(max(picture.shape) / max(scale / 1.5, 1)))
        shrunk = size[0] / picture.shape[1]
        own = capped(size_of(source), round(max(source.shape) * shrunk))
        level = stretch(picture, size), stretch(source, own), stretch(matte, own), scale * shrunk
        for _ in range(STEPS):
            slopes, error, weight = _linearised(warp, *level)
            weighted, bend = slopes.T * weight, warp.bend.transpose(2, 0, 1).ravel()
            step = np.linalg.solve(weighted @ slopes + prior, weighted @ error - prior @ bend)
            warp = replace(warp, bend=warp.bend + step.reshape(2, KNOTS, KNOTS).transpose(1, 2, 0))
    return warp


def _linearised(
    warp: Warp, picture: np.ndarray, source: np.ndarray, matte: np.ndarray, scale: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At the pixels that tell most: how each changes with each knot, its error, and the precision of that."""
    size = width, height = size_of(picture)
    inside = (warp.pull(matte, size) > 0.5).astype(np.float32)
    wanted, seen = (band(image, inside, scale) for image in (picture, warp.pull(source, size)))
    wanted /= correlation(wanted, seen, inside, 4 * scale + 4)[1].clip(0.2, 5)
    error, both = wanted - seen, (wanted + seen) / 2
    along_x, along_y = cv2.Sobel(both, -1, 1, 0, scale=width / 8), cv2.Sobel(both, -1, 0, 1, scale=height / 8)
    noise = blur_where(error * error, inside, 3 * scale + 2) + FLOOR**2
    precision = shrink(inside > 0, 1) / noise / SHARED
    worth = (precision * (along_x**2 + along_y**2)).ravel()
    count = min(POINTS, worth.size // 2)
    rows, columns = np.divmod(np.argpartition(-worth, count)[:count], width)
    knots = (_basis((rows + 0.5) / height)[:, :, None] * _basis((columns + 0.5) / width)[:, None]).reshape(count, -1)
    slopes = np.hstack([knots * along[rows, columns, None] for along in (along_x, along_y)])
    return slopes, error[rows, columns], precision[rows, columns]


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
