"""Building the graph that a node expands into, so that ComfyUI runs and caches each stage by itself."""

from collections.abc import Sequence
from typing import Any

import nodes
from comfy_api.latest import io
from comfy_execution.graph_utils import GraphBuilder
from comfy_execution.utils import get_executing_context

from .feedback import shown
from .graph import links_of, upstream


class Expansion:
    def __init__(self, hidden: Any, inputs: dict[str, Any]) -> None:
        """`hidden` and `inputs` are those of the node that expands."""
        self.graph, self.values = GraphBuilder(), inputs
        # ComfyUI caches a stage by where its inputs come from, and cannot when it is handed bare tensors.
        self.inputs = inputs | {
            name: self._item(name, link) if may_be_list(hidden, link[0]) else link
            for name, link in links_of(hidden).items()
            if name in inputs
        }

    def _item(self, name: str, link: list[Any]) -> Any:
        """Given a list, the node that expands runs once an item, and must pass on that item alone."""
        kind = "SceneMateListItem"
        return self.graph.node(kind, f"{name}.{kind}", items=link, index=get_executing_context().list_index).out(0)

    def add(self, node: type[io.ComfyNode], **inputs: Any) -> list[Any]:
        """One of our nodes, given `inputs` and whichever others it shares by name with the node that expands."""
        schema = node.GET_SCHEMA()
        shared = {one.id: self.inputs[one.id] for one in schema.inputs if one.id in self.inputs}
        added = self.graph.node(schema.node_id, schema.node_id, **(shared | inputs))
        return [added.out(index) for index in range(len(schema.outputs))]

    def core(self, name: str, **inputs: Any) -> Any:
        """The first output of one of ComfyUI's nodes."""
        return self.graph.node(name, name, **inputs).out(0)

    def result(self, outputs: list[Any], notes: Sequence[str] = (), report: Sequence[str] = ()) -> io.NodeOutput:
        return io.NodeOutput(*outputs, ui=shown(report, notes), expand=self.graph.finalize())


def in_expansion() -> bool:
    """Whether the running node is a stage that `Expansion.add` made."""
    return ".SceneMate" in get_executing_context().node_id


def may_be_list(hidden: Any, start: str) -> bool:
    def setting(node_id: str, name: str) -> Any:
        return getattr(nodes.NODE_CLASS_MAPPINGS[hidden.dynprompt.get_node(node_id)["class_type"]], name, None)

    sources = upstream(hidden, start, beyond=lambda node_id: not setting(node_id, "INPUT_IS_LIST"))
    return any(any(setting(node_id, "OUTPUT_IS_LIST") or ()) for node_id in sources)
