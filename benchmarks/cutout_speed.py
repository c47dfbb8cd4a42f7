"""CPU-seconds of a paste from five photos, first and again, and of a cut-out beside transformers' own SAM recipe."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import common
import numpy as np
import torch
from transformers import Sam2ImageProcessor, Sam2Model, Sam2Processor

from scenemate.models.io.disk_cache import DiskCache
from scenemate.models.networks import Networks
from scenemate.models.networks.weights import OUTLINER, default_folders, find_weights
from scenemate.models.vision import make_subject, read_references

data, command = common.photos(), Path(sys.executable).with_name("scenemate")
photos = data / "subjects" / "colorful_sneaker"  # there are five


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


common.table("`scenemate insert` from five photos", "CPU-seconds")
with tempfile.TemporaryDirectory() as folder:
    line = [command, "insert", data / "scenes" / "000000403385.jpg", "--reference", photos, "--box", "300,300,120,120"]
    for run in ("the first time", "the second time"):
        before, settings = children_seconds(), os.environ | {"SCENEMATE_CACHE": folder}
        subprocess.run([*line, "--output", "out.png"], cwd=folder, env=settings, check=True, capture_output=True)
        common.row(run, f"{children_seconds() - before:.1f}")

references, networks = read_references([photos]), Networks(cache=DiskCache(None))
model = Sam2Model.from_pretrained(find_weights(OUTLINER, default_folders()))
processor = Sam2Processor(Sam2ImageProcessor())


def recipe():
    """The first example on SAM 2's page in transformers' documentation."""
    image = references[0].image
    point = np.divide(image.shape[1::-1], 2).tolist()
    inputs = processor(images=image, input_points=[[[point]]], input_labels=[[[1]]], return_tensors="pt")
    with torch.no_grad():
        processor.post_process_masks(model(**inputs).pred_masks, inputs["original_sizes"])


def finished(count):
    return make_subject(references, networks=networks).views[:count]


make_subject(references[:1], networks=networks)  # loads the networks
common.table("With the networks loaded", "CPU-seconds a photo")
common.row("transformers' SAM 2.1 recipe, which must be told a point", f"{common.timed(recipe)[0]:.2f}")
for title, count in (("SceneMate, five photos of which one view is used", 1), ("SceneMate, all five used", 5)):
    common.row(title, f"{common.timed(lambda count=count: finished(count), 1)[0] / len(references):.2f}")
