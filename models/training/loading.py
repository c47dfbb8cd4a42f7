"""A network to train, made from settings; or one to sample with, made from a checkpoint."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from diffusers.training_utils import cast_training_params
from peft import LoraConfig
from safetensors.torch import load_file

from ..errors import InputError
from ..generation.card import KLEIN, PROOF, Card, merged, read_card
from ..generation.presets import PRESETS, trained_preset
from ..generation.references import as_input
from ..vision.hardware import default_device, fast_dtype
from .addme import addme_network, new_addme_network
from .bases import DTYPES, Base, Klein, load_base
from .klein import KleinEditor
from .network import Network
from .objectmate import ObjectMate, ReferenceAttention, set_input_channels
from .settings import Settings

# Every linear layer of the transformer blocks. ComfyUI's LoRA loader knows each of klein's by this name.
UNET_LORA = r".*transformer_blocks.*\.(to_[qkv]|to_out\.0|net\.0\.proj|net\.2)"
KLEIN_LORA = (
    r".*transformer_blocks.*\.(to_[qkv]|add_[qkv]_proj|to_out\.0|to_add_out|linear_in|linear_out)"
    r"|single_transformer_blocks.*\.(to_qkv_mlp_proj|to_out)"
)
KLEIN_PREFIX = "transformer."  # of its keys in a LoRA file, for ComfyUI and for diffusers


def network_to_train(settings: Settings, made: dict[str, Any]) -> Network:
    """Only the parameters to be trained require gradients, and those are in float32."""
    torch.manual_seed(settings.seed)
    if settings.task == "addme":
        return _adapter_to_train(settings, made)
    frozen = DTYPES[settings.precision] if settings.lora_rank else torch.float32
    base = load_base(settings.base, frozen, settings.proof_width)
    _check_fit(settings, base.family)
    if base.family != KLEIN:
        _fit_unet(base, settings.task)
    network = _network(base, _card(base, settings, made))
    if rank := settings.lora_rank:
        layers = KLEIN_LORA if base.family == KLEIN else UNET_LORA
        base.denoiser.add_adapter(LoraConfig(r=rank, lora_alpha=rank, target_modules=layers))
        if base.family != KLEIN:
            base.denoiser.conv_in.requires_grad_(True)
        cast_training_params(base.denoiser)
    if settings.start_from:
        _start_from(network, Path(settings.start_from))
    if settings.gradient_checkpointing:
        base.denoiser.enable_gradient_checkpointing()
    return network


def trained_parameters(network: Network) -> dict[str, torch.nn.Parameter]:
    """Under their names in a checkpoint. That of AddMe's second stage holds the first too."""
    prefix, parameters = KLEIN_PREFIX * (network.card.family == KLEIN), network.module.named_parameters()
    return {
        prefix + name.replace(".default.", "."): one
        for name, one in parameters
        if one.requires_grad or network.card.adapter
    }


def load_network(model: str, base_name: str | None = None) -> Network:
    """`model` is a checkpoint from `scenemate train`, or FLUX.2 klein itself. `base_name` replaces a checkpoint's."""
    device = default_device()
    dtype = fast_dtype(device) if device.type == "cuda" else torch.float32
    path = Path(model)
    network: Network
    if path.suffix.lower() == ".safetensors" or path.is_file():
        card = read_card(path)
        if card.adapter:
            beside = path.with_name(Path(card.base).name)
            network = addme_network(
                _inpainter(base_name or (str(beside) if beside.is_file() else card.base), dtype), card
            )
            _load_adapter(network, path)
        else:
            network = _with_checkpoint(card, path, base_name or card.base, dtype)
    elif model != PROOF and (base := load_base(model, dtype)).family == KLEIN:
        network = _network(base, Card("insertion", KLEIN, model, PRESETS[KLEIN].resolution))
    else:
        raise InputError(f"'{model}' takes no references. Give a checkpoint from `scenemate train`, or {KLEIN}.")
    network.to(device)
    return network


