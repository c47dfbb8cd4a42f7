"""FLOPs a step of FLUX.2 klein 4B at full size, counted on the meta device: `edit` beside the official graph."""

import common
import torch
from torch.utils.flop_counter import FlopCounterMode

from scenemate.models.generation.plan import Request
from scenemate.models.generation.presets import PRESETS
from scenemate.models.generation.recipes import edit
from scenemate.models.imaging import crop_window
from support.comfyui import import_comfyui
from support.photos import photographed
from support.setups import MASK, SCENE

import_comfyui()
import comfy.cli_args  # noqa: E402

comfy.cli_args.args.use_pytorch_cross_attention = True  # the others ask the device for its free memory
from support.probes.small import FLUX2, flux  # noqa: E402

KLEIN_4B = {"hidden_size": 3072, "num_heads": 24, "depth": 5, "depth_single_blocks": 20, "context_in_dim": 7680}
network = flux(FLUX2 | KLEIN_4B, device="meta")


def teraflops(size, references):
    def latent(width, height):
        return torch.empty(1, 128, height // 16, width // 16, device="meta")

    text, time = torch.empty(1, 512, 7680, device="meta"), torch.empty(1, device="meta")
    with FlopCounterMode(display=False) as counter:
        network(latent(*size), time, text, ref_latents=[latent(*one) for one in references], transformer_options={})
    return counter.get_total_flops() / 1e12


common.table("Views", "Share of its photo", "`edit`", "Official graph", "Ratio")
for views, share in ((1, 0.3), (2, 0.3), (3, 0.15), (3, 0.3), (3, 0.8)):
    plan = edit.insertion(PRESETS["FLUX.2 klein"], photographed(views, share), crop_window(SCENE, MASK), Request())
    ours = teraflops(plan.size, [(image.shape[2], image.shape[1]) for image in plan.references])
    official = teraflops((1024, 1024), [(1024, 1024)] * (1 + views))  # it scales every image to 1 MP
    common.row(views, f"{share:.0%}", f"{ours:.0f}", f"{official:.0f}", f"{ours / official:.2f}")
