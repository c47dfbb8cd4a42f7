"""Restore Detail's trials: a real labelled object, warped, relit, and with its lettering smeared."""

from functools import cache

import cv2
import numpy as np

from scenemate.models.imaging.box import Box
from scenemate.models.imaging.pixels import blur, mix
from scenemate.models.networks import Networks
from scenemate.models.vision import Reference, make_subject
from scenemate.models.vision.restore.detail import restore_detail

from .photos import load
from .trials import psnr

# Each photo, with the object's box and the label's.
LABELLED = {
    "can": ("can/00.jpg", Box(330, 150, 380, 670), Box(350, 255, 310, 110)),
    "can, all of it": ("can/00.jpg", Box(330, 150, 380, 670), Box(355, 255, 310, 520)),
    "clock": ("clock/04.jpg", Box(215, 100, 590, 860), Box(340, 410, 350, 370)),
    "bowl": ("berry_bowl/04.jpg", Box(110, 385, 730, 560), Box(415, 600, 270, 260)),
}


@cache
def subject_in(file, box):
    return make_subject([Reference(file.name, load(file), box=box)], networks=Networks())


def garbled(data, name, seed):
    """The true picture, the spoiled one, the object's box in them, and the label's mask."""
    file, box, label = LABELLED[name]
    photo, random = load(data / "subjects" / file), np.random.default_rng(seed)
    masks = np.zeros((*photo.shape[:2], 2), np.float32)
    masks[(*subject_in(data / "subjects" / file, box).views[0].box.slices, 0)], masks[(*label.slices, 1)] = 1, 1

    corners = np.float32([(box.x, box.y), (box.right, box.y), (box.right, box.bottom), (box.x, box.bottom)])
    turn = cv2.getRotationMatrix2D(tuple(corners.mean(0).tolist()), random.uniform(-10, 10), random.uniform(0.7, 1.1))
    moved = cv2.transform(corners[None], turn)[0] + random.uniform(-0.04, 0.04, (4, 2)) * box.size
    y, x = np.mgrid[: photo.shape[0], : photo.shape[1]].astype(np.float32)
    bend = np.dstack([x + 3 * np.sin(y / 90 + random.uniform(0, 6)), y + 3 * np.sin(x / 90 + random.uniform(0, 6))])
    places = cv2.perspectiveTransform(bend, cv2.getPerspectiveTransform(np.float32(moved), corners))
    truth = cv2.remap(photo, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    masks = cv2.remap(masks, places, None, cv2.INTER_LINEAR)
    light = (
        random.uniform(0.7, 1) * random.uniform(0.88, 1, 3) * (1 + random.uniform(-0.3, 0.3) * (x[..., None] / 512 - 1))
    )
    truth = (truth.clip(0, 1) ** random.uniform(0.85, 1.2) * light).clip(0, 1).astype(np.float32)

    jitter = blur(random.standard_normal(places.shape, np.float32), 3)
    smeared = blur(
        cv2.remap(truth, np.dstack([x, y]) + 1.5 * jitter / jitter.std(), None, cv2.INTER_LINEAR),
        random.uniform(1.5, 4),
    )
    spoiled = mix(truth, smeared, blur(np.ascontiguousarray(masks[..., 1]), 2).clip(0, 1))
    return truth, spoiled, Box.around(masks[..., 0] > 0.5), masks[..., 1] > 0.5


def restored(image, place, subject):
    result = image.copy()
    if found := restore_detail(image, place, subject):
        result[found.box.slices] = found.pixels
    return result


def gain(data, name, seed):
    """How many dB better the label is."""
    (file, box, _), (truth, spoiled, place, label) = LABELLED[name], garbled(data, name, seed)
    result = restored(spoiled, place, subject_in(data / "subjects" / file, box))
    return psnr(result[label], truth[label]) - psnr(spoiled[label], truth[label])
