"""TAEF2, a small trained VAE for FLUX.2, as the simplest real model: it gives back what it was shown."""

from functools import cache

import torch

from .comfyui import import_comfyui


@cache
def taef2(data):
    """A function from an H×W×3 picture to its reconstruction."""
    import_comfyui()
    from comfy.taesd.taesd import TAESD

    vae = TAESD(*(str(data / "models" / f"taef2_{part}.safetensors") for part in ("encoder", "decoder")), 128).eval()

    @torch.no_grad()
    def round_trip(image):
        pixels = vae.decode(vae.encode(2 * torch.from_numpy(image).permute(2, 0, 1)[None] - 1))
        return ((pixels[0].permute(1, 2, 0) + 1) / 2).clamp(0, 1).contiguous().numpy()

    return round_trip
