"""Bases that lie in the pack itself, so that their checkpoints need no other file."""

from typing import Any, Protocol

import torch

from ..proof import small_base


class BuiltIn(Protocol):
    """An untrained UNet, and fixed functions in place of a VAE, a text encoder and a face encoder."""

    PREDICTION: str
    STEPS: int
    MAX_TEXT_GUIDANCE: float
    CELL: int
    CHANNELS: int
    FACE_SIDE: int
    FACE_WIDTH: int

    def unet_config(self, width: int) -> dict[str, Any]: ...
    def encode(self, images: torch.Tensor) -> torch.Tensor: ...
    def decode(self, latents: torch.Tensor) -> torch.Tensor: ...
    def encode_text(self, text: str) -> torch.Tensor: ...
    def encode_face(self, images: torch.Tensor) -> torch.Tensor: ...


BUILT_IN: dict[str, BuiltIn] = {small_base.NAME: small_base}  # by family


def card_fields(family: str) -> dict[str, Any]:
    """What a checkpoint's card must carry for this family, where it differs from Stable Diffusion."""
    own = BUILT_IN.get(family)
    return {"latent_cell": own.CELL, "steps": own.STEPS, "max_text_guidance": own.MAX_TEXT_GUIDANCE} if own else {}
