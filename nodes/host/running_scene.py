"""Which scene of Load Scenes the running node is at. ComfyUI hands it one item of a list, and says only its number."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import nodes
from comfy_execution.progress import get_progress_state
from comfy_execution.utils import get_executing_context

from ...models.imaging.shoot import SceneFile
from .graph import upstream

_loaded: dict[str, Sequence[SceneFile]] = {}  # by the inputs of the node that read them, whose result may be cached


def note_loaded(scenes: Sequence[SceneFile]) -> None:
    if context := get_executing_context():  # none where a node is called outside a graph
        _loaded[_key(get_progress_state().dynprompt, context.node_id)] = scenes


def running_scene() -> SceneFile | None:
    context, prompt = get_executing_context(), get_progress_state().dynprompt
    if context is None or not prompt.has_node(context.node_id):
        return None
    start, index = prompt.get_real_node_id(context.node_id), context.list_index or 0
    if start != context.node_id:  # a stage: its id goes on with the number of the item that it was made for
        index = int(context.node_id.removeprefix(f"{start}.").partition(".")[0])

    def keeps_order(node_id: str) -> bool:
        return not getattr(nodes.NODE_CLASS_MAPPINGS[prompt.get_node(node_id)["class_type"]], "INPUT_IS_LIST", False)

    for node_id in list(upstream(SimpleNamespace(dynprompt=prompt), start, keeps_order))[1:]:
        if scenes := _loaded.get(_key(prompt, node_id)):
            return scenes[min(index, len(scenes) - 1)]
    return None


def _key(prompt: Any, node_id: str) -> str:
    node = prompt.get_node(node_id)
    return repr((node["class_type"], sorted(node["inputs"].items())))
