"""Crop Window plus Stitch, as nodes and from Python, beside the Inpaint Crop and Stitch pack in the same run.

SCENEMATE_PEER names the folder of that pack.
"""

import os
import sys
import tracemalloc

import common
import cv2
import numpy as np

from scenemate.models.imaging import crop_window, stitch
from support import trials
from support.comfyui import import_comfyui
from support.photos import load

import_comfyui()
from scenemate.nodes.window_nodes import CropWindow, Stitch  # noqa: E402

CASES = [((1224, 816), 200), ((6000, 4000), 800), ((6000, 4000), 2400), ((12000, 8000), 1600)]  # scene, placement
PEER = os.environ.get("SCENEMATE_PEER")
PEER_LIMIT = 30e6  # pixels; it needs minutes beyond


def peer(scene, mask):
    import inpaint_cropandstitch as pack

    inputs = pack.InpaintCropImproved.INPUT_TYPES()["required"]
    settings = {name: spec[1]["default"] for name, spec in inputs.items() if len(spec) > 1}
    # Without a GPU this is the faster of its two modes.
    settings |= {"output_target_width": 1024, "output_target_height": 1024, "device_mode": "cpu (compatible)"}
    stitcher, image, _ = pack.InpaintCropImproved().inpaint_crop(image=scene, mask=mask, **settings)
    pack.InpaintStitchImproved().inpaint_stitch(stitcher, image)


def measure(size, side):
    rng = np.random.default_rng(0)
    trial = trials.draw(cv2.resize(photo, size), photo[100:300, 200:400], rng, side)
    scene, mask, sampled = map(trials.batch, (trial.scene, trial.placement, trials.run(trial, rng)[1]))
    python = common.timed(lambda: stitch(crop_window(scene, mask), sampled))
    nodes = common.timed(lambda: Stitch.execute(CropWindow.execute(scene, mask)[0], sampled))
    tracemalloc.start()  # it sees NumPy's and OpenCV's arrays, which are all that is allocated
    Stitch.execute(CropWindow.execute(scene, mask)[0], sampled)
    memory = tracemalloc.get_traced_memory()[1] / scene.nbytes
    tracemalloc.stop()
    theirs = ["not run", ""]
    if PEER and size[0] * size[1] < PEER_LIMIT:
        spent = common.timed(lambda: peer(scene, mask), repeats=1)[0]
        theirs = [f"{spent:.1f}", f"{spent / nodes[0]:.1f}"]
    scale = f"{size[0] * size[1] / 1e6:.0f} MP", f"{side} px"
    common.row(*scale, f"{nodes[0]:.2f}", f"{python[0]:.2f}", *theirs, f"{memory:.1f}")


sys.path += [PEER] if PEER else []
common.table(
    "Scene", "Placement", "Nodes, CPU-s", "Python, CPU-s", "Peer, CPU-s", "Peer ÷ nodes", "Peak memory ÷ scene's"
)
photo = load(common.photos() / "scenes" / "000000403385.jpg")
for case in CASES:
    measure(*case)
