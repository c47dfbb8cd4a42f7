"""How many times faster cached reference attention samples than the paper's grid.

Full-size UNets with random weights, three references, and the code that `scenemate insert --model` runs. A run is the
references' pass, if there is one, and 30 steps; a few are timed, and scaled. SDXL needs 6 GB in bf16 and 11 in fp32.
"""

import argparse
import json
import sys
from dataclasses import replace
from statistics import median
from types import SimpleNamespace

import common
import torch
from full_size import DEVICE, DTYPE, UNETS, full_size, random, seconds

from scenemate.models.generation.card import Card
from scenemate.models.generation.presets import TRAINED_STEPS, trained_preset
from scenemate.models.inference.diffusion_model import Condition
from scenemate.models.inference.objectmate_model import ObjectMateModel, ReferenceAttention


@torch.no_grad()
def measured(name, cell, steps):
    """The seconds of a whole run in each form."""
    unet, side = full_size(UNETS[name]), cell // 8
    unet.set_attn_processor(ReferenceAttention())
    text = {"context": random(77, unet.config.cross_attention_dim)} | (
        {"pooled": random(1280)} if name == "sdxl" else {}
    )
    condition = Condition(text, tuple(random(3, 4, side, side)), random(5, side, side))
    card = Card("insertion", name, "", cell, size_conditioning=cell if name == "sdxl" else None)
    given, totals = ([random(4, side, side)], torch.tensor([500.0], device=DEVICE)), {}
    for form in ("cached", "grid"):
        network = ObjectMateModel(SimpleNamespace(denoiser=unet), replace(card, form=form), trained_preset(card))
        once, predict = seconds(lambda network=network: network.predictor([condition]))
        timed = [seconds(lambda predict=predict: predict(*given)[0]) for _ in range(steps)]
        assert timed[-1][1].isfinite().all()
        step = median(spent for spent, _ in timed)
        totals[form] = once + TRAINED_STEPS * step
        print(f"{name} {form}: {once:.2f} s once, {step:.2f} s a step, {totals[form]:.1f} s in all", file=sys.stderr)
    print(f"{name}: {unet.num_parameters() / 1e6:.0f}M parameters, {DTYPE}, {DEVICE}", file=sys.stderr)
    return totals


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--json", action="store_true")
parser.add_argument("--cell", type=int, default=512, help="the side of the window and of each view")
parser.add_argument("--steps", type=int, default=3, help="how many to time")
options = parser.parse_args()
runs = {name: measured(name, options.cell, options.steps) for name in UNETS}
ratios = {name: round(one["grid"] / one["cached"], 2) for name, one in runs.items()}
if options.json:
    print(json.dumps(ratios))
else:
    common.table("UNet", "Grid, s", "Cached, s", "Grid ÷ cached")
    for name, one in runs.items():
        common.row(name, f"{one['grid']:.0f}", f"{one['cached']:.0f}", ratios[name])
