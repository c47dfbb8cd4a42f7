"""How steeply a scene's camera looks down on a place."""

from math import atan, radians, sin

import numpy as np

from ...arrays import size_of, to_bytes
from ...opencv import cv2
from ..box import Box
from ..pixels import grey, stretch
from .light import sampled

LENS = 1.0  # a usual focal length, in the scene's longer side
SIDE = 400
PITCHES = np.radians(np.arange(-10, 56, 2.5))  # those that are tried
ROLLS = np.radians(np.arange(-6, 6.1, 1.5))
USUAL_PITCH, DOUBT = radians(11), radians(14)  # where the scene has no upright lines
LEAN = 0.015  # radians by which an upright line is measured wrongly
TILTS = 0.2, 0.75


def tilt_at(scene: np.ndarray, place: Box) -> float:
    """The sine of the angle. A camera that looks down makes the upright lines of a room spread towards the top."""
    width, height = size_of(scene)
    below_middle = atan((min(place.bottom, height) - height / 2) / (LENS * max(width, height)))
    return float(np.clip(sin(_pitch(scene) + below_middle), *TILTS))


def _pitch(scene: np.ndarray) -> float:
    picture = grey(sampled(scene, 2 * SIDE))
    if max(picture.shape) > 1.3 * SIDE:
        picture = stretch(picture, (max(picture.shape[1] * 2 // 3, 1), max(picture.shape[0] * 2 // 3, 1)))
    found = cv2.createLineSegmentDetector().detect(to_bytes(picture))[0]
    if found is None:
        return USUAL_PITCH
    ends = (found.reshape(-1, 2, 2) - np.divide(size_of(picture), 2)) / (LENS * max(picture.shape))
    (x, y), (across, down) = ends.mean(axis=1).T, (ends[:, 1] - ends[:, 0]).T
    upright = (np.abs(across) < 0.6 * np.abs(down)) & (np.abs(down) > 0.04)
    x, y, lean, length = x[upright], y[upright], np.arctan(across[upright] / down[upright]), np.abs(down[upright])
    slope = np.tan(PITCHES)[:, None, None]
    misfit = lean - np.arctan(-x * slope / (1 - y * slope)) - ROLLS[:, None]
    votes = (np.exp(-((misfit / LEAN) ** 2) / 2) @ length).max(axis=1)
    belief = np.exp(6 * (votes - votes.max()) - ((PITCHES - USUAL_PITCH) / DOUBT) ** 2 / 2)
    return float(belief @ PITCHES / belief.sum())
