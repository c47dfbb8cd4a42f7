"""A model to train, made from a run's settings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from diffusers.training_utils import cast_training_params
from peft import LoraConfig
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file

from ..errors import InputError
from ..generation.builtin import BUILT_IN, card_fields
from ..generation.card import KLEIN, Card, read_card
from ..generation.reference_attention import as_input
from ..inference.addme_model import new_addme_model
from ..inference.bases import DTYPES, Base, load_base
from ..inference.checkpoints import KLEIN_PREFIX, fit_unet, load_adapter, load_inpainter, model_of
from ..inference.diffusion_model import DiffusionModel
from .settings import Settings

# Every linear layer of the transformer blocks. ComfyUI's LoRA loader knows each of klein's by this name.
UNET_LORA = r".*transformer_blocks.*\.(to_[qkv]|to_out\.0|net\.0\.proj|net\.2)"
KLEIN_LORA = (
    r".*transformer_blocks.*\.(to_[qkv]|add_[qkv]_proj|to_out\.0|to_add_out|linear_in|linear_out)"
    r"|single_transformer_blocks.*\.(to_qkv_mlp_proj|to_out)"
)


def model_to_train(settings: Settings, made: dict[str, Any]) -> DiffusionModel:
    """Only the parameters to be trained require gradients, and those are in float32."""
    torch.manual_seed(settings.seed)
    if settings.task == "addme":
        return _adapter_to_train(settings, made)
    frozen = DTYPES[settings.precision] if settings.lora_rank else torch.float32
    base = load_base(settings.base, frozen, settings.proof_width)
    _check_fit(settings, base.family)
    if base.family != KLEIN:
        fit_unet(base, settings.task)
    diffusion = model_of(base, _card(base, settings, made))
    if rank := settings.lora_rank:
        layers = KLEIN_LORA if base.family == KLEIN else UNET_LORA
        base.denoiser.add_adapter(LoraConfig(r=rank, lora_alpha=rank, target_modules=layers))
        if base.family != KLEIN:
            base.denoiser.conv_in.requires_grad_(True)
        cast_training_params(base.denoiser)
        for layer in base.denoiser.modules():
            if isinstance(layer, LoraLayer):  # it would copy its input to float32, for autocast to copy it back
                layer.cast_input_dtype_enabled = False
    if settings.start_from:
        _start_from(diffusion, Path(settings.start_from))
    return diffusion


def trained_parameters(diffusion: DiffusionModel) -> dict[str, torch.nn.Parameter]:
    """Under their names in a checkpoint. That of AddMe's second stage holds the first too."""
    prefix, parameters = KLEIN_PREFIX * (diffusion.card.family == KLEIN), diffusion.module.named_parameters()
    return {
        prefix + name.replace(".default.", "."): one
        for name, one in parameters
        if one.requires_grad or diffusion.card.adapter
    }


def _adapter_to_train(settings: Settings, made: dict[str, Any]) -> DiffusionModel:
    """Stage one trains the projection and the ID adapter, and stage two portrait attention alone."""
    if settings.lora_rank or (settings.stage == 2 and not settings.start_from):
        raise InputError("AddMe takes no lora_rank, and its stage 2 needs start_from: a checkpoint of stage 1.")
    base = load_inpainter(settings.base, DTYPES[settings.precision])
    card = replace(_card(base, settings, made), unet={})
    diffusion = new_addme_model(base, card, settings.face_encoder, settings.stage)
    if settings.start_from:
        load_adapter(diffusion, Path(settings.start_from))
    diffusion.module.requires_grad_(settings.stage == 1).get_submodule("portraits").requires_grad_(True)
    return diffusion


def _card(base: Base, settings: Settings, made: dict[str, Any]) -> Card:
    is_folder = base.family not in BUILT_IN and Path(settings.base).is_dir()
    unet = {} if base.family == KLEIN else base.denoiser.config
    card = Card(
        task=settings.task,
        family=base.family,
        base=str(Path(settings.base).resolve()) if is_folder else settings.base,
        cell=settings.cell,
        form=settings.form,
        background=settings.background,
        pose=settings.pose,
        prediction=base.prediction,
        lora=settings.lora_rank > 0,
        unet={key: value for key, value in unet.items() if not key.startswith("_")},
        made=made,
        **card_fields(base.family),
    )
    side = card.cell * (2 if card.layout == "grid" else 1)  # of all that the UNet sees at once
    return replace(card, size_conditioning=side) if base.family == "SDXL" else card


def _check_fit(settings: Settings, family: str) -> None:
    if family == KLEIN and (settings.task != "insertion" or not settings.lora_rank):
        raise InputError(f"On {KLEIN}, an insertion LoRA can be trained. Start from --preset klein.")
    if family in BUILT_IN and settings.lora_rank:
        raise InputError(
            f"The {family} base has random weights, which a LoRA would leave as they are. Set lora_rank to 0."
        )


def _start_from(diffusion: DiffusionModel, path: Path) -> None:
    """The checkpoint may be of another task, whose input layer is then widened or narrowed."""
    card, parameters = read_card(path), trained_parameters(diffusion)
    weights = load_file(path)
    if (first := "conv_in.weight") in weights and first in parameters:
        weights[first] = as_input(weights[first], parameters[first].shape[1])
    if {name: one.shape for name, one in weights.items()} != {name: one.shape for name, one in parameters.items()}:
        rank = card.made.get("settings", {}).get("lora_rank")
        raise InputError(f"start_from has other layers than this run. It has base = '{card.base}', lora_rank = {rank}.")
    for name, parameter in parameters.items():
        parameter.detach().copy_(weights[name])
