"""Crop Window plus Stitch, as nodes and from Python, beside the Inpaint Crop and Stitch pack in the same run.

SCENEMATE_PEER names the folder of that pack.
"""

import os
import sys
import tracemalloc
from functools import partial

import common
import cv2
import numpy as np
from direct_nodes import node

from scenemate.models.generation.plan import Request
from scenemate.models.generation.presets import PRESETS
from scenemate.models.generation.recipes import plan_insertion
from scenemate.models.imaging import crop_window, stitch
from scenemate.models.imaging.box import Box
from scenemate.models.vision import Reference, make_subject
from support import trials
from support.photos import load

CASES = [((1224, 816), 200), ((6000, 4000), 800), ((6000, 4000), 2400)]  # scene, placement
PEER = os.environ.get("SCENEMATE_PEER")


def peer(scene, mask, **changes):
    import inpaint_cropandstitch as pack

    inputs = pack.InpaintCropImproved.INPUT_TYPES()["required"]
    settings = {name: spec[1]["default"] for name, spec in inputs.items() if len(spec) > 1}
    # Without a GPU this is the faster of its two modes.
    settings |= {"output_target_width": 1024, "output_target_height": 1024, "device_mode": "cpu (compatible)"}
    stitcher, image, _ = pack.InpaintCropImproved().inpaint_crop(image=scene, mask=mask, **settings | changes)
    pack.InpaintStitchImproved().inpaint_stitch(stitcher, image)


def jobs(trial, rng):
    """By name: what Crop Window is given, the window that Stitch is given, and what a model made of it."""
    scene, truth, mask = map(trials.batch, (trial.scene, trial.truth, trial.placement))
    window, sampled, _ = trials.run(trial, rng)
    yield "a new subject, which SAM outlines", {"scene": scene, "mask": mask}, window, sampled
    cutout = np.dstack([trial.truth, trial.alpha])[Box.around(trial.placement > 0).slices]
    plan = plan_insertion(PRESETS["FLUX.2 klein"], make_subject([Reference.of("oval", cutout)]), window, Request())
    sampled = trials.spoil(plan.references[0][0].numpy(), rng)
    yield "a draft, with its detail put back", {"scene": scene, "mask": mask}, plan.window, sampled
    window = crop_window(**(inputs := {"scene": truth, "mask": mask, "task": "removal"}))
    yield "a removal", inputs, window, trials.spoil(window.cropped(trial.scene[None], "image")[0].numpy(), rng)


def from_python(inputs, window, sampled):
    crop_window(**inputs).image  # noqa: B018
    stitch(window, sampled)


def as_nodes(inputs, window, sampled):
    node("CropWindow", **inputs)()
    node("Stitch", window=window, image=sampled)()


def measure(size, side):
    rng = np.random.default_rng(0)
    trial = trials.draw(cv2.resize(photo, size), photo[100:300, 200:400], rng, side)
    scene, mask = trials.batch(trial.scene), trials.batch(trial.placement)
    theirs = [
        common.timed(partial(peer, scene, mask, mask_fill_holes=fill), 1)[0] if PEER else np.nan for fill in (1, 0)
    ]
    for name, inputs, window, sampled in jobs(trial, rng):
        given = inputs, window, trials.batch(sampled)
        tracemalloc.start()  # it sees NumPy's and OpenCV's arrays, and not SAM's
        as_nodes(*given)
        memory = tracemalloc.get_traced_memory()[1] / scene.nbytes
        tracemalloc.stop()
        nodes, python = (common.timed(partial(way, *given))[0] for way in (as_nodes, from_python))
        figures = *(f"{one:.2f}" for one in (nodes, python)), *(f"{one:.1f}" for one in (*theirs, theirs[0] / nodes))
        common.row(f"{size[0] * size[1] / 1e6:.0f} MP", f"{side} px", name, *figures, f"{memory:.1f}")


sys.path += [PEER] if PEER else []
times = "Nodes", "Python", "Peer", "Peer, filling no holes", "Peer ÷ nodes"
common.table("Scene", "Placement", "Job", *times, "Peak memory ÷ scene's")
photo = load(common.photos() / "scenes" / "000000403385.jpg")
for case in CASES:
    measure(*case)