def _adapter_to_train(settings: Settings, made: dict[str, Any]) -> Network:
    """Stage one trains the projection and the ID adapter, and stage two portrait attention alone."""
    if settings.lora_rank or (settings.stage == 2 and not settings.start_from):
        raise InputError("AddMe takes no lora_rank, and its stage 2 needs start_from: a checkpoint of stage 1.")
    base = _inpainter(settings.base, DTYPES[settings.precision])
    card = replace(_card(base, settings, made), unet={})
    network = new_addme_network(base, card, settings.face_encoder, settings.stage)
    if settings.start_from:
        _load_adapter(network, Path(settings.start_from))
    network.module.requires_grad_(settings.stage == 1).get_submodule("portraits").requires_grad_(True)
    if settings.gradient_checkpointing:
        base.denoiser.enable_gradient_checkpointing()
    return network


def _inpainter(name: str, dtype: torch.dtype) -> Base:
    """SD1.5 inpainting, or a checkpoint of the task `inpainting`."""
    if name.lower().endswith(".safetensors") and (card := read_card(Path(name))).task == "inpainting":
        base = _with_checkpoint(card, Path(name), card.base, dtype).base
    else:
        base = load_base(name, dtype)
    if base.family not in ("SD1.5", PROOF) or base.denoiser.config.in_channels != 2 * base.channels + 1:
        raise InputError(f"AddMe's base must be an SD1.5 inpainting model, and '{name}' is none. Use --preset addme.")
    return base


def _load_adapter(network: Network, path: Path) -> None:
    """A checkpoint of stage one leaves portrait attention as it starts."""
    try:
        missing, unexpected = network.module.load_state_dict(load_file(path) if read_card(path).adapter else {}, False)
        fits = not unexpected and all(name.startswith("portraits.") for name in missing)
    except RuntimeError:
        fits = False
    if not fits:
        raise InputError(f"{path.name} is no AddMe adapter for this base and face encoder, or is of a later stage.")


def _card(base: Base, settings: Settings, made: dict[str, Any]) -> Card:
    is_folder = base.family != PROOF and Path(settings.base).is_dir()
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
    )
    side = card.cell * (2 if card.layout == "grid" else 1)  # of all that the UNet sees at once
    return replace(card, size_conditioning=side) if base.family == "SDXL" else card


def _with_checkpoint(card: Card, path: Path, base_name: str, dtype: torch.dtype) -> Network:
    base = load_base(base_name, dtype, card.unet.get("block_out_channels", [0])[0])
    if base.family != card.family:
        raise InputError(f"{path.name} was trained on {card.family}, but the base '{base_name}' is {base.family}.")
    if card.family != KLEIN:
        _fit_unet(base, card.task)
    trained = {name.removeprefix(KLEIN_PREFIX): one for name, one in load_file(path).items()}
    try:
        base.denoiser.load_state_dict(merged(base.denoiser.state_dict(), trained))
    except RuntimeError:
        raise InputError(f"{path.name} does not fit the base '{base_name}'. It was trained on {card.base}.") from None
    return _network(base, card)


def _network(base: Base, card: Card) -> Network:
    if isinstance(base, Klein):
        preset = PRESETS[KLEIN if base.pipeline.config.is_distilled else f"{KLEIN} base"]
        return KleinEditor(base, card, replace(preset, resolution=card.cell))
    return ObjectMate(base, card, trained_preset(card))


def _fit_unet(base: Base, task: str) -> None:
    set_input_channels(base.denoiser, base.channels if task == "subject" else 2 * base.channels + 1)
    base.denoiser.set_attn_processor(ReferenceAttention())


def _check_fit(settings: Settings, family: str) -> None:
    if family == KLEIN and (settings.task != "insertion" or not settings.lora_rank):
        raise InputError(f"On {KLEIN}, an insertion LoRA can be trained. Start from --preset klein.")
    if family == PROOF and settings.lora_rank:
        raise InputError("The proof base has random weights, which a LoRA would leave as they are. Set lora_rank to 0.")


def _start_from(network: Network, path: Path) -> None:
    """The checkpoint may be of another task, whose input layer is then widened or narrowed."""
    card, parameters = read_card(path), trained_parameters(network)
    weights = load_file(path)
    if (first := "conv_in.weight") in weights and first in parameters:
        weights[first] = as_input(weights[first], parameters[first].shape[1])
    if {name: one.shape for name, one in weights.items()} != {name: one.shape for name, one in parameters.items()}:
        rank = card.made.get("settings", {}).get("lora_rank")
        raise InputError(f"start_from has other layers than this run. It has base = '{card.base}', lora_rank = {rank}.")
    for name, parameter in parameters.items():
        parameter.detach().copy_(weights[name])
