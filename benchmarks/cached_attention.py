"""How many times faster cached reference attention samples than the paper's grid.

Full-size UNets with random weights, three references, and the code that `scenemate insert --model` runs. A run is the
references' pass, if there is one, and 30 steps; a few are timed, and scaled. SDXL needs 6 GB in bf16 and 11 in fp32.
"""

import argparse
import json
import sys
import time
from dataclasses import replace
from statistics import median
from types import SimpleNamespace

import torch
from diffusers import UNet2DConditionModel

from scenemate.models.generation.card import Card
from scenemate.models.generation.presets import TRAINED_STEPS, trained_preset
from scenemate.models.training.network import Condition
from scenemate.models.training.objectmate import ObjectMate, ReferenceAttention
from scenemate.models.vision.hardware import default_device, fast_dtype

UNETS = {
    "sd15": {"cross_attention_dim": 768},  # the rest are diffusers' defaults
    "sdxl": {
        "block_out_channels": (320, 640, 1280),
        "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
        "up_block_types": ("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
        "transformer_layers_per_block": (1, 2, 10),
        "attention_head_dim": (5, 10, 20),
        "cross_attention_dim": 2048,
        "use_linear_projection": True,
        "addition_embed_type": "text_time",
        "addition_time_embed_dim": 256,
        "projection_class_embeddings_input_dim": 2816,
    },
}
DEVICE = default_device()
DTYPE = fast_dtype(DEVICE)


def random(*shape):
    return torch.randn(shape, device=DEVICE)


def full_size(settings):
    with torch.device("meta"):
        unet = UNet2DConditionModel(in_channels=9, **settings).to(DTYPE)
    unet.to_empty(device=DEVICE).set_attn_processor(ReferenceAttention())
    # Drawing billions of numbers would take longer than the measurement, so the layers share one pool of them.
    pool = random(max(one.numel() for one in unet.parameters())).to(DTYPE)
    for name, one in unet.state_dict().items():
        if one.ndim > 1:
            torch.mul(pool[: one.numel()].view(one.shape), one[0].numel() ** -0.5, out=one)
        else:
            one.fill_(name.endswith("weight"))
    return unet


def seconds(job):
    """CPU time on a CPU, so that other programs count for little."""
    clock = time.process_time if DEVICE.type == "cpu" else time.perf_counter
    started, result = clock(), job()
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return clock() - started, result


@torch.no_grad()
def ratio(name, cell, steps):
    unet, side = full_size(UNETS[name]), cell // 8
    text = {"context": random(77, unet.config.cross_attention_dim)} | (
        {"pooled": random(1280)} if name == "sdxl" else {}
    )
    condition = Condition(text, tuple(random(3, 4, side, side)), random(5, side, side))
    card = Card("insertion", name, "", cell, size_conditioning=cell if name == "sdxl" else None)
    given, totals = ([random(4, side, side)], torch.tensor([500.0], device=DEVICE)), {}
    for form in ("cached", "grid"):
        network = ObjectMate(SimpleNamespace(denoiser=unet), replace(card, form=form), trained_preset(card))
        once, predict = seconds(lambda network=network: network.predictor([condition]))
        timed = [seconds(lambda predict=predict: predict(*given)[0]) for _ in range(steps)]
        assert timed[-1][1].isfinite().all()
        step = median(spent for spent, _ in timed)
        totals[form] = once + TRAINED_STEPS * step
        print(f"{name} {form}: {once:.2f} s once, {step:.2f} s a step, {totals[form]:.1f} s in all", file=sys.stderr)
    print(f"{name}: {unet.num_parameters() / 1e6:.0f}M parameters, {DTYPE}, {DEVICE}", file=sys.stderr)
    return round(totals["grid"] / totals["cached"], 2)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--json", action="store_true")
parser.add_argument("--cell", type=int, default=512, help="the side of the window and of each view")
parser.add_argument("--steps", type=int, default=3, help="how many to time")
options = parser.parse_args()
ratios = {name: ratio(name, options.cell, options.steps) for name in UNETS}
print(json.dumps(ratios) if options.json else "\n".join(f"{name}: {one}× faster" for name, one in ratios.items()))
