"""ObjectMate's public encoder: the winner of Google's Universal Image Embedding challenge (Shao and Cui, 2022).

It is OpenCLIP's ViT-H/14 and one linear layer down to 64 numbers. Its last stages see 290 px in overlapping patches.
"""

import re
from math import isqrt

import torch
from torch import nn

from ..errors import InputError

OVERLAPPED_GRID, OVERLAP = 24, 2  # the stages with 24 patches a side step 12 px, not 14; the others have 16 or 20
HEADS = 16  # of ViT-H and ViT-L alike
RENAMED = {
    r"^(module\.)?(backbone\.)?": "",
    r"^transformer\.resblocks": "blocks",
    r"\.attn\.": ".self_attn.",
    r"\.ln_(\d)": r".norm\1",
    r"\.mlp\.c_fc": ".linear1",
    r"\.mlp\.c_proj": ".linear2",
}


class UniversalEncoder(nn.Module):
    def __init__(self, width: int, layers: int, patch: int, grid: int, projected: int, output: int) -> None:
        super().__init__()
        stride = patch - OVERLAP * (grid == OVERLAPPED_GRID)
        self.side = (grid - 1) * stride + patch
        self.conv1 = nn.Conv2d(3, width, patch, stride, bias=False)
        self.class_embedding = nn.Parameter(torch.empty(width))
        self.positional_embedding = nn.Parameter(torch.empty(grid**2 + 1, width))
        self.ln_pre, self.ln_post = nn.LayerNorm(width), nn.LayerNorm(width)
        self.blocks = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(width, HEADS, 4 * width, 0, "gelu", batch_first=True, norm_first=True)
                for _ in range(layers)
            )
        )
        self.proj = nn.Parameter(torch.empty(width, projected))
        self.fc1 = nn.Linear(projected, output)

    @staticmethod
    def from_weights(weights: dict[str, torch.Tensor]) -> "UniversalEncoder":
        """From a checkpoint of the authors' training scripts. Its `fc2` is the classifier that it was trained with."""
        for pattern, name in RENAMED.items():
            weights = {re.sub(pattern, name, key): value for key, value in weights.items()}
        if not {"conv1.weight", "positional_embedding", "fc1.weight"} <= weights.keys():
            raise InputError("it has no backbone.conv1, backbone.positional_embedding and fc1")
        width, _, patch, _ = weights["conv1.weight"].shape
        layers = sum(key.endswith("norm1.weight") for key in weights)
        output, projected = weights["fc1.weight"].shape
        with torch.device("meta"):
            model = UniversalEncoder(
                width, layers, patch, isqrt(len(weights["positional_embedding"]) - 1), projected, output
            )
        model.load_state_dict({key: value for key, value in weights.items() if "fc2" not in key}, assign=True)
        return model

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        patches = self.conv1(pixels).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.class_embedding.expand(len(patches), 1, -1), patches], 1) + self.positional_embedding
        return self.fc1(self.ln_post(self.blocks(self.ln_pre(tokens))[:, 0]) @ self.proj)
