"""Made-up subjects of known shapes, and a short way to paste one."""

import cv2
import numpy as np

from scenemate.models.generation.recipes.paste import paste
from scenemate.models.imaging import Placement, crop_window
from scenemate.models.imaging.box import Box
from scenemate.models.vision import Reference, make_subject

from .trials import batch

BOX = Box(160, 80, 80, 120)


def blocks(*rectangles, size=(80, 120)):
    """H×W: the union of rectangles, each given as left, top, right and bottom."""
    matte = np.zeros(size[::-1], np.float32)
    for left, top, right, bottom in rectangles:
        matte[top:bottom, left:right] = 1
    return matte


def can(tilt):
    """A cylinder, seen from the angle whose sine is `tilt`."""
    matte = blocks((0, 50, 161, 220), size=(161, 270))
    for row in (50, 220):
        cv2.ellipse(matte, (80, row), (80, round(80 * tilt)), 0, 0, 360, 1, -1)
    return matte


def subject_of(*mattes, colour=0.88):
    pictures = (np.dstack([np.full((*one.shape, 3), colour, np.float32), one]) for one in mattes)
    return make_subject([Reference.of("thing", np.pad(one, ((9, 9), (9, 9), (0, 0)))) for one in pictures])


def paper(colour=0.7):
    return np.full((300, 400, 3), colour, np.float32)


def placed(scene, subject, box=BOX, **how):
    return paste(crop_window(batch(scene), placement=Placement(box, **how)), subject)
