"""The files that a MODEL was loaded from, read from the graph: a model keeps no LoRA's name."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import nodes
from comfy_execution.graph_utils import is_link

from ...models.generation.file_names import ModelFiles

MODEL_INPUTS = (
    "unet_name",
    "ckpt_name",
    "model_path",
    "model_name",
    "gguf_name",
)  # the stock loaders', Nunchaku's, GGUF's
NO_LORA = "", "None"
MOST_CANDIDATES = 256  # each switch whose state is unknown may double them


def files_behind(prompt: Any, link: Any) -> list[ModelFiles]:
    """One for each way that the model on `link` may have come."""

    @cache
    def behind(node_id: str) -> list[ModelFiles]:
        inputs = prompt.get_node(node_id)["inputs"]
        sources = [one for link in _model_links(prompt, inputs) for one in behind(link[0])]
        if file := next(filter(None, (_text(prompt, inputs.get(name)) for name in MODEL_INPUTS)), None):
            sources = sources or [ModelFiles(file)]
        loras = list(_loras(prompt, inputs))
        seen, unseen = tuple(filter(None, loras)), None in loras
        found = [
            replace(one, loras=one.loras + seen, unseen_lora=one.unseen_lora or unseen)
            for one in dict.fromkeys(sources or [ModelFiles()])
        ]
        return found if len(found) <= MOST_CANDIDATES else [ModelFiles(unseen_lora=True)]

    return behind(link[0]) if is_link(link) else [ModelFiles()]


def _model_links(prompt: Any, inputs: dict[str, Any]) -> list[list[Any]]:
    """The inputs that the node's model may come through."""
    if {"on_true", "on_false"} & inputs.keys() and isinstance(state := _constant(prompt, inputs.get("switch")), bool):
        inputs = {"model": inputs.get("on_true" if state else "on_false")}
    elif is_link(inputs.get("model")):
        inputs = {"model": inputs["model"]}
    return [link for name, link in inputs.items() if is_link(link) and name != "switch" and _may_be_model(prompt, link)]


def _may_be_model(prompt: Any, link: list[Any]) -> bool:
    kinds = nodes.NODE_CLASS_MAPPINGS[prompt.get_node(link[0])["class_type"]].RETURN_TYPES
    return str(kinds[link[1]]) in ("MODEL", "*", "COMFY_MATCHTYPE_V3")


def _loras(prompt: Any, inputs: dict[str, Any]) -> Iterator[str | None]:
    """Those that are switched on; None for one whose name is computed or comes in a stack."""
    for name, value in inputs.items():
        if isinstance(value, dict) and "lora" in value:  # rgthree's Power Lora Loader
            if value.get("on") and value.get("strength") != 0 and value["lora"] not in (None, *NO_LORA):
                yield str(value["lora"])
        elif slot := re.fullmatch(r"lora(?:_name|_stack)?_?(\d*)", name):
            strength = rf"(lora_|model_)?(strength|weight|wt)(_model)?_?{slot[1]}"
            is_off = any(re.fullmatch(strength, key) and _constant(prompt, one) == 0 for key, one in inputs.items())
            if not is_off and (file := _text(prompt, value)) not in NO_LORA and (file or is_link(value)):
                yield file


def _constant(prompt: Any, value: Any) -> Any:
    """A widget's value, also where it comes from one of ComfyUI's primitive nodes."""
    while is_link(value) and (node := prompt.get_node(value[0]))["class_type"].startswith("Primitive"):
        value = node["inputs"].get("value")
    return value


def _text(prompt: Any, value: Any) -> str | None:
    return text if isinstance(text := _constant(prompt, value), str) else None
