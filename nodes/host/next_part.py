"""Work that is too large for one run. ComfyUI holds all that a run makes, so the workflow is queued again for the rest.

The next part is queued only when this one has succeeded, so Cancel or an error stops them all.
"""

import copy
import uuid
from collections.abc import Sequence
from typing import Any

from comfy_api.latest import Caching
from comfy_execution.progress import NodeState, get_progress_state
from comfy_execution.utils import get_executing_context
from server import PromptServer

_asked: dict[str, tuple[dict[str, Any], Sequence[str]]] = {}  # by node, in the running prompt
_remembered: dict[tuple[str, str], Sequence[str]] = {}  # by prompt and node


def can_continue() -> bool:
    """Not where ComfyUI is used as a library, nor in a node that another one made."""
    context = get_executing_context()
    item = context and _queue_item(context.prompt_id)
    return bool(item and context.node_id in item[2])


def continue_with(inputs: dict[str, Any], remember: Sequence[str]) -> None:
    """Ask for another run, in which the running node has these inputs."""
    _asked[get_executing_context().node_id] = inputs, remember


def remembered() -> Sequence[str] | None:
    """What the running node asked to remember, if this run is a later part."""
    context = get_executing_context()
    return _remembered.pop((context.prompt_id, context.node_id), None) if context else None


class NextPart(Caching.CacheProvider):
    """It caches nothing. A provider is the one thing that ComfyUI tells of a prompt's end."""

    def on_prompt_end(self, prompt_id: str) -> None:
        asked, item = dict(_asked), _queue_item(prompt_id)
        _asked.clear()
        if not (asked and item) or any(
            one["state"] == NodeState.Running for one in get_progress_state().nodes.values()
        ):
            return
        place, _, prompt, *rest = item
        prompt, next_id = copy.deepcopy(prompt), str(uuid.uuid4())
        for node_id, (inputs, remember) in asked.items():
            prompt[node_id]["inputs"] |= inputs
            _remembered[next_id, node_id] = remember
        PromptServer.instance.prompt_queue.put((place, next_id, prompt, *rest))

    def should_cache(self, context: Any, value: Any = None) -> bool:
        return False

    async def on_store(self, context: Any, value: Any) -> None:
        """Never called."""

    async def on_lookup(self, context: Any) -> None:
        """Never called."""


def _queue_item(prompt_id: str) -> Any:
    server = getattr(PromptServer, "instance", None)
    running = server.prompt_queue.get_current_queue_volatile()[0] if server else ()
    return next((item for item in running if item[1] == prompt_id), None)
