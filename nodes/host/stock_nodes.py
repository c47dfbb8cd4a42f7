"""ComfyUI's own nodes, called as functions, so that a model gets what its official graph gives it."""

from typing import Any

import nodes

Conditioning = list[list[Any]]


def call(name: str, /, **inputs: Any) -> Any:
    """The node's first output."""
    node = nodes.NODE_CLASS_MAPPINGS[name]
    return getattr(node(), node.FUNCTION)(**inputs)[0]
