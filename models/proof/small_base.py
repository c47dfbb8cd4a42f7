"""The base of the proof models: a small UNet, and fixed stand-ins for a VAE and the encoders."""

import re
from typing import Any

import torch
from torch.nn import functional

NAME = "proof"
PREDICTION = "sample"
# They predict the clean picture, and are trained near pure noise. Their text has eight words and no doubt.
STEPS, MAX_TEXT_GUIDANCE = 4, 1.5
CELL, CHANNELS = 4, 12  # a latent cell is 4×4 pixels, kept as 2×2 colours
VOCABULARY = "grass", "sand", "snow", "clay", "water", "noon", "dusk", "night"
TEXT_WIDTH = 16
FACE_SIDE, FACE_PATCHES = 32, 4
FACE_WIDTH = CHANNELS + FACE_PATCHES**2


def unet_config(width: int) -> dict[str, Any]:
    """In diffusers' words: a UNet of SD1.5's kind, with two levels and attention on the lower one."""
    return {
        "in_channels": CHANNELS,
        "out_channels": CHANNELS,
        "block_out_channels": (width, width),
        "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D"),
        "up_block_types": ("CrossAttnUpBlock2D", "UpBlock2D"),
        "layers_per_block": 1,
        "attention_head_dim": 2,  # diffusers' name for the number of heads
        "cross_attention_dim": TEXT_WIDTH,
    }


def encode(images: torch.Tensor) -> torch.Tensor:
    """B×H×W×3 in 0..1 as B×12×H/4×W/4, of about unit variance."""
    return functional.pixel_unshuffle(functional.avg_pool2d(4 * images.movedim(3, 1) - 2, 2), 2)


def decode(latents: torch.Tensor) -> torch.Tensor:
    pixels = functional.interpolate(functional.pixel_shuffle(latents.float(), 2), scale_factor=2, mode="bicubic")
    return ((pixels + 2) / 4).clamp(0, 1).movedim(1, 3)


def encode_text(text: str) -> torch.Tensor:
    """1×8×16: a token for each word of the vocabulary, which is zero unless the text has that word."""
    words = re.findall(r"\w+", text.lower())
    present = torch.tensor([4.0 * (word in words) for word in VOCABULARY])
    return (torch.eye(len(VOCABULARY), TEXT_WIDTH) * present[:, None])[None]


def encode_face(images: torch.Tensor) -> torch.Tensor:
    """B×16×28: a token for each patch, with its 2×2 colours and its place."""
    colours = encode(functional.adaptive_avg_pool2d(images.movedim(3, 1), CELL * FACE_PATCHES).movedim(1, 3))
    places = 2 * torch.eye(FACE_PATCHES**2).expand(len(images), -1, -1)
    return torch.cat([colours.flatten(2).transpose(1, 2), places], dim=2)
