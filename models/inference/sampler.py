"""From a plan to pictures, through diffusers."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from ..errors import InputError
from ..generation.guidance import Weights, branch_weights
from ..generation.plan import Plan
from ..io.tensor_files import Tensors
from .diffusion_model import Condition, DiffusionModel


@torch.no_grad()
def guided(
    diffusion: DiffusionModel,
    branches: Sequence[Sequence[Condition]],
    weights: Weights,
    noise: torch.Tensor,
    steps: int,
) -> torch.Tensor:
    """Latents from `noise`. The branches are in the order of their weights, and one that weighs nothing is not run."""
    run = [(weight, diffusion.predictor(branch)) for weight, branch in zip(weights, branches, strict=True) if weight]

    def predict(noisy: torch.Tensor, time: torch.Tensor) -> torch.Tensor:
        times = time.to(noisy.device).expand(len(noisy))
        outputs = [weight * torch.stack(list(branch(list(noisy), times))).float() for weight, branch in run]
        return torch.stack(outputs).sum(dim=0)

    return diffusion.denoise(predict, noise.to(diffusion.base.device), steps)


def branches_of(
    task: str, positive: Sequence[Condition], bare: Sequence[Condition], no_text: Tensors
) -> list[Sequence[Condition]]:
    """The three branches of `Weights`, given the pictures' conditions with and without their references."""
    negative, bare_negative = ([replace(one, text=no_text) for one in side] for side in (positive, bare))
    return [positive, negative, bare_negative if task == "subject" else bare]


def sample(
    diffusion: DiffusionModel,
    plan: Plan,
    seed: int = 0,
    steps: int = 0,
    text_guidance: float | None = None,
    reference_guidance: float | None = None,
    variants: int = 1,
) -> torch.Tensor:
    """The plan's pictures, B×H×W×3. A seed gives the noise that it gives in ComfyUI."""
    base, preset = diffusion.base, diffusion.preset
    text = preset.cfg if text_guidance is None else text_guidance
    reference = preset.reference_guidance if reference_guidance is None else reference_guidance
    weights = branch_weights(plan.task, text, reference)
    if weights.bare and not plan.bare:
        raise InputError("Removal has no references to guide by. Leave the reference guidance at 1.")
    prompt = base.encode_text(plan.prompt or "")
    no_text = base.encode_text("") if preset.negative == "empty" else {name: 0 * one for name, one in prompt.items()}
    bare = diffusion.conditions(plan.bare, prompt) if plan.bare and weights.bare else []
    branches = branches_of(plan.task, diffusion.conditions(plan, prompt), bare, no_text)
    shape = plan.batch * variants, base.channels, plan.size[1] // base.cell, plan.size[0] // base.cell
    noise = torch.randn(shape, generator=torch.Generator().manual_seed(seed))
    latents = (guided(diffusion, branches, weights, one, steps or preset.steps) for one in noise.chunk(variants))
    return torch.cat([base.decode(one) for one in latents])
