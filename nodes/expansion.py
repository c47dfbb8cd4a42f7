"""Building the graph that a node expands into, so that ComfyUI runs and caches each stage by itself."""

from collections.abc import Sequence
from typing import Any

import nodes
from comfy_api.latest import io
from comfy_execution.graph_utils import GraphBuilder, is_link

from .feedback import notes_ui


class Expansion:
    def __init__(self, hidden: Any, inputs: dict[str, Any]) -> None:
        """`hidden` and `inputs` are those of the node that expands."""
        self.graph = GraphBuilder()
        # ComfyUI caches a stage by where its inputs come from, and cannot when it is handed bare tensors. A link
        # that may carry a list is the exception: this node then runs once an item, and must pass on that item alone.
        wired = hidden.dynprompt.get_node(hidden.unique_id)["inputs"]
        self.inputs = {
            name: wired[name]
            if is_link(wired.get(name)) and not _may_be_list(hidden.dynprompt, wired[name][0])
            else value
            for name, value in inputs.items()
        }

    def add(self, node: type[io.ComfyNode], **inputs: Any) -> list[Any]:
        """One of our nodes, given `inputs` and whichever others it shares by name with the node that expands."""
        schema = node.GET_SCHEMA()
        shared = {one.id: self.inputs[one.id] for one in schema.inputs if one.id in self.inputs}
        added = self.graph.node(schema.node_id, schema.node_id, **(shared | inputs))
        return [added.out(index) for index in range(len(schema.outputs))]

    def core(self, name: str, **inputs: Any) -> Any:
        """The first output of one of ComfyUI's nodes."""
        return self.graph.node(name, name, **inputs).out(0)

    def result(self, outputs: list[Any], notes: Sequence[str] = ()) -> io.NodeOutput:
        return io.NodeOutput(*outputs, ui=notes_ui(notes), expand=self.graph.finalize())


def _may_be_list(prompt: Any, start: str) -> bool:
    waiting, seen = [start], {start}
    while waiting:
        node = prompt.get_node(waiting.pop())
        definition = nodes.NODE_CLASS_MAPPINGS[node["class_type"]]
        if any(getattr(definition, "OUTPUT_IS_LIST", None) or ()):
            return True
        if not getattr(definition, "INPUT_IS_LIST", False):
            sources = {value[0] for value in node["inputs"].values() if is_link(value)} - seen
            waiting += sources
            seen |= sources
    return False
