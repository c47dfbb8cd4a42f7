"""Encoders that replace the default: from transformers or timm, or the one that ObjectMate's authors used."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..arrays import to_float
from ..errors import InputError
from .pretrained import load_pretrained, loading
from .residence import Residence
from .universal_encoder import UniversalEncoder

Normalisation = tuple[Sequence[float], Sequence[float]]  # each channel's mean and deviation
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
CLIP = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
ADVICE = (
    "An encoder is a folder with a transformers or timm vision model (config.json, model.safetensors, and for "
    "transformers preprocessor_config.json), or the Universal Image Embedding winner as a .safetensors file."
)


@dataclass(frozen=True, eq=False)
class Backbone:
    side: int
    run: Callable[[np.ndarray], torch.Tensor]  # from B×side×side×3 uint8 to B×D


def normalised(images: np.ndarray, statistics: Normalisation, device: torch.device) -> torch.Tensor:
    """B×H×W×3 pictures as a network takes them."""
    mean, deviation = torch.tensor(statistics, device=device)
    pixels = torch.tensor(images, device=device) / 255 if images.dtype == np.uint8 else torch.tensor(to_float(images))
    return ((pixels.to(device) - mean) / deviation).permute(0, 3, 1, 2)


def load_backbone(path: Path, residence: Residence) -> Backbone:
    with loading(path, ADVICE):
        if path.is_file():
            model, side, statistics, forward = _universal(path)
        elif "model_type" in json.loads((path / "config.json").read_bytes()):
            model, side, statistics, forward = _transformers(path)
        else:
            model, side, statistics, forward = _timm(path)
    summon = residence.admit(model.eval().to(residence.dtype))

    @torch.no_grad()
    def run(images: np.ndarray) -> torch.Tensor:
        summon()
        return forward(normalised(images, statistics, residence.device).to(residence.dtype)).flatten(1)

    return Backbone(side, run)


Loaded = tuple[torch.nn.Module, int, Normalisation, Callable[[torch.Tensor], torch.Tensor]]


def _universal(file: Path) -> Loaded:
    from safetensors.torch import load_file

    model = UniversalEncoder.from_weights(load_file(file))
    return model, model.side, CLIP, model


def _timm(folder: Path) -> Loaded:
    import timm

    model: Any = timm.create_model(f"local-dir:{folder}", pretrained=True, num_classes=0)
    settings = model.pretrained_cfg
    return model, settings["input_size"][-1], (settings["mean"], settings["std"]), model


def _transformers(folder: Path) -> Loaded:
    import transformers

    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    projected = config.architectures == ["CLIPVisionModelWithProjection"]
    kind = transformers.CLIPVisionModelWithProjection if projected else transformers.AutoModel
    model, lacking = load_pretrained(kind, folder)
    has_pooler = not any("pooler" in key for key in lacking)  # a classifier's checkpoint has none
    if not (model.main_input_name == "pixel_values" or hasattr(model, "get_image_features")):
        raise InputError(f"it is {config.model_type}, which takes text")

    def forward(pixels: torch.Tensor) -> torch.Tensor:
        output = getattr(model, "get_image_features", model)(pixel_values=pixels)
        if isinstance(output, torch.Tensor):
            return output
        if projected or (has_pooler and output.get("pooler_output") is not None):
            return output["image_embeds" if projected else "pooler_output"]
        states = output.last_hidden_state
        return states[:, 0] if states.ndim == 3 else states.mean((2, 3))

    settings = json.loads((folder / "preprocessor_config.json").read_bytes())
    size = (settings.get("do_center_crop", True) and settings.get("crop_size")) or settings["size"]
    side = size if isinstance(size, int) else size.get("height") or size["shortest_edge"]
    return model, side, (settings["image_mean"], settings["image_std"]), forward
