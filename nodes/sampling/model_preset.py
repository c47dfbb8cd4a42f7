"""Which preset a loaded MODEL is."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import comfy.supported_models
import folder_paths

from ...models.errors import InputError
from ...models.generation.card import Card, read_card
from ...models.generation.file_names import ModelFiles
from ...models.generation.preset_choice import choose_preset
from ...models.generation.presets import Preset, trained_preset
from ..host.graph import links_of
from .model_sources import files_behind

CARD = "scenemate_card"  # the attachment that Load ObjectMate leaves on its model
FLUX1 = {16: "FLUX.1", 96: "FLUX Fill"}  # by their input channels


def preset_for(model: Any, name: str, hidden: Any) -> Preset:
    """`hidden` is that of the node whose `model` input this is."""
    if card := model.get_attachment(CARD):
        return trained_preset(card, name)
    candidates = _plausible(model, files_behind(hidden.dynprompt, links_of(hidden).get("model")))
    candidates = [replace(one, card=next(filter(None, map(_card, one.loras)), None)) for one in candidates]
    return choose_preset(name, _architecture(model.model.model_config), candidates)


def _architecture(config: Any) -> str:
    """By the settings that were read from the weights, since loaders of quantised models bring their own classes."""
    settings = config.unet_config
    kind, channels, guided = (settings.get(key) for key in ("image_model", "in_channels", "guidance_embed"))
    if kind == "flux2":
        return "FLUX.2 dev" if guided else "FLUX.2 klein"
    if kind == "flux" and guided and channels in FLUX1:
        return FLUX1[channels]
    if kind == "qwen_image":
        return "Qwen-Image"
    if channels in (4, 9):  # plain or inpainting
        if isinstance(config, comfy.supported_models.SDXL):
            return "SDXL"
        if isinstance(config, comfy.supported_models.SD15):
            return "SD1.5"
    return type(config).__name__


def _plausible(model: Any, candidates: list[ModelFiles]) -> list[ModelFiles]:
    """Those that agree with what the model itself shows. The stock loaders leave the file's path with it."""
    _, arguments, *_ = getattr(model, "cached_patcher_init", None) or (None, ())
    if arguments and isinstance(arguments[0], str):
        own = ModelFiles(arguments[0])
        same = [one for one in candidates if one.name == own.name]
        candidates = same or [replace(one, model=own.model) for one in candidates]
    with_loras = [one for one in candidates if one.loras or one.unseen_lora]
    if model.patches:
        return with_loras or [replace(one, unseen_lora=True) for one in candidates]
    is_stock = type(model.model.diffusion_model).__module__.startswith("comfy.")  # Nunchaku's LoRAs leave no patches
    return [one for one in candidates if not (is_stock and one in with_loras)] or candidates


def _card(lora: str) -> Card | None:
    """That of a LoRA from our own training."""
    if lora in folder_paths.get_filename_list("loras"):
        with suppress(InputError):
            return read_card(Path(folder_paths.get_full_path_or_raise("loras", lora)))
    return None
