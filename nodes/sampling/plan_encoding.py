"""A recipe's plan as ComfyUI's model, conditioning, latent and schedule."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import comfy.model_management
import node_helpers
import torch

from ...models.errors import InputError
from ...models.generation.guidance import TaskName
from ...models.generation.plan import Canvas, Plan
from ...models.generation.presets import Preset
from ...models.generation.reference_attention import scene_channels
from ..host.stock_nodes import Conditioning, call
from .addme_patch import face_conds
from .canvas_patch import canvas_conds, with_canvas
from .reference_patch import reference_conds
from .text_encoding import Models, encode_text, sees_images

BRANCHES = "scenemate_branches"  # the key under which a conditioning carries its `Branches`


@dataclass(frozen=True, eq=False)
class Branches:
    """What Dual Guider needs beyond the two conditionings."""

    task: TaskName
    text_guidance: float
    reference_guidance: float
    without_subject: Callable[[Conditioning], Conditioning]  # of the positive for insertion, else of the negative
    negative_lacks: dict[str, Any]  # the subject, where it is left out of the negative for the stock guider's sake


def encode(
    plan: Plan, preset: Preset, models: Models, steps: int, variants: int
) -> tuple[Any, Conditioning, Conditioning, dict[str, torch.Tensor], torch.Tensor]:
    """MODEL, positive, negative, LATENT and SIGMAS, as the model's own graph would make them."""
    channels = models.model.get_model_object("latent_format").latent_channels
    if models.vae.latent_channels != channels:
        raise InputError(
            f"The VAE has {models.vae.latent_channels} latent channels, but {preset.name} has {channels}. Load the "
            "model's own VAE."
        )
    positive = encode_text(plan.prompt, plan, preset, models)
    negative = _negative(plan, preset, models, positive)
    pictures, latent = _pictures(plan, preset, models, variants)

    @cache
    def bare() -> tuple[Conditioning | None, dict[str, Any]]:
        """Encoded only if a guider asks, since at the default γI of 1 none does."""
        if plan.bare is None:
            raise InputError(f"{preset.name} is given no references to guide by. Set reference_guidance to 1.")
        text = plan.prompt if plan.task == "insertion" else ""
        encoded = encode_text(text, plan.bare, preset, models) if sees_images(preset) else None
        return encoded, _pictures(plan.bare, preset, models, variants)[0]

    def without_subject(conditioning: Conditioning) -> Conditioning:
        """References that other nodes added stay, and so does all else: ControlNets, areas, ranges of steps."""
        (encoded, bare_pictures), ours, result = bare(), pictures.get("reference_latents", ()), []
        for text, values in conditioning:
            added = [one for one in values.get("reference_latents") or () if not any(one is own for own in ours)]
            references = bare_pictures.get("reference_latents", []) + added or None
            result.append(
                [encoded[0][0] if encoded else text, values | bare_pictures | {"reference_latents": references}]
            )
        return result

    # These are guided against the branch with no subject, so a stock sampler's cfg is their γI.
    against_bare = preset.recipe == "addme" or (preset.card is not None and plan.task == "insertion")
    lacking = {"model_conds": pictures["model_conds"]} if against_bare else {}
    values = pictures | {BRANCHES: Branches(plan.task, preset.cfg, preset.reference_guidance, without_subject, lacking)}
    if preset.embedded_guidance is not None:
        values["guidance"] = preset.embedded_guidance
    if preset.reference_method:
        values["reference_latents_method"] = preset.reference_method
    if preset.card and (side := preset.card.size_conditioning):
        values |= {"width": side, "height": side}
    positive, negative = (node_helpers.conditioning_set_values(one, values) for one in (positive, negative))
    if against_bare:
        negative = without_subject(negative)
    model = _patched(models.model, preset)
    return model, positive, negative, latent, _sigmas(model, plan, preset, steps or preset.steps)


