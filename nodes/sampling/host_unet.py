"""ComfyUI's own UNet, built from a checkpoint that holds diffusers' configuration and names."""

from typing import Any

import comfy.model_management
import comfy.model_patcher
import comfy.supported_models
import comfy.utils
import torch

from ...models.errors import InputError
from ...models.generation.builtin import BUILT_IN
from ...models.generation.card import Card, merged
from ..host.stock_nodes import call
from .builtin_parts import BuiltInFormat

SAMPLING = {"epsilon": "eps", "v_prediction": "v_prediction", "sample": "x0"}
MIDDLES = {"UNetMidBlock2D": -1, None: -2}  # ComfyUI's depths for a middle with no attention, and for none
GRID_CELLS = 4  # the cache's pass and what it keeps are allowed as much memory


def build_unet(card: Card, trained: dict[str, torch.Tensor], base: dict[str, torch.Tensor]) -> Any:
    """A MODEL. `base` is the UNet that a LoRA goes on, under ComfyUI's names."""
    settings = host_settings(card.unet)
    config = (comfy.supported_models.SDXL if card.family == "SDXL" else comfy.supported_models.SD15)(settings)
    config.unet_config |= settings  # the family's class has set its usual heads
    config.memory_usage_factor *= GRID_CELLS if card.layout else 1
    if parts := BUILT_IN.get(card.family):
        config.latent_format = BuiltInFormat(parts)
    names = comfy.utils.unet_to_diffusers(settings)
    weights = merged({name: base[own] for name, own in names.items() if own in base}, trained)

    manager = comfy.model_management
    device, supported = manager.get_torch_device(), config.supported_inference_dtypes
    dtype = manager.unet_dtype(model_params=comfy.utils.calculate_parameters(weights), supported_dtypes=supported)
    config.set_inference_dtype(dtype, manager.unet_manual_cast(dtype, device, supported))
    model = config.get_model({})
    if card.task == "subject":
        model.concat_keys = ()  # the host takes any UNet with over four channels for an inpainting one
    try:  # with dynamic VRAM, a layer takes over the tensor as it is
        model.diffusion_model.load_state_dict({names[name]: one.to(dtype) for name, one in weights.items()})
    except (KeyError, RuntimeError):
        raise InputError(f"The checkpoint does not fit this base. It was trained on {card.base}.") from None
    patcher = comfy.model_patcher.ModelPatcher(model, device, manager.unet_offload_device())
    return call("ModelSamplingDiscrete", model=patcher, sampling=SAMPLING[card.prediction], zsnr=False)


def host_settings(unet: dict[str, Any]) -> dict[str, Any]:
    """diffusers' configuration of an SD1.5 or SDXL UNet as ComfyUI's."""
    widths, layers = unet["block_out_channels"], unet["layers_per_block"]

    def by_level(name: str) -> list[int]:
        return unet[name] if isinstance(unet[name], list | tuple) else [unet[name]] * len(widths)

    def depths(kinds: list[str], count: int) -> list[int]:
        levels = zip(kinds, by_level("transformer_layers_per_block"), strict=True)
        return [depth * kind.startswith("CrossAttn") for kind, depth in levels for _ in range(count)]

    heads, sized = by_level("attention_head_dim"), unet["addition_embed_type"] == "text_time"
    return {
        "image_size": 32,
        "use_spatial_transformer": True,
        "legacy": False,
        "in_channels": unet["in_channels"],
        "out_channels": unet["out_channels"],
        "model_channels": widths[0],
        "channel_mult": [width // widths[0] for width in widths],
        "num_res_blocks": [layers] * len(widths),
        "transformer_depth": depths(unet["down_block_types"], layers),
        "transformer_depth_output": depths(unet["up_block_types"][::-1], layers + 1),
        "transformer_depth_middle": MIDDLES.get(unet["mid_block_type"], by_level("transformer_layers_per_block")[-1]),
        "num_heads": heads[0] if len(set(heads)) == 1 else -1,
        "num_head_channels": -1 if len(set(heads)) == 1 else widths[-1] // heads[-1],
        "context_dim": unet["cross_attention_dim"],
        "use_linear_in_transformer": unet["use_linear_projection"],
        "num_classes": "sequential" if sized else None,
        "adm_in_channels": unet["projection_class_embeddings_input_dim"],
    }
