"""Whether two photos are one: saved again, resized, mirrored or cropped."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from ..arrays import Size, for_networks, size_of
from ..opencv import cv2
from .box import Box
from .pixels import blur, grey, stretch, to_plane, warp

SIDE = 128  # of a square with a thumbnail's area
COARSE = 1 / 3  # of that, for the search
ZOOMS = 1.11 ** np.arange(-3, 4)  # around what the objects' boxes suggest, which a crop may have cut
PROMISING = 0.8  # the correlation in the coarse search
SAME = 0.94  # of fine detail, once aligned. On the DreamBooth photos copies reach 0.99, and other photos 0.85
RESIZED = 0.95  # the correlation of two thumbnails of one picture, in any size or profile
STEPS = (3, 12, 1e-3)  # OpenCV's criteria: at most so many steps, or until the gain is this small


@dataclass(frozen=True, eq=False)
class Thumbnail:
    jpeg: bytes  # grey, about 3 kB
    size: Size  # of the photo

    @staticmethod
    def of(image: np.ndarray, size: Size | None = None) -> "Thumbnail":
        """`size` is the photo's, if `image` is already reduced."""
        step = max(min(image.shape[:2]) // (8 * SIDE), 1)
        small = grey(for_networks(image[::step, ::step], SIDE))
        return Thumbnail(
            cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes(), size or size_of(image)
        )

    @cached_property
    def pixels(self) -> np.ndarray:
        return cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE).astype(np.float32)


def same_picture(picture: Thumbnail, photos: Sequence[Thumbnail], likeliest: int) -> int | None:
    """The index of the photo that `picture` is, at any size. Among equals, the `likeliest` wins."""

    def detail(one: Thumbnail) -> np.ndarray:
        small = stretch(one.pixels, (SIDE // 2, SIDE // 2))
        return (small - blur(small, 6)).ravel()

    ours = detail(picture)
    scores = [
        float(ours @ one + 1) / float(np.linalg.norm(ours) * np.linalg.norm(one) + 1) for one in map(detail, photos)
    ]
    best = max(range(len(photos)), key=lambda index: scores[index] + 1e-4 * (index == likeliest))
    return best if scores[best] >= RESIZED else None


def is_copy(a: Thumbnail, in_a: Box, b: Thumbnail, in_b: Box) -> bool:
    """The boxes are those of an object that looks alike in both, in the photos' own pixels."""
    if a.jpeg == b.jpeg:
        return True
    # The photo that shows the object larger can only be the crop, so it is looked for in the other.
    (near, part, box), (far, whole, _) = sorted(
        ((sqrt(box.area / np.prod(one.size)), one, box) for one, box in ((a, in_a), (b, in_b))), key=lambda x: -x[0]
    )
    if min(*part.pixels.shape, *whole.pixels.shape) < 24:
        return False
    spot = np.zeros_like(part.pixels)
    spot[box.rescaled(part.size, size_of(spot)).slices] = 1
    zoom = far / near * sqrt(whole.pixels.size / spot.size)
    for side in (slice(None), slice(None, None, -1)):
        pixels = np.ascontiguousarray(part.pixels[:, side])
        matrix = _located(pixels, whole.pixels, zoom)
        if matrix is not None and _agreement(pixels, spot[:, side], whole.pixels, matrix) >= SAME:
            return True
    return False


def _located(part: np.ndarray, whole: np.ndarray, zoom: float) -> np.ndarray | None:
    """The matrix that takes the pixels of `part` to where they may lie in `whole`."""
    small = stretch(whole, _scaled(size_of(whole), COARSE))
    width, height = size_of(part)
    middle = Box(width // 6, height // 6, width * 2 // 3, height * 2 // 3)
    best, matrix = PROMISING, None
    for factor in ZOOMS:
        size = _scaled(middle.size, COARSE * zoom * factor)
        if min(size) < 5 or size[0] > small.shape[1] or size[1] > small.shape[0]:
            continue
        scores = cv2.matchTemplate(small, stretch(part[middle.slices], size), cv2.TM_CCOEFF_NORMED)
        _, score, _, corner = cv2.minMaxLoc(scores)
        if score > best:
            found = to_plane(Box(corner[0], corner[1], *size), middle.size) @ np.linalg.inv(
                to_plane(middle, middle.size)
            )
            best, matrix = score, found
    if matrix is None:
        return None
    to_whole = np.linalg.inv(to_plane(Box(0, 0, *size_of(small)), size_of(whole)))
    return to_whole @ matrix @ to_plane(Box(0, 0, width, height), (width, height))


def _agreement(part: np.ndarray, spot: np.ndarray, whole: np.ndarray, matrix: np.ndarray) -> float:
    """How well fine detail correlates, all over or on the object, whichever is worse: a tripod repeats the rest."""
    size = _scaled(size_of(part), min(matrix[0, 0], 1))
    matrix = matrix @ np.linalg.inv(to_plane(Box(0, 0, *size_of(part)), size_of(part)))
    matrix = (matrix @ to_plane(Box(0, 0, *size_of(part)), size))[:2].astype(np.float32)
    part, spot = stretch(part, size), stretch(np.ascontiguousarray(spot), size) > 0.5
    try:
        _, matrix = cv2.findTransformECC(part, whole, matrix, cv2.MOTION_AFFINE, STEPS, None, 5)
    except cv2.error:  # they drifted apart
        return 0
    shared = cv2.erode(warp(np.pad(np.ones_like(whole)[1:-1, 1:-1], 1), matrix, size), None, iterations=2) > 0.5
    ours, theirs = (blur(one, 0.8) - blur(one, 2.5) for one in (part, warp(whole, matrix, size)))

    def correlation(where: np.ndarray) -> float:
        x, y = ours[where], theirs[where]
        return float(x @ y / (np.linalg.norm(x) * np.linalg.norm(y) + 1e-6))

    return min(correlation(shared), correlation(shared & spot))


def _scaled(size: Size, factor: float) -> Size:
    return max(round(size[0] * factor), 1), max(round(size[1] * factor), 1)