def _negative(plan: Plan, preset: Preset, models: Models, positive: Conditioning) -> Conditioning:
    if preset.negative == "empty":
        return encode_text("", plan, preset, models)
    return call("ConditioningZeroOut", conditioning=positive)


def _pictures(
    plan: Plan, preset: Preset, models: Models, variants: int
) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
    """The plan's images as entries of a conditioning, and the LATENT that sampling starts from."""
    if plan.canvas:
        return _canvas(plan.canvas, models, variants)
    latent_format = models.model.get_model_object("latent_format")
    cell, frames = latent_format.spacial_downscale_ratio, [1] * (latent_format.latent_dimensions - 2)
    shape = plan.batch * variants, latent_format.latent_channels, *frames, plan.size[1] // cell, plan.size[0] // cell
    latent = {"samples": torch.zeros(shape, device=comfy.model_management.intermediate_device())}
    if not preset.card:
        return {"reference_latents": [_latent(models.vae, image) for image in plan.references]}, latent
    if preset.recipe == "addme" and plan.references:
        conds = face_conds(plan.references[0], preset.card, models.clip_vision)
    else:
        conds = reference_conds([latent_format.process_in(_latent(models.vae, image)) for image in plan.references])
    values: dict[str, Any] = {"model_conds": conds}
    if plan.scene:
        background = latent_format.process_in(_latent(models.vae, plan.scene.image))
        values["noise_concat"] = scene_channels(background, plan.scene.mask)
    return values, latent


def _canvas(canvas: Canvas, models: Models, variants: int) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
    def repeated(batch: torch.Tensor) -> torch.Tensor:
        """In Stitch's order. Left to the host, an inpainting model's images would be repeated in another."""
        return batch.repeat(variants, *[1] * (batch.ndim - 1))

    samples, hole = _latent(models.vae, canvas.image), (canvas.redraw > 0).float()[:, None]
    size = canvas.image.shape[2], canvas.image.shape[1]
    cells = canvas.target.rescaled(size, (samples.shape[3], samples.shape[2]))
    latent = {
        "samples": repeated(samples[(..., *cells.slices)]),
        "noise_mask": repeated(canvas.redraw[(slice(None), None, *canvas.target.slices)]),
    }
    if models.model.model.model_config.unet_config["in_channels"] == samples.shape[1]:  # no inpainting model
        return {}, latent
    blanked = _latent(models.vae, (canvas.image - 0.5) * (1 - hole.movedim(1, 3)) + 0.5)
    if canvas.target.size == size:
        return {"concat_latent_image": repeated(blanked), "concat_mask": repeated(hole)}, latent
    return {"model_conds": canvas_conds(models.model, samples, blanked, hole, cells)}, latent


def _latent(vae: Any, images: torch.Tensor) -> torch.Tensor:
    """One by one, since Qwen's VAE would take a batch for the frames of a video."""
    return torch.cat([vae.encode(image[None]) for image in images])


def _patched(model: Any, preset: Preset) -> Any:
    """A copy with the patches of the official graph. A shift or a cache that the artist set before stays."""
    if preset.shift is not None:
        if "model_sampling" not in model.object_patches:
            model = call("ModelSamplingAuraFlow", model=model, shift=preset.shift)
        return call("CFGNorm", model=model, strength=1.0)
    if preset.kv_cache and not any(key.endswith("default_ref_method") for key in model.object_patches):
        return call("FluxKVCache", model=model)
    if preset.recipe == "grid":
        return with_canvas(call("DifferentialDiffusion", model=model))
    return model


def _sigmas(model: Any, plan: Plan, preset: Preset, steps: int) -> torch.Tensor:
    if preset.scheduler == "flux2":
        return call("Flux2Scheduler", steps=steps, width=plan.size[0], height=plan.size[1])
    return call("BasicScheduler", model=model, scheduler=preset.scheduler, steps=steps, denoise=plan.denoise)
