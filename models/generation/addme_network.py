"""AddMe's network, which both runtimes attach to SD1.5's transformer blocks. With F the input of text attention:

F'  = F + PortraitAttention×N(F)
out = TextAttention(F, text) + IdAdapter(F', face tokens)
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn

from .reference_attention import attend

SD15_WIDTHS = (320, 320, 640, 640, 1280, 1280, 1280, 1280, 1280, 1280, 640, 640, 640, 320, 320, 320)
PORTRAIT_LAYERS = 4

FaceMemory = list[tuple[torch.Tensor, torch.Tensor]]  # each block's keys and values, B×tokens×width


@dataclass(frozen=True)
class Sizes:
    widths: Sequence[int] = SD15_WIDTHS  # of the transformer blocks, in the order that they run
    heads: int = 8
    face_width: int = 1280  # of the image encoder's last layer but one
    token_width: int = 768  # of the text's tokens, and so of the face's
    portrait_layers: int = PORTRAIT_LAYERS  # 0 after stage one


class IdAdapter(nn.Module):
    """Cross-attention to the face, with its own four matrices. The last starts at zero."""

    def __init__(self, width: int, token_width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.to_q, self.to_kv = nn.Linear(width, width, bias=False), nn.Linear(token_width, 2 * width, bias=False)
        self.to_out = nn.Linear(width, width)
        for one in self.to_out.parameters():
            nn.init.zeros_(one)

    def forward(self, features: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        return self.to_out(attend(self.to_q(features), keys, values, self.heads))


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.norm = heads, nn.LayerNorm(width)
        self.to_qkv, self.to_out = nn.Linear(width, 3 * width, bias=False), nn.Linear(width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        queries, keys, values = self.to_qkv(self.norm(x)).chunk(3, dim=2)
        return x + self.to_out(attend(queries, keys, values, self.heads))


class PortraitAttention(nn.Module):
    """Residual self-attention. Its last norm's gain starts at zero, so stage two starts where stage one ended."""

    def __init__(self, width: int, heads: int, layers: int) -> None:
        super().__init__()
        self.layers, self.norm = (
            nn.Sequential(*(SelfAttention(width, heads) for _ in range(layers))),
            nn.LayerNorm(width),
        )
        nn.init.zeros_(self.norm.weight)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + self.norm(self.layers(features))


class AddMe(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        face, heads, layers = sizes.face_width, sizes.heads, sizes.portrait_layers
        # Two layers with no bias give the paper's 46.58M for stage one, which no single layer does.
        self.projection = nn.Sequential(
            nn.Linear(face, face, bias=False), nn.GELU(), nn.Linear(face, sizes.token_width, bias=False)
        )
        self.adapters = nn.ModuleList(IdAdapter(width, sizes.token_width, heads) for width in sizes.widths)
        self.portraits = nn.ModuleList(
            PortraitAttention(width, heads, layers) if layers else nn.Identity() for width in sizes.widths
        )

    def remember(self, face: torch.Tensor) -> FaceMemory:
        """From the image encoder's B×tokens×width. It is the same at every step."""
        tokens = self.projection(face)
        return [adapter.get_submodule("to_kv")(tokens).chunk(2, dim=2) for adapter in self.adapters]

    def forward(self, block: int, features: torch.Tensor, memory: FaceMemory | None) -> torch.Tensor:
        """What is added to a block's text attention.

        A dropped face is zeros. Its values are then zeros too, so whatever the queries are, only the bias is left.
        """
        if memory is None:
            return self.adapters[block].get_parameter("to_out.bias").to(features.dtype)
        return self.adapters[block](self.portraits[block](features), *memory[block])
