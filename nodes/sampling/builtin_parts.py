"""A built-in base's fixed functions, with as much of a VAE and a CLIP as encoding and decoding call."""

import comfy.latent_formats
import torch

from ...models.generation.builtin import BuiltIn
from ..host.stock_nodes import Conditioning


class BuiltInFormat(comfy.latent_formats.LatentFormat):
    def __init__(self, parts: BuiltIn) -> None:
        self.latent_channels, self.spacial_downscale_ratio = parts.CHANNELS, parts.CELL


class BuiltInVae:
    def __init__(self, parts: BuiltIn) -> None:
        self.latent_channels, self.encode, self.decode = parts.CHANNELS, parts.encode, parts.decode


class BuiltInClip:
    def __init__(self, parts: BuiltIn) -> None:
        self.tokenize = parts.encode_text

    def encode_from_tokens_scheduled(self, tokens: torch.Tensor) -> Conditioning:
        return [[tokens, {}]]
