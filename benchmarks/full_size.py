"""Networks of the real size with random weights, and the time that they take."""

import time

import torch
from diffusers import UNet2DConditionModel

from scenemate.models.networks.devices import default_device, fast_dtype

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
    return filled(lambda: UNet2DConditionModel(in_channels=9, **settings))


def filled(build):
    with torch.device("meta"):
        network = build().to(DTYPE)
    network.to_empty(device=DEVICE)
    # Drawing billions of numbers would take longer than the measurement, so the layers share one pool of them.
    pool = random(max(one.numel() for one in network.parameters())).to(DTYPE)
    for name, one in network.state_dict().items():
        if one.ndim > 1:
            torch.mul(pool[: one.numel()].view(one.shape), one[0].numel() ** -0.5, out=one)
        else:
            one.fill_(name.endswith("weight"))
    return network


def seconds(job):
    """CPU time on a CPU, so that other programs count for little."""
    clock = time.process_time if DEVICE.type == "cpu" else time.perf_counter
    started, result = clock(), job()
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return clock() - started, result
