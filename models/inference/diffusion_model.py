"""What training and sampling ask of a family of models, and sampling itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch

from ..generation.card import Card
from ..generation.plan import Plan
from ..generation.presets import Preset
from ..generation.reference_attention import scene_channels
from ..io.tensor_files import Tensors
from .bases import Base

# From each picture's noisy latent, C×h×w, and its timestep, to what the denoiser makes of it.
Predictor = Callable[[Sequence[torch.Tensor], torch.Tensor], Sequence[torch.Tensor]]


@dataclass(frozen=True, eq=False)
class Condition:
    """What the denoiser is told about one picture. No tensor has a batch dimension."""

    text: Tensors
    references: tuple[torch.Tensor, ...]
    scene: torch.Tensor | None  # the channels that follow the noisy latent


@dataclass(frozen=True, eq=False)
class DiffusionModel(ABC):
    base: Base
    card: Card
    preset: Preset
    takes_batches: ClassVar[bool] = True  # or its pictures go through the denoiser one by one

    @abstractmethod
    def noised(
        self, clean: torch.Tensor, noise: torch.Tensor, level: float
    ) -> tuple[torch.Tensor, float, torch.Tensor]:
        """For a level of noise from 0 to 1: the denoiser's input, its timestep, and the output that is wanted."""

    @abstractmethod
    def predictor(self, conditions: Sequence[Condition]) -> Predictor:
        """The denoiser for these pictures. Whatever does not change from step to step is worked out here."""

    def predict_once(
        self, conditions: Sequence[Condition], noisy: Sequence[torch.Tensor], times: torch.Tensor
    ) -> Sequence[torch.Tensor]:
        """For training, where no second step could use what is kept."""
        return self.predictor(conditions)(noisy, times)

    @abstractmethod
    def denoise(self, predict: Callable[..., torch.Tensor], noise: torch.Tensor, steps: int) -> torch.Tensor:
        """From noise to clean latents, on the schedule that ComfyUI uses for this model."""

    @property
    def module(self) -> torch.nn.Module:
        """What is trained, and what a checkpoint's names are of."""
        return self.base.denoiser

    def to(self, device: torch.device) -> None:
        self.base.to(device)

    def encode_reference(self, images: torch.Tensor) -> torch.Tensor:
        return self.base.encode(images)

    def conditions(self, plan: Plan, text: Tensors) -> list[Condition]:
        """One for each picture of the plan. Those that have the same references share their tensors."""
        encoded = [list(self.encode_reference(image)) for image in plan.references]
        scenes: Any = [None] * plan.batch
        if plan.scene:
            scenes = scene_channels(self.base.encode(plan.scene.image), plan.scene.mask)
        return [
            Condition(text, tuple(one[index % len(one)] for one in encoded), scenes[index])
            for index in range(plan.batch)
        ]
