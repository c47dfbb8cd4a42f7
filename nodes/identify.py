"""Which preset a loaded MODEL is."""

from pathlib import PureWindowsPath
from typing import Any

from ..models.generation.presets import Preset, choose_preset


def preset_for(model: Any, name: str) -> Preset:
    return choose_preset(name, _architecture(model.model), _file_name(model))


def _architecture(network: Any) -> str:
    settings = network.model_config.unet_config
    if settings.get("image_model") == "flux2":
        return "FLUX.2 dev" if settings.get("guidance_embed") else "FLUX.2 klein"
    return type(network.model_config).__name__


def _file_name(model: Any) -> str:
    """The stock loaders leave the file's path with the model; others may not."""
    _, arguments, *_ = getattr(model, "cached_patcher_init", None) or (None, ())
    return PureWindowsPath(arguments[0]).name if arguments and isinstance(arguments[0], str) else ""
