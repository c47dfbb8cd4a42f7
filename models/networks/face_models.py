"""Finding faces with YuNet and telling them apart with SFace, both through OpenCV."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from ..arrays import size_of
from ..errors import InputError
from ..opencv import cv2

LIKELY = 0.6  # a face that is turned away scores little more; a dog or a clock can reach 0.8
SAME_FACE = 0.3  # IoU

_one_call = Lock()  # all threads share the models, which are given their input in a call of its own


class FaceDetector:
    def __init__(self, file: Path) -> None:
        with _reading(file) as weights:
            self._yunet = cv2.FaceDetectorYN.create("onnx", weights, weights[:0], (320, 320), LIKELY, SAME_FACE)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """A row for each face in an RGB picture in uint8: its x, y, width and height, five landmarks, and its score."""
        with _one_call:
            self._yunet.setInputSize(size_of(image))
            rows = self._yunet.detect(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1]
        return np.empty((0, 15), np.float32) if rows is None else rows


class FaceEncoder:
    name = "SFace"

    def __init__(self, file: Path) -> None:
        with _reading(file) as weights:
            self._sface = cv2.dnn.readNetFromONNX(weights)

    def __call__(self, faces: Sequence[np.ndarray]) -> np.ndarray:
        """N×128 unit vectors, from aligned RGB faces in uint8."""
        vectors = []
        for face in faces:
            with _one_call:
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
