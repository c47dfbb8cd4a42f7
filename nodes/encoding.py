"""A recipe's plan as ComfyUI's conditioning, latent and schedule."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import comfy.model_management
import node_helpers
import nodes
import torch

from ..models.errors import InputError
from ..models.generation.guidance import Task
from ..models.generation.plan import Plan
from ..models.generation.presets import Preset

Conditioning = list[list[Any]]
BRANCHES = "scenemate_branches"  # the key under which a conditioning carries its `Branches`


@dataclass(frozen=True, eq=False)
class Branches:
    """What Dual Guider needs beyond the two conditionings."""

    task: Task
    text_guidance: float
    reference_guidance: float
    without_subject: Callable[[Conditioning], Conditioning]


def encode(
    plan: Plan, preset: Preset, model: Any, clip: Any, vae: Any, steps: int, variants: int
) -> tuple[Any, Conditioning, Conditioning, dict[str, torch.Tensor], torch.Tensor]:
    """MODEL, positive, negative, LATENT and SIGMAS, as the model's own graph would make them."""
    latent_format = model.get_model_object("latent_format")
    if vae.latent_channels != latent_format.latent_channels:
        raise InputError(
            f"The VAE has {vae.latent_channels} latent channels, but {preset.name} has "
            f"{latent_format.latent_channels}. Load the model's own VAE."
        )
    positive = _text(clip, plan.prompt)
    width, wanted = positive[0][0].shape[-1], model.model.model_config.unet_config["context_in_dim"]
    if width != wanted:
        raise InputError(
            f"The text encoder gives {width} numbers a token, but this model takes {wanted}. Load the model's own text "
            "encoder, and set the loader's type to its family."
        )
    negative = _text(clip, "") if preset.negative == "empty" else nodes.ConditioningZeroOut().zero_out(positive)[0]
    latents = [vae.encode(image) for image in plan.references]

    @cache
    def bare_latents() -> list[torch.Tensor]:
        return [vae.encode(image) for image in plan.bare_references]

    def without_subject(conditioning: Conditioning) -> Conditioning:
        """References that other nodes added stay, and so does all else: ControlNets, areas, ranges of steps."""
        bare = []
        for text, values in conditioning:
            added = [one for one in values.get("reference_latents", ()) if not any(one is ours for ours in latents)]
            bare.append([text, values | {"reference_latents": bare_latents() + added or None}])
        return bare

    values = {"reference_latents": latents, BRANCHES: Branches(plan.task, preset.cfg, 1, without_subject)}
    if preset.embedded_guidance is not None:
        values["guidance"] = preset.embedded_guidance
    positive, negative = (node_helpers.conditioning_set_values(side, values) for side in (positive, negative))

    cell = latent_format.spacial_downscale_ratio
    shape = plan.batch * variants, latent_format.latent_channels, plan.size[1] // cell, plan.size[0] // cell
    latent = {"samples": torch.zeros(shape, device=comfy.model_management.intermediate_device())}
    sigmas = nodes.NODE_CLASS_MAPPINGS["Flux2Scheduler"].execute(steps or preset.steps, *plan.size)[0]
    return model, positive, negative, latent, sigmas


def _text(clip: Any, text: str) -> Conditioning:
    return clip.encode_from_tokens_scheduled(clip.tokenize(text))
