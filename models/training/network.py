"""What training and sampling ask of a family of models, and sampling itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from ..errors import InputError
from ..generation.card import Card
from ..generation.guidance import Weights, branch_weights
from ..generation.plan import Plan
from ..generation.presets import Preset
from ..generation.references import scene_channels
from .bases import Base
from .files import Tensors

# From each picture's noisy latent, C×h×w, and its timestep, to what the denoiser makes of it.
Predictor = Callable[[Sequence[torch.Tensor], torch.Tensor], Sequence[torch.Tensor]]


@dataclass(frozen=True, eq=False)
class Condition:
    """What the denoiser is told about one picture. No tensor has a batch dimension."""

    text: Tensors
    references: tuple[torch.Tensor, ...]
    scene: torch.Tensor | None  # the channels that follow the noisy latent


@dataclass(frozen=True, eq=False)
class Network(ABC):
    base: Base
    card: Card
    preset: Preset

    @abstractmethod
    def noised(
        self, clean: torch.Tensor, noise: torch.Tensor, level: float
    ) -> tuple[torch.Tensor, float, torch.Tensor]:
        """For a level of noise from 0 to 1: the denoiser's input, its timestep, and the output that is wanted."""

    @abstractmethod
    def predictor(self, conditions: Sequence[Condition]) -> Predictor:
        """The denoiser for these pictures. Whatever does not change from step to step is worked out here."""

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


@torch.no_grad()
def guided(
    network: Network, branches: Sequence[Sequence[Condition]], weights: Weights, noise: torch.Tensor, steps: int
) -> torch.Tensor:
    """Latents from `noise`. The branches are in the order of their weights, and one that weighs nothing is not run."""
    run = [(weight, network.predictor(branch)) for weight, branch in zip(weights, branches, strict=True) if weight]

    def predict(noisy: torch.Tensor, time: torch.Tensor) -> torch.Tensor:
        times = time.to(noisy.device).expand(len(noisy))
        outputs = [weight * torch.stack(list(branch(list(noisy), times))).float() for weight, branch in run]
        return torch.stack(outputs).sum(dim=0)

    return network.denoise(predict, noise.to(network.base.device), steps)


def branches_of(
    task: str, positive: Sequence[Condition], bare: Sequence[Condition], no_text: Tensors
) -> list[Sequence[Condition]]:
    """The three branches of `Weights`, given the pictures' conditions with and without their references."""
    negative, bare_negative = ([replace(one, text=no_text) for one in side] for side in (positive, bare))
    return [positive, negative, bare_negative if task == "subject" else bare]


def sample(
    network: Network,
    plan: Plan,
    seed: int = 0,
    steps: int = 0,
    text_guidance: float | None = None,
    reference_guidance: float | None = None,
) -> torch.Tensor:
    """The plan's pictures, B×H×W×3. A seed gives the noise that it gives in ComfyUI."""
    base, preset = network.base, network.preset
    text = preset.cfg if text_guidance is None else text_guidance
    reference = preset.reference_guidance if reference_guidance is None else reference_guidance
    weights = branch_weights(plan.task, text, reference)
    if weights.bare and not plan.bare:
        raise InputError("Removal has no references to guide by. Leave the reference guidance at 1.")
    prompt = base.encode_text(plan.prompt or "")
    no_text = base.encode_text("") if preset.negative == "empty" else {name: 0 * one for name, one in prompt.items()}
    bare = network.conditions(plan.bare, prompt) if plan.bare and weights.bare else []
    branches = branches_of(plan.task, network.conditions(plan, prompt), bare, no_text)
    shape = plan.batch, base.channels, plan.size[1] // base.cell, plan.size[0] // base.cell
    noise = torch.randn(shape, generator=torch.Generator().manual_seed(seed))
    return base.decode(guided(network, branches, weights, noise, steps or preset.steps))
