"""The proof models' fixed codec and vocabulary, with as much of a VAE and a CLIP as encoding and decoding call."""

import comfy.latent_formats
import torch

from ..models.generation import proof
from .core import Conditioning


class ProofFormat(comfy.latent_formats.LatentFormat):
    latent_channels, spacial_downscale_ratio = proof.CHANNELS, proof.CELL


class ProofCodec:
    latent_channels = proof.CHANNELS
    encode, decode = staticmethod(proof.encode), staticmethod(proof.decode)


class ProofWords:
    def tokenize(self, text: str) -> torch.Tensor:
        return proof.encode_text(text)

    def encode_from_tokens_scheduled(self, tokens: torch.Tensor) -> Conditioning:
        return [[tokens, {}]]
