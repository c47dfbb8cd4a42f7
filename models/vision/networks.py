"""DINOv2 and SAM 2.1, each loaded on first use, behind calls that take and give plain arrays."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import InputError
from ..imaging.pixels import resize, to_float
from .weights import ENCODER, OUTLINER, default_folder, find_weights

GRID = 32  # DINOv2 patches a side
PATCH = 14
SAM_SIDE = 1024
MEAN, DEVIATION = np.array([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], np.float32)  # ImageNet's
CORNERS = (2, 3)  # SAM's labels for a box's first and last corner; 1 is a point on the thing, 0 one off it

Prompt = Sequence[tuple[float, float, int]]  # x and y in 0..1, and a label


class Networks:
    def __init__(self, folders: Sequence[Path] = (), device: torch.device | None = None) -> None:
        self.folders = list(folders) or [default_folder()]
        self.device = device or torch.device("cuda" if torch.cuda.is_available() else "cpu")

    def features(self, image: np.ndarray) -> torch.Tensor:
        """GRID² × 384 unit vectors, one for each patch of the picture squeezed to a square."""
        with self._running():
            tokens = self._encoder(self._input(image, GRID * PATCH)).last_hidden_state[0, 1:]
        return torch.nn.functional.normalize(tokens.float().cpu(), dim=1)

    def embed(self, image: np.ndarray) -> list[torch.Tensor]:
        """What `outlines` needs to know of a picture. This is the slow part of SAM."""
        with self._running():
            return self._outliner.get_image_embeddings(self._input(image, SAM_SIDE))

    def outlines(self, embedding: list[torch.Tensor], prompts: Sequence[Prompt]) -> tuple[torch.Tensor, torch.Tensor]:
        """Three readings of each prompt: N×256×256 logits, and SAM's own estimate of each one's IoU."""
        logits, quality = [], []
        for prompt in prompts:
            points = torch.tensor([[prompt]], device=self.device)
            with self._running():
                output = self._outliner(
                    image_embeddings=embedding,
                    input_points=points[..., :2] * SAM_SIDE,
                    input_labels=points[..., 2].long(),
                )
            logits.append(output.pred_masks[0, 0].float().cpu())
            quality.append(output.iou_scores[0, 0].float().cpu())
        return torch.cat(logits), torch.cat(quality)

    @cached_property
    def _encoder(self) -> Any:
        from transformers import Dinov2Model

        return self._load(Dinov2Model, ENCODER)

    @cached_property
    def _outliner(self) -> Any:
        from transformers import Sam2Model

        return self._load(Sam2Model, OUTLINER)

    def _load(self, architecture: Any, repository: str) -> Any:
        from safetensors import SafetensorError
        from transformers.utils import logging

        folder = find_weights(repository, self.folders)
        bars = logging.is_progress_bar_enabled()
        logging.disable_progress_bar()
        try:
            # SAM's checkpoint is the video model's; only its image part is built.
            settings = json.loads((folder / "config.json").read_bytes())
            config = architecture.config_class.from_dict(
                settings | {"model_type": architecture.config_class.model_type}
            )
            return architecture.from_pretrained(folder, config=config, use_safetensors=True).to(self.device).eval()
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(
                f"The model in {folder} is damaged ({error}). Delete that folder and run again."
            ) from error
        finally:
            if bars:
                logging.enable_progress_bar()

    def _input(self, image: np.ndarray, side: int) -> torch.Tensor:
        pixels = (to_float(resize(image, (side, side))) - MEAN) / DEVIATION
        return torch.from_numpy(pixels).permute(2, 0, 1)[None].to(self.device)

    @contextmanager
    def _running(self) -> Iterator[None]:
        """bf16 where the hardware has it; emulated, it runs at a third of fp32's speed."""
        if self.device.type == "cuda":
            native = torch.cuda.get_device_capability(self.device)[0] >= 8
        else:
            native = self.device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
        with torch.no_grad(), torch.autocast(self.device.type if native else "cpu", torch.bfloat16, enabled=native):
            yield
