"""How near the truth a label comes back, when a model saw it at less than half its size and drew it perfectly."""

from dataclasses import replace

import common
import numpy as np
from path_tracing import Shot, Thing, developed, enlarged

from scenemate.models.generation.plan import Request
from scenemate.models.generation.presets import PRESETS
from scenemate.models.generation.recipes import plan_insertion
from scenemate.models.imaging import Placement, crop_window, stitch
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.pixels import shrink
from scenemate.models.vision import Reference, make_subject
from support.real_vae import taef2
from support.trials import batch, psnr

THINGS = Thing("003_cracker_box", 75), Thing("005_tomato_soup_can", 20), Thing("006_mustard_bottle", 20)
PHOTO_LIGHT, SCENE_LIGHTS = "lebombo", ("st_fagans_interior", "venice_sunset")
TIMES = 9  # 2700×2250 px, of which the thing is half as high


def exposure(light):
    return 0.7 / np.quantile(light[..., :3][light[..., 3] > 0.9].max(axis=1), 0.95)


def subject_of(shot):
    """Photographed under another light, and from a little farther off."""
    photo = enlarged(replace(shot, environment=PHOTO_LIGHT, distance=6, field=11, size=(150, 150)), TIMES)
    cutout = np.dstack([developed(photo[..., :3], exposure(photo)), photo[..., 3]])
    return make_subject([Reference.of("thing", cutout.astype(np.float32))])


def stitched(shot):
    """The truth, the label's pixels, and the results without and with the photo's detail."""
    full = enlarged(shot, TIMES)
    scene, truth = (developed(one[..., :3], exposure(full)) for one in (enlarged(shot.empty, TIMES), full))
    window = crop_window(batch(scene), placement=Placement(Box.around(full[..., 3] > 0.5)))
    window = plan_insertion(PRESETS["FLUX.2 klein"], subject_of(shot), window, Request()).window
    answer = batch(taef2(common.photos())(window.cropped(truth[None], "image")[0].numpy()))
    results = (stitch(window, answer, detail=detail).image[0].numpy() for detail in (0, 1))
    return truth, shrink(full[..., 3] > 0.9, 0.06 * np.sqrt(full[..., 3].sum())), *results


def shots():
    for thing in THINGS:
        for light in SCENE_LIGHTS:
            yield Shot(thing, light, pitch=14, field=27, aim=0.45, size=(300, 250), samples=49, bounces=2)


if __name__ == "__main__":
    common.table("Thing", "Light", "Stitch alone, dB", "With the photo's detail, dB", "Gain (target 6)")
    for shot in shots():
        truth, label, *results = stitched(shot)
        alone, exact = (psnr(one[label], truth[label]) for one in results)
        common.row(shot.thing.name, shot.environment, *(f"{one:.1f}" for one in (alone, exact, exact - alone)))
