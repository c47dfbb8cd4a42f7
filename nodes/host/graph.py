"""Questions about the graph that is running, for what values alone do not tell."""

from collections.abc import Callable, Iterator
from typing import Any

from comfy_execution.graph_utils import is_link


def links_of(hidden: Any) -> dict[str, list[Any]]:
    """The connected inputs of the node that `hidden` belongs to."""
    inputs = hidden.dynprompt.get_node(hidden.unique_id)["inputs"]
    return {name: value for name, value in inputs.items() if is_link(value)}


def upstream(hidden: Any, start: str, beyond: Callable[[str], bool] = lambda _: True) -> Iterator[str]:
    """The node `start` and those that feed it, nearest first. The search goes on only `beyond` those that it allows."""
    found, seen = [start], {start}
    for node_id in found:
        yield node_id
        if beyond(node_id):
            sources = [value[0] for value in hidden.dynprompt.get_node(node_id)["inputs"].values() if is_link(value)]
            found += [source for source in dict.fromkeys(sources) if source not in seen]
            seen.update(sources)
