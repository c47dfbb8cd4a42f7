"""Finding faces with YuNet and telling them apart with SFace, both through OpenCV."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..imaging.box import Box
from ..imaging.face import Face
from ..imaging.opencv import cv2
from ..imaging.pixels import for_networks, resize, size_of

SIDES = (320, 640, 1280)  # YuNet finds faces of 10 to 300 px, so a picture is searched at each of these areas' sides
MOST_ENLARGED = 3
LIKELY = 0.6  # a face that is turned away scores little more; a dog or a clock can reach 0.8
SAME_FACE = 0.3  # IoU


class FaceDetector:
    def __init__(self, file: Path) -> None:
        with _reading(file) as weights:
            self._yunet = cv2.FaceDetectorYN.create("onnx", weights, weights[:0], (320, 320), LIKELY, SAME_FACE)

    def __call__(self, image: np.ndarray) -> list[Face]:
        """From left to right."""
        reduced, faces = cv2.cvtColor(for_networks(image, SIDES[-1]), cv2.COLOR_RGB2BGR), []
        own = (reduced.size / 3) ** 0.5
        for scale in dict.fromkeys(min(side / own, MOST_ENLARGED) for side in SIDES):
            width, height = (max(round(side * scale), 32) for side in size_of(reduced))
            self._yunet.setInputSize((width, height))
            rows = self._yunet.detect(resize(reduced, (width, height)))[1]
            for row in () if rows is None else rows:
                face = Face(Box.between(*row[:2], *(row[:2] + row[2:4])), row[4:14].reshape(5, 2), float(row[14]))
                faces.append(face.rescaled((width, height), size_of(image)))
        kept: list[Face] = []
        for face in sorted(faces, key=lambda face: -face.confidence):
            if face.box.clipped(size_of(image)).area and all(face.box.iou(one.box) < SAME_FACE for one in kept):
                kept.append(face)
        return sorted(kept, key=lambda face: face.box.x)


class FaceEncoder:
    name = "SFace"

    def __init__(self, file: Path) -> None:
        with _reading(file) as weights:
            self._sface = cv2.dnn.readNetFromONNX(weights)

    def __call__(self, faces: Sequence[np.ndarray]) -> np.ndarray:
        """N×128 unit vectors, from aligned RGB faces in uint8."""
        vectors = []
        for face in faces:
            self._sface.setInput(cv2.dnn.blobFromImage(face))
            vectors.append(self._sface.forward().ravel().copy())
        return np.stack(vectors) / np.linalg.norm(vectors, axis=1, keepdims=True)


@contextmanager
def _reading(file: Path) -> Iterator[Any]:
    """The file's bytes, since on Windows OpenCV opens no path with an accent in it. Its remarks are held back."""
    logging = cv2.utils.logging if hasattr(cv2.utils, "logging") else cv2
    level = logging.getLogLevel()
    logging.setLogLevel(2)
    try:
        yield np.fromfile(file, np.uint8)
    except cv2.error:
        raise InputError(f"The model {file} is damaged or unusual. Delete it and run again.") from None
    finally:
        logging.setLogLevel(level)
