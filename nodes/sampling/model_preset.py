"""Which preset a loaded MODEL is."""

from pathlib import PureWindowsPath
from typing import Any

import comfy.supported_models
from comfy_execution.graph_utils import is_link

from ...models.generation.presets import Preset, choose_preset, trained_preset

CARD = "scenemate_card"  # the attachment that Load ObjectMate leaves on its model


def preset_for(model: Any, name: str, hidden: Any) -> Preset:
    """`hidden` is that of the node whose `model` input this is."""
    if card := model.get_attachment(CARD):
        return trained_preset(card, name)
    file_name, loras = _named_in_graph(hidden.dynprompt, hidden.unique_id)
    # LoRAs may come through a switch, or from a loader that names them in its own way.
    seen = None if model.patches and not (file_name and loras) else loras
    return choose_preset(name, _architecture(model.model.model_config), _file_name(model) or file_name, seen)


def _architecture(config: Any) -> str:
    settings, kind = config.unet_config, type(config).__name__
    if kind == "Flux2":
        return "FLUX.2 dev" if settings.get("guidance_embed") else "FLUX.2 klein"
    if kind == "Flux" and settings["in_channels"] == 16:
        return "FLUX.1"
    if settings.get("in_channels") in (4, 9):  # plain or inpainting
        if isinstance(config, comfy.supported_models.SDXL):
            return "SDXL"
        if kind == "SD15":
            return "SD1.5"
    return {"FluxInpaint": "FLUX Fill", "QwenImage": "Qwen-Image"}.get(kind, kind)


def _file_name(model: Any) -> str:
    """The stock loaders leave the file's path with the model."""
    _, arguments, *_ = getattr(model, "cached_patcher_init", None) or (None, ())
    return PureWindowsPath(arguments[0]).name if arguments and isinstance(arguments[0], str) else ""


def _named_in_graph(prompt: Any, node_id: str) -> tuple[str, list[str] | None]:
    """The loader's file and the LoRAs after it, as far as `model` links lead. A model keeps no LoRA's name."""
    inputs, loras = prompt.get_node(node_id)["inputs"], []
    while is_link(inputs.get("model")):
        inputs = prompt.get_node(inputs["model"][0])["inputs"]
        if "lora_name" in inputs and inputs.get("strength_model") != 0:
            loras.append(inputs["lora_name"])
    file = inputs.get("unet_name") or inputs.get("ckpt_name")
    names = [PureWindowsPath(lora).name for lora in loras] if all(isinstance(lora, str) for lora in loras) else None
    return PureWindowsPath(file).name if isinstance(file, str) else "", names
