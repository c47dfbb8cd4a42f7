"""The proof models on unseen objects, by form, number of references and γI, sampled through diffusers and stitched."""

import argparse
from pathlib import Path

import common
import numpy as np

from scenemate.models.generation.plan import Request
from scenemate.models.generation.recipes import plan_insertion
from scenemate.models.imaging import crop_window, stitch
from scenemate.models.inference.checkpoints import load_model
from scenemate.models.inference.sampler import sample
from support.proof import WEIGHTS, trial

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("checkpoints", nargs="*", type=Path, default=sorted(WEIGHTS.glob("insertion-*.safetensors")))
parser.add_argument("--objects", type=int, default=50)
options = parser.parse_args()


def judged(one, result):
    return one.has_its_form(result), one.has_its_colours(result), one.error(result)


def written(form, colours, error):
    return f"{form:.0%}", f"{colours:.0%}", f"{error:.3f}"


def measured(network, number, views, guidance):
    one = trial(number)
    window = crop_window(one.scene, one.mask, resolution=network.card.cell, square=True)
    plan = plan_insertion(network.preset, one.subject(views or 1), window, Request())
    sampled = sample(network, plan if views else plan.bare, seed=number, reference_guidance=guidance)
    result = stitch(window, sampled).image[0].numpy()
    return *judged(one, result), one.overlap(result), *one.shade(result)


common.table(
    *("Model", "References", "γI", "Shape and pattern right", "Colours right", "Error in the box", "Box IoU"),
    *("Shade in the shadow", "Opposite it"),
)
ovals = [judged(one, one.flat_oval()) for one in map(trial, range(options.objects))]
common.row("a flat oval", "", "", *written(*np.mean(ovals, axis=0)), "", "", "")
for path in options.checkpoints:
    network = load_model(str(path))
    for views, guidance in ((0, 1), (1, 1), (1, 2), (3, 1), (3, 2)):
        results = [measured(network, number, views, guidance) for number in range(options.objects)]
        *identity, overlap, shadow, opposite = np.nanmean(results, axis=0)
        figures = *written(*identity), f"{overlap:.2f}", f"{shadow:.0%}", f"{opposite:.0%}"
        common.row(network.card.form, views, guidance if views else "any", *figures)
