"""References inside ComfyUI's UNet, as a grid or as a cache. Samplers and ControlNets see the window alone."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import comfy.conds
import comfy.ldm.modules.attention
import torch
from comfy.patcher_extension import WrappersMP
from torch.nn import functional

from ...models.errors import InputError
from ...models.generation.card import Card
from ...models.generation.reference_attention import ReferenceCache, as_input, on_grid, target_cell
from .patching import keep_per_run, once

KEY = "scenemate_references"
SIZE_WIDTH = 6 * 256  # SDXL's vector is the pooled text, and then six sizes


@dataclass(frozen=True, eq=False)
class _References:
    """ComfyUI batches the branches that hold the same one of these."""

    latents: torch.Tensor  # n×C×h×w


def reference_conds(latents: list[torch.Tensor]) -> dict[str, Any]:
    """What a conditioning carries to the patched model."""
    return {KEY: comfy.conds.CONDConstant(_References(torch.cat(latents)))} if latents else {}


def take_references(model: Any, card: Card) -> None:
    if card.layout == "grid":
        model.add_wrapper_with_key(WrappersMP.DIFFUSION_MODEL, KEY, _in_grid)
    elif card.layout == "cached":
        keep_per_run(model)
        model.add_wrapper_with_key(WrappersMP.DIFFUSION_MODEL, KEY, _with_cache)


def _in_grid(
    executor: Any, x: torch.Tensor, times: torch.Tensor, text: Any, y: Any, control: Any, options: Any, **extra: Any
) -> torch.Tensor:
    references = extra.pop(KEY).latents if KEY in extra else x[:0]
    if references.shape[2:] != x.shape[2:]:
        raise InputError(
            f"The latent is {x.shape[3]}×{x.shape[2]} cells, but the conditioning was made for {references.shape[3]}×"
            f"{references.shape[2]}. For a pass at another size, use a second conditioning."
        )
    if control:
        control = {name: [_in_corner(one, x) for one in residuals] for name, residuals in control.items()}
    return target_cell(executor(on_grid(x, [references]), times, text, y, control, options, **extra))


def _in_corner(residual: torch.Tensor | None, target: torch.Tensor) -> torch.Tensor | None:
    """A ControlNet's residual for the window, with zeros for the rest of the grid. Each level halves, rounding up."""
    if residual is None:
        return None
    own, grid = list(target.shape[2:]), [2 * side for side in target.shape[2:]]
    while own[0] > residual.shape[2] or own[1] > residual.shape[3]:
        own, grid = ([(side + 1) // 2 for side in sides] for sides in (own, grid))
    return functional.pad(residual, (0, grid[1] - own[1], 0, grid[0] - own[0]))


def _with_cache(
    executor: Any, x: torch.Tensor, times: torch.Tensor, text: Any, y: Any, control: Any, options: Any, **extra: Any
) -> torch.Tensor:
    if KEY not in extra:
        return executor(x, times, text, y, control, options, **extra)
    unet, references = executor.class_obj, extra.pop(KEY)

    def made() -> ReferenceCache:
        clean = as_input(references.latents.to(x), x.shape[1])
        count, cache = len(clean), ReferenceCache()
        sizes = (
            None if y is None else functional.pad(y[:1, -SIZE_WIDTH:], (y.shape[1] - SIZE_WIDTH, 0)).repeat(count, 1)
        )
        # Other nodes' patches are for the picture that is being made, so this pass has none of them.
        unet(
            clean,
            times.new_zeros(count),
            text.new_zeros(count, 1, text.shape[2]),
            sizes,
            None,
            _hooked({}, unet, cache.keep),
        )
        return cache

    return executor(x, times, text, y, control, _hooked(options, unet, once(options, references, made).extend), **extra)


def _hooked(options: dict[str, Any], unet: Any, hook: Any) -> dict[str, Any]:
    """The options with `hook` on every self-attention, but for one that another node replaces, as PAG does."""
    lengths = {"input": len(unet.input_blocks), "middle": 1, "output": len(unet.output_blocks)}
    ours = {(name, number): partial(_attend, hook) for name, length in lengths.items() for number in range(length)}
    replaced = options.get("patches_replace", {})
    return options | {"patches_replace": replaced | {"attn1": ours | replaced.get("attn1", {})}}


def _attend(hook: Any, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, options: Any) -> torch.Tensor:
    keys, values = hook((options["block"], options["block_index"]), keys, values)
    return comfy.ldm.modules.attention.optimized_attention(
        queries, keys, values, options["n_heads"], attn_precision=options["attn_precision"], transformer_options=options
    )
