"""A canvas exists only inside the model: samplers, hints, previews and Stitch all see the window alone."""

from dataclasses import dataclass
from typing import Any

import comfy.conds
import torch
from comfy.patcher_extension import WrappersMP

from ...models.errors import InputError
from ...models.imaging.box import Box
from .patching import ForPatchedModel

KEY = "scenemate_canvas"
SURROUNDINGS = "scenemate_surroundings"
PATCH = 2  # latent cells to a side of one of FLUX's tokens


@dataclass(frozen=True)
class _Layout(ForPatchedModel):
    target: Box  # in latent cells


def canvas_conds(
    model: Any, latent: torch.Tensor, blanked: torch.Tensor, mask: torch.Tensor, target: Box
) -> dict[str, Any]:
    """What a conditioning carries to the patched model. ComfyUI batches these by branch, as it does its own."""
    concat = model.model.concat_cond(noise=latent, concat_latent_image=blanked, concat_mask=mask, device=latent.device)
    # The surroundings are known, so which noise covers them does not matter, and it need not follow the seed.
    noise = torch.randn(latent.shape[1:], generator=torch.Generator().manual_seed(0)).to(latent).expand_as(latent)
    surroundings = torch.cat([model.model.process_latent_in(latent), noise, concat], dim=1)
    return {KEY: comfy.conds.CONDConstant(_Layout(target)), SURROUNDINGS: comfy.conds.CONDRegular(surroundings)}


def with_canvas(model: Any) -> Any:
    patched = model.clone()
    for point, wrapper in ((WrappersMP.APPLY_MODEL, _on_canvas), (WrappersMP.PREPARE_SAMPLING, _reserve_memory)):
        patched.remove_wrappers_with_key(point, KEY)
        patched.add_wrapper_with_key(point, KEY, wrapper)
    return patched


def _on_canvas(
    executor: Any,
    x: torch.Tensor,
    sigma: torch.Tensor,
    concat: Any,
    text: Any,
    control: Any,
    options: Any,
    **extra: Any,
) -> torch.Tensor:
    if KEY not in extra:
        return executor(x, sigma, concat, text, control, options, **extra)
    target, surroundings, channels = extra.pop(KEY).target, extra.pop(SURROUNDINGS).to(x), x.shape[1]
    if (x.shape[3], x.shape[2]) != target.size:
        raise InputError(
            f"The latent is {x.shape[3]}×{x.shape[2]} cells, but the conditioning was made for {target.width}×"
            f"{target.height}. For a pass at another size, use a second Crop Window and conditioning."
        )
    # FLUX Fill has the clean pictures in its concatenated channels, and expects noise all over the latent itself.
    latent, noise, concat = surroundings.tensor_split([channels, 2 * channels], dim=1)
    canvas = executor.class_obj.scale_latent_inpaint(x=latent, sigma=sigma, noise=noise, latent_image=latent)
    window = (..., *target.slices)
    canvas[window] = x
    if control:
        control = {name: [_spread(one, target, canvas) for one in residuals] for name, residuals in control.items()}
    return executor(canvas, sigma, concat, text, control, options, **extra)[window]


def _spread(residual: torch.Tensor | None, target: Box, canvas: torch.Tensor) -> torch.Tensor | None:
    """A ControlNet's B×tokens×C residual for the window, with zeros for the rest of the canvas."""
    if residual is None:
        return None
    tokens = Box(*(value // PATCH for value in (target.x, target.y, *target.size)))
    spread = residual.new_zeros(len(residual), canvas.shape[2] // PATCH, canvas.shape[3] // PATCH, residual.shape[2])
    spread[(slice(None), *tokens.slices)] = residual.unflatten(1, (tokens.height, tokens.width))
    return spread.flatten(1, 2)


def _reserve_memory(executor: Any, model: Any, shape: Any, conds: Any, *arguments: Any, **options: Any) -> Any:
    """The host sizes its estimate by the latent, which is a half or a quarter of what the network runs on."""
    for cond in (one for side in conds.values() for one in side):
        if SURROUNDINGS in cond["model_conds"]:
            shape = (*shape[:2], *cond["model_conds"][SURROUNDINGS].cond.shape[2:])
    return executor(model, shape, conds, *arguments, **options)
