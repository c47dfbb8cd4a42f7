"""The networks that metrics rest on. Each is loaded on first use, and is none if its weights cannot be had."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from torch.nn.functional import normalize

from ..arrays import size_of
from ..errors import InputError
from ..imaging.box import Box
from ..networks.devices import default_device
from ..networks.pretrained import load_pretrained, loading

DETECTED = 0.25  # Grounding DINO's usual threshold


@dataclass
class MetricModels:
    """Pictures are H×W×3 uint8."""

    names: dict[str, str]  # of `clip`, `dino`, `detector` and `inception`: a folder, or a name on the hub
    missing: dict[str, str] = field(default_factory=dict)  # why one could not be loaded
    device: torch.device = field(default_factory=default_device)

    def has(self, role: str) -> bool:
        return getattr(self, f"_{role}") is not None

    @torch.no_grad()
    def clip_image(self, image: np.ndarray) -> torch.Tensor:
        """Not normalised, as FID takes it."""
        model, processor = self._clip
        return _pooled(model.get_image_features(**self._given(processor, images=Image.fromarray(image))))[0]

    @torch.no_grad()
    def clip_text(self, texts: Sequence[str]) -> torch.Tensor:
        model, processor = self._clip
        limit = model.config.text_config.max_position_embeddings
        given = self._given(processor, text=list(texts), padding=True, truncation=True, max_length=limit)
        return normalize(_pooled(model.get_text_features(**given)), dim=1)

    @torch.no_grad()
    def dino_image(self, image: np.ndarray) -> torch.Tensor:
        """The class token."""
        model, processor = self._dino
        return model(**self._given(processor, images=Image.fromarray(image))).last_hidden_state[0, 0].float().cpu()

    @torch.no_grad()
    def inception_image(self, image: np.ndarray) -> torch.Tensor:
        model, transform = self._inception
        return model(transform(Image.fromarray(image))[None].to(self.device))[0].float().cpu()

    @torch.no_grad()
    def detect(self, image: np.ndarray, noun: str) -> Box | None:
        """The likeliest thing of that class."""
        model, processor = self._detector
        given = self._given(processor, images=Image.fromarray(image), text=f"{noun.lower()}.")
        (found,) = processor.post_process_grounded_object_detection(
            model(**given), given["input_ids"], threshold=DETECTED, target_sizes=[image.shape[:2]]
        )
        if not len(found["scores"]):
            return None
        box = Box.between(*found["boxes"][found["scores"].argmax()].tolist()).clipped(size_of(image))
        return box if box.area else None

    @cached_property
    def _clip(self) -> Any:
        return self._pretrained("clip", transformers.CLIPModel, transformers.AutoProcessor)

    @cached_property
    def _dino(self) -> Any:
        return self._pretrained("dino", transformers.AutoModel, transformers.AutoImageProcessor)

    @cached_property
    def _detector(self) -> Any:
        return self._pretrained(
            "detector", transformers.AutoModelForZeroShotObjectDetection, transformers.AutoProcessor
        )

    @cached_property
    def _inception(self) -> Any:
        def load(name: str) -> Any:
            import timm
            from huggingface_hub import snapshot_download

            folder = (
                name
                if Path(name).is_dir()
                else snapshot_download(name, allow_patterns=["config.json", "model.safetensors"])
            )
            if not Path(folder, "model.safetensors").is_file():  # timm would take a pickle in its place
                raise FileNotFoundError("model.safetensors")
            model = timm.create_model(f"local-dir:{folder}", pretrained=True, num_classes=0).eval().to(self.device)
            return model, timm.data.create_transform(**timm.data.resolve_model_data_config(model))

        return self._loaded("inception", load)

    def _pretrained(self, role: str, architecture: Any, processor: Any) -> Any:
        def load(name: str) -> Any:
            model, _ = load_pretrained(architecture, name, dtype=torch.float32)
            return model.to(self.device), processor.from_pretrained(name, trust_remote_code=False)

        return self._loaded(role, load)

    def _loaded(self, role: str, load: Callable[[str], Any]) -> Any:
        try:
            with loading(self.names[role], f"Give its folder as --{role}."):
                return load(self.names[role])
        except InputError as error:
            self.missing[role] = str(error)
            return None

    def _given(self, processor: Any, **inputs: Any) -> Any:
        return processor(**inputs, return_tensors="pt").to(self.device)


def _pooled(output: Any) -> torch.Tensor:
    """transformers 4 returns the projected features themselves."""
    return getattr(output, "pooler_output", output).float().cpu()
