"""The test photos: COCO's scenes with their outlines, and small made-up subjects."""

import json
import os
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from scenemate.models.arrays import to_float
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.copies import Thumbnail
from scenemate.models.io.reading import read_photo
from scenemate.models.vision import Reference, make_subject

DATA = Path(name).resolve() if (name := os.environ.get("SCENEMATE_TEST_DATA")) else None


def published(pattern):
    """Others' files in the folder of test photos, which a test of a format reads beside those that it writes."""
    files = sorted(DATA.glob(pattern)) if DATA else []
    assert files or not DATA, f"{DATA} has no {pattern}"
    return files


def load(path):
    return to_float(read_photo(path).srgb())


def coco_objects(data):
    """Photo, box and outline of each annotated object with both sides over 64 px."""
    instances = json.loads((data / "scenes" / "instances.json").read_text())
    files = {image["id"]: image["file_name"] for image in instances["images"]}
    for one in instances["annotations"]:
        x, y, width, height = one["bbox"]
        if min(width, height) > 64 and not one["iscrowd"]:
            photo = read_photo(data / "scenes" / files[one["image_id"]]).srgb()
            outline = np.zeros(photo.shape[:2], np.uint8)
            for polygon in one["segmentation"]:
                corners = np.rint((np.reshape(polygon, (-1, 2)) - 0.5) * 16).astype(np.int32)
                cv2.fillPoly(outline, [corners], 1, shift=4)
            yield photo, Box.between(x, y, x + width, y + height), outline > 0


def iou(view, outline):
    found = np.zeros(outline.shape, bool)
    found[view.box.slices] = cv2.resize(view.matte, view.box.size) > 0.5
    return (found & outline).sum() / (found | outline).sum()


def ball(colour=(0.9, 0.1, 0.1), size=(120, 120)):
    """H×W×4: an oval of one colour with a pale stripe, on transparent green."""
    width, height = size
    alpha = np.zeros((height, width), np.uint8)
    cv2.ellipse(alpha, (width // 2, height // 2), (width * 2 // 5, height * 2 // 5), 0, 0, 360, 255, -1, cv2.LINE_AA)
    pixels = np.where(alpha[..., None] > 0, np.float32(colour), np.float32((0, 1, 0)))
    pixels[height // 2 - 3 : height // 2 + 3, width // 3 : -width // 3] = 0.95
    return np.dstack([pixels, alpha / np.float32(255)])


def save_ball(path, size=(120, 120)):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(np.rint(ball(size=size) * 255).astype(np.uint8)).save(path)


def balls(count=1, name="ball"):
    """A subject that needs no network."""
    sizes = [(120, 120), (160, 100), (90, 150), (124, 120)]
    return make_subject([Reference.of("ball", ball(size=size)) for size in sizes[:count]], name)


def backdrop(width=400, height=300, seed=0):
    """A made-up scene with detail at every scale."""
    random = np.random.default_rng(seed)
    octaves = (
        random.standard_normal((max(height // n, 1), max(width // n, 1), 3), np.float32) * n**0.4
        for n in (2, 6, 18, 54)
    )
    scene = sum(cv2.resize(one, (width, height), interpolation=cv2.INTER_CUBIC) for one in octaves)
    return (0.5 + 0.012 * scene + 0.02 * scene.mean(axis=2, keepdims=True)).clip(0, 1)


def two_balls():
    """320×160 floats: a round ball on the left, and a narrow one whose box is 225,12,70,136."""
    photo = backdrop(320, 160)
    for left, size in ((0, (160, 160)), (220, (80, 160))):
        pixels = ball(size=size)
        photo[:, left : left + size[0]] += (pixels[..., :3] - photo[:, left : left + size[0]]) * pixels[..., 3:]
    return photo


def photographed(count, share):
    """Balls whose boxes cover that share of their photos."""
    subject = balls(count)
    sizes = [tuple(round(side / share**0.5) for side in view.box.size) for view in subject.views]
    views = (replace(view, origin=Thumbnail(b"", size)) for view, size in zip(subject.views, sizes, strict=True))
    return replace(subject, views=tuple(views))
