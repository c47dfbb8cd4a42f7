"""A pasted thing's mean colour beside the one that a path tracer gives it in the same scene."""

from dataclasses import dataclass, replace

import common
import cv2
import numpy as np
import torch
from path_tracing import Shot, Sun, Thing, developed, matte, traced
from skimage.color import rgb2lab

from scenemate.models.generation.recipes.paste import paste
from scenemate.models.imaging import Placement, crop_window
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.pixels import blur, shrink
from scenemate.models.vision import Reference, make_subject

WHITE, CREAM, TEAL = (0.83, 0.83, 0.83), (0.8, 0.72, 0.55), (0.15, 0.45, 0.45)
SKY = (0.25, 0.32, 0.45)
# A wall out of sight, whose shadow covers the place and leaves the rest in the sun.
SHADE = {"environment": SKY, "sun": Sun(90, 50), "props": (Thing("crate", 90, at=(3.2, 0), size=5),)}
TUNED = (
    [
        Thing("005_tomato_soup_can", 20),
        Thing("003_cracker_box", 60),
        Thing("vase", 0, WHITE),
        Thing("crate", 30, CREAM),
    ],
    [{"environment": "lebombo"}, {"environment": "rooitou_park"}, {"sun": Sun(50, 40, 15)}, SHADE],
    # The colour that the camera's white balance left: none, a halogen lamp's, a weak bulb's, a cloud's.
    [(1, 1, 1), (1, 0.72, 0.45), (1, 0.5, 0.14), (0.85, 0.95, 1.1)],
)
UNSEEN = (
    [
        Thing("006_mustard_bottle"),
        Thing("painted_wooden_stool", 25),
        Thing("bottle", 0, CREAM),
        Thing("carton", 35, WHITE),
        Thing("horse", -20, TEAL),
    ],
    [{"environment": name} for name in ("st_fagans_interior", "studio_small_03", "venice_sunset")]
    + [{"environment": SKY, "sun": Sun(-40, 50)}, SHADE | {"sun": Sun(80, 45, 1, (5, 4.6, 4))}],
    [(1, 1, 1), (1, 0.8, 0.6), (1, 0.58, 0.24), (0.78, 0.92, 1.15)],
)
FLOORS = [
    (0.4, 0.4, 0.4),
    (0.36, 0.22, 0.11),
    (0.65, 0.62, 0.56),
    (0.12, 0.12, 0.13),
    (0.13, 0.22, 0.08),
    (0.2, 0.3, 0.42),
]
PAPERS = {"white": (245, 245, 245), "blue": (64, 128, 217), "mint": (166, 230, 199), "pink": (245, 184, 199)}
MUG = Thing("mug", 0, WHITE, (-0.8, 0.3), 0.4)


@dataclass(frozen=True)
class Case:
    cutout: np.ndarray  # the thing in even white light
    scene: np.ndarray
    with_mug: np.ndarray  # the scene with a white mug beside the place
    white: tuple  # the mug's middle
    truth: np.ndarray


def cases(things, lights, casts):
    random = np.random.default_rng(len(things))
    for light in lights:
        for thing in things:
            props = tuple(
                Thing(str(random.choice(["carton", "ball", "vase", "crate"])), 40 * x, _paint(random), (x, z), 0.8)
                for x, z in ((-1.7, -1.5), (-0.6, -2.4), (0.9, -2.0), (1.5, -0.7))
            )
            floor, texture = FLOORS[random.integers(len(FLOORS))], str(random.choice(["brick", "gravel", "grass", ""]))
            shot = Shot(thing, floor=floor, texture=texture, floor_radius=4, pitch=14, size=(192, 144), **light)
            shot = replace(shot, environment_turn=int(random.integers(360)), props=shot.props + props)
            cover, mug = matte(shot)[..., None], replace(shot, thing=MUG)
            studio = Shot(thing, (1, 1, 1), floor=WHITE, pitch=shot.pitch, size=shot.size)
            cutout = np.dstack([developed(_clean(studio)), cover])
            empty, full = _clean(shot.empty), _clean(replace(shot, props=(*shot.props, MUG)))
            with_mug = np.where(matte(mug)[..., None] > 0, full, empty)
            for cast in casts:
                # A camera meters for the middle grey of the whole picture, and is up to a stop out.
                gain = np.multiply(cast, 0.18 * 2 ** random.uniform(-1, 0.7))
                gain /= np.minimum(empty * cast, 8 * np.median(empty)).mean()
                scene, beside, truth = (developed(one, gain) for one in (empty, with_mug, full))
                yield Case(cutout, scene, beside, mug.pixel((MUG.at[0], 0.2, MUG.at[1] + 0.16)), truth)


def _paint(random):
    return tuple((random.uniform(0.1, 0.7) * random.uniform(0.45, 1, 3)).round(2).tolist())


def _clean(shot):
    return blur(traced(shot), 0.7)


def error(case, picture):
    """CIE ΔE between the mean colours of the thing, then its parts: lightness, and colour."""
    inside = shrink(case.cutout[..., 3] > 0.99, 1)
    difference = rgb2lab(picture)[inside].mean(axis=0) - rgb2lab(case.truth)[inside].mean(axis=0)
    return np.linalg.norm(difference), abs(difference[0]), np.linalg.norm(difference[1:])


def errors(case):
    subject, box = make_subject([Reference.of("thing", case.cutout)]), Box.around(case.cutout[..., 3] > 0.02)
    ways = (case.scene, {"match_light": 0}), (case.scene, {}), (case.with_mug, {"white": case.white})
    windows = (crop_window(torch.from_numpy(scene)[None], placement=Placement(box, **how)) for scene, how in ways)
    return [error(case, paste(window, subject).image[0].numpy()) for window in windows]


def on_paper(cutout, colour):
    """The thing's mean levels on a sweep of paper that darkens to the top and the corners, with grain, as a JPEG."""
    x, y = np.meshgrid(np.linspace(-1, 1, 640), np.linspace(-1, 1, 480))
    light = (0.9 + 0.1 * np.tanh(4 * y)) * (1 - 0.1 * (x**2 + y**2))
    levels = light[..., None] * colour + np.random.default_rng(0).normal(0, 2, (480, 640, 1))
    scene = cv2.imdecode(cv2.imencode(".jpg", levels.clip(0, 255).astype(np.uint8))[1], cv2.IMREAD_COLOR)
    window = crop_window(torch.from_numpy(scene / np.float32(255))[None], placement=Placement(Box(240, 160, 160, 240)))
    result = paste(window, make_subject([Reference.of("thing", cutout)]))
    return 255 * result.image[0][result.matte[0] > 0.99].mean(dim=0).numpy()


if __name__ == "__main__":
    common.table("Things and lights", "Pictures", "Setting", "ΔE", "In lightness", "In colour")
    for title, group in {"tuned on": TUNED, "not tuned on": UNSEEN}.items():
        found = [errors(case) for case in cases(*group)]
        for way, means in zip(("`--match-light 0`", "none", "`--white`"), np.mean(found, axis=0), strict=True):
            common.row(title, len(found), way, *(f"{one:.1f}" for one in means))

    common.table("A white carton on paper", "Red", "Green", "Blue")
    carton = next(cases([Thing("carton", 35, WHITE)], TUNED[1][2:], TUNED[2])).cutout
    for name, colour in PAPERS.items():
        common.row(name, *(f"{one:.0f}" for one in on_paper(carton, colour)))
