"""A face's place in a picture, and the crops that networks take of it."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Size, capped, resize, size_of
from ...imaging.box import Box
from ...imaging.pixels import cut, ramp, spread, stretch, warp
from ...opencv import cv2

ALIGNED = 112
# Where SFace expects the eyes, the nose and the corners of the mouth, from the picture's left.
TEMPLATE = np.array(
    [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)]
)
USUAL = np.array([(0.28, 0.4), (0.72, 0.4), (0.5, 0.59), (0.32, 0.76), (0.68, 0.76)])  # the same, in a face's box
OVAL = 1.1  # of the box: the face's outline, with little hair and no clothes
CUTOUT_SIDE = 448


@dataclass(frozen=True, eq=False)
class Face:
    box: Box
    landmarks: np.ndarray  # 5×2, in the order of `TEMPLATE`
    confidence: float = 1

    @staticmethod
    def in_box(box: Box) -> "Face":
        """An upright one, for a box that came without landmarks."""
        return Face(box, USUAL * box.size + (box.x, box.y))

    def moved(self, right: int, down: int) -> "Face":
        return replace(self, box=self.box.moved(right, down), landmarks=np.add(self.landmarks, (right, down)))

    def rescaled(self, old: Size, new: Size) -> "Face":
        return replace(self, box=self.box.rescaled(old, new), landmarks=self.landmarks * np.divide(new, old))


def aligned(image: np.ndarray, face: Face) -> np.ndarray:
    """112×112×3: turned and scaled so that the landmarks lie as near to `TEMPLATE` as they can."""
    frame = face.box.grown(max(face.box.size) / 2)
    size = capped(frame.size, 3 * ALIGNED)  # a warp alone would alias a large face
    points = face.moved(-frame.x, -frame.y).rescaled(frame.size, size).landmarks
    # As complex numbers, a turn and a scale are one product, so the best similarity is a line fit.
    factor, shift = np.linalg.lstsq(np.stack([points @ (1, 1j), np.ones(5)], axis=1), TEMPLATE @ (1, 1j), None)[0]
    matrix = np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag], [0, 0, 1]])
    return warp(stretch(cut(image, frame), size), np.linalg.inv(matrix), (ALIGNED, ALIGNED))


def oval(size: Size, scale: float = 1, feather: float = 0.06) -> np.ndarray:
    """1 in the ellipse that touches the picture's sides, times `scale`. It fades out just beyond."""
    x, y = (((2 * np.arange(side, dtype=np.float32) + 1) / side - 1) ** 2 for side in size)
    return 1 - ramp(np.sqrt(x + y[:, None]) / scale, 1, 1 + feather)


def face_cutout(image: np.ndarray, box: Box) -> np.ndarray:
    """RGBA floats: the face alone, so that nothing of the clothes or the place comes with it."""
    crop = resize(np.ascontiguousarray(cut(image, box)), capped(box.size, CUTOUT_SIDE))
    return np.dstack([crop, oval(size_of(crop), OVAL)])


def on_black(cutout: np.ndarray, side: int, degrees: float = 0) -> np.ndarray:
    """AddMe's reference: a square that the face fills, turned anticlockwise by `degrees`."""
    scale = side / max(size_of(cutout))
    width, height = (max(round(length * scale), 1) for length in size_of(cutout))
    face = resize(cutout[..., :3] * spread(np.ascontiguousarray(cutout[..., 3])), (width, height))
    square = cut(face, Box((width - side) // 2, (height - side) // 2, side, side))
    if not degrees:
        return square
    return cv2.warpAffine(square, cv2.getRotationMatrix2D(((side - 1) / 2,) * 2, degrees, 1), (side, side))
