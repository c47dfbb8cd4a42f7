"""A model to sample with, made from a checkpoint."""

from pathlib import Path

import torch
from safetensors.torch import load_file

from ..errors import InputError
from ..generation.builtin import BUILT_IN
from ..generation.card import KLEIN, Card, merged, read_card
from ..generation.presets import PRESETS, trained_preset, with_lora
from ..networks.devices import default_device, fast_dtype
from .addme_model import with_adapter
from .bases import Base, Klein, load_base
from .diffusion_model import DiffusionModel
from .klein_model import KleinModel
from .objectmate_model import ObjectMateModel, ReferenceAttention, set_input_channels

KLEIN_PREFIX = "transformer."  # of its keys in a LoRA file, for ComfyUI and for diffusers


def load_model(model: str, base_name: str | None = None) -> DiffusionModel:
    """`model` is a checkpoint from `scenemate train`, or FLUX.2 klein itself. `base_name` replaces a checkpoint's."""
    device = default_device()
    dtype = torch.float32 if device.type == "cpu" else fast_dtype(device)
    path = Path(model)
    diffusion: DiffusionModel
    if path.suffix.lower() == ".safetensors" or path.is_file():
        card = read_card(path)
        if card.adapter:
            diffusion = with_adapter(load_inpainter(base_name or _base_of_adapter(path, card), dtype), card)
            load_adapter(diffusion, path)
        else:
            diffusion = _with_checkpoint(card, path, base_name or card.base, dtype)
    elif model not in BUILT_IN and (base := load_base(model, dtype)).family == KLEIN:
        diffusion = model_of(base, Card("insertion", KLEIN, model, PRESETS[KLEIN].resolution))
    else:
        raise InputError(f"'{model}' takes no references. Give a checkpoint from `scenemate train`, or {KLEIN}.")
    diffusion.to(device)
    return diffusion


def _base_of_adapter(path: Path, card: Card) -> str:
    """A base may have been moved to lie beside its adapter. But every run names its checkpoints alike."""
    beside = path.with_name(Path(card.base).name)
    return str(beside) if beside.is_file() and read_card(beside).task == "inpainting" else card.base


def load_inpainter(name: str, dtype: torch.dtype) -> Base:
    """SD1.5 inpainting, or a checkpoint of the task `inpainting`."""
    if name.lower().endswith(".safetensors") and (card := read_card(Path(name))).task == "inpainting":
        base = _with_checkpoint(card, Path(name), card.base, dtype).base
    else:
        base = load_base(name, dtype)
    if base.family not in ("SD1.5", *BUILT_IN) or base.denoiser.config.in_channels != 2 * base.channels + 1:
        raise InputError(f"AddMe's base must be an SD1.5 inpainting model, and '{name}' is none. Use --preset addme.")
    return base


def load_adapter(diffusion: DiffusionModel, path: Path) -> None:
    """A checkpoint of stage one leaves portrait attention as it starts."""
    try:
        missing, unexpected = diffusion.module.load_state_dict(
            load_file(path) if read_card(path).adapter else {}, False
        )
        fits = not unexpected and all(name.startswith("portraits.") for name in missing)
    except RuntimeError:
        fits = False
    if not fits:
        raise InputError(f"{path.name} is no AddMe adapter for this base and face encoder, or is of a later stage.")


def _with_checkpoint(card: Card, path: Path, base_name: str, dtype: torch.dtype) -> DiffusionModel:
    base = load_base(base_name, dtype, card.unet.get("block_out_channels", [0])[0])
    if base.family != card.family:
        raise InputError(f"{path.name} was trained on {card.family}, but the base '{base_name}' is {base.family}.")
    if card.family != KLEIN:
        fit_unet(base, card.task)
    trained = {name.removeprefix(KLEIN_PREFIX): one for name, one in load_file(path).items()}
    try:
        base.denoiser.load_state_dict(merged(base.denoiser.state_dict(), trained))
    except RuntimeError:
        raise InputError(f"{path.name} does not fit the base '{base_name}'. It was trained on {card.base}.") from None
    return model_of(base, card)


def model_of(base: Base, card: Card) -> DiffusionModel:
    if isinstance(base, Klein):
        preset = PRESETS[KLEIN if base.pipeline.config.is_distilled else f"{KLEIN} base"]
        return KleinModel(base, card, with_lora(preset, card) if card.lora else preset)
    return ObjectMateModel(base, card, trained_preset(card))


def fit_unet(base: Base, task: str) -> None:
    set_input_channels(base.denoiser, base.channels if task == "subject" else 2 * base.channels + 1)
    base.denoiser.set_attn_processor(ReferenceAttention())
