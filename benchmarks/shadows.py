"""A paste's aimed shadow beside the one that a path tracer gives the same thing, under sun from all sides."""

import common
import numpy as np
import torch
from path_tracing import Shot, Sun, Thing, matte, traced, vertices

from scenemate.models.generation.recipes.paste import paste
from scenemate.models.imaging import Placement, crop_window
from scenemate.models.imaging.box import Box
from scenemate.models.vision import Reference, make_subject

TUNED = "005_tomato_soup_can", "003_cracker_box", "vase", "bowl", "crate", "table"
UNSEEN = "006_mustard_bottle", "painted_wooden_stool", "bottle", "mug", "lamp", "carton", "chair", "horse"
FLOOR = 0.6


def shots(name):
    """Two cameras, with four suns each."""
    random = np.random.default_rng(list(name.encode()))
    for camera, (low, high) in enumerate([(8, 20), (20, 32)]):
        thing, pitch = Thing(name, round(random.uniform(-45, 45))), round(random.uniform(low, high))
        for azimuth in range(22 + 45 * camera, 360, 90):
            sun = Sun(azimuth, round(random.uniform(30, 60)))
            yield Shot(thing, (0, 0, 0), sun=sun, pitch=pitch, field=46, aim=0.1, samples=4, bounces=1)


def true_shadow(shot):
    """Where the floor gets less than half of the sun, and the pixel on which the shadow of the thing's top falls."""
    towards = shot.sun.direction
    lit = shot.floor[0] * shot.sun.strength[0] * towards[1] / np.pi
    shadow = traced(shot)[..., 1] < lit / 2
    shadow[: max(round(shot.pixel((0, 0, -10))[1]), 0)] = False
    points = vertices(shot.thing)
    highest = points[points[:, 1] > 0.97 * points[:, 1].max()]
    top = (highest.min(axis=0) + highest.max(axis=0)) / 2
    return shadow, shot.pixel(top - towards * top[1] / towards[1])


def overlap(shot, aimed=True):
    """IoU on the floor that the thing leaves in sight. A paste's shadow is where it takes 20% of the level."""
    cover, (truth, tip) = matte(shot), true_shadow(shot)
    subject = make_subject([Reference.of("thing", np.dstack([np.full((*cover.shape, 3), 0.5, np.float32), cover]))])
    placement = Placement(Box.around(cover > 0.02), shadow_to=tip if aimed else None)
    result = paste(crop_window(torch.full((1, *cover.shape, 3), FLOOR), placement=placement), subject)
    drawn, seen = result.image[0, ..., 1].numpy() < 0.8 * FLOOR, (cover == 0) & (result.matte[0].numpy() < 0.02)
    return (drawn & truth & seen).sum() / ((drawn | truth) & seen).sum()


if __name__ == "__main__":
    common.table("Things", "Pictures", "IoU when aimed (target 0.70)", "Lowest", "IoU when not aimed")
    groups = {"six that were tuned on": TUNED, "the eight below, not tuned on": UNSEEN} | {
        name: (name,) for name in UNSEEN
    }
    scores = {name: [(overlap(one), overlap(one, False)) for one in shots(name)] for name in TUNED + UNSEEN}
    for title, names in groups.items():
        aimed, unaimed = np.concatenate([scores[name] for name in names]).T
        common.row(title, len(aimed), *(f"{one:.2f}" for one in (aimed.mean(), aimed.min(), unaimed.mean())))
