"""Results that ComfyUI would drop before it finds that it needs them.

Its default cache drops what is not in the running prompt after each node. The stages of a node that expands are in it
only once that node has run, so any node that runs first, such as a preview, would have them all run again.
"""

import weakref
from collections.abc import Hashable
from typing import Any

import nodes
from comfy_api.latest import Caching
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.weak import WeakIdKeyDictionary

EXPANDING = "SceneMateInsert", "SceneMateGenerate", "SceneMateRemove"
LASTING = (
    "ListItem",
    "CropWindow",
    "DualGuider",
    "KSamplerSelect",
    "Paste",
)  # and the conditioning: no seed reaches them
LARGE = "MODEL", "CLIP", "VAE"  # in the names of the types that loaders give


class Keeper:
    """Holds values while a prompt runs. Between prompts it holds none, so that freeing ComfyUI's cache frees them."""

    def __init__(self) -> None:
        self._weak: dict[Hashable, Any] = {}
        self._held: dict[Hashable, Any] = {}

    def put(self, key: Hashable, value: Any) -> None:
        self._weak[key] = tree_map(_weakly, value)

    def get(self, key: Hashable) -> Any:
        """None unless all of the value is still there."""
        weak = self._weak.get(key)
        if any(isinstance(leaf, weakref.ref) and leaf() is None for leaf in tree_leaves(weak)):
            del self._weak[key]
            return None
        return tree_map(lambda leaf: leaf() if isinstance(leaf, weakref.ref) else leaf, weak)

    def hold(self) -> None:
        self._held = {key: self.get(key) for key in list(self._weak)}

    def release(self) -> None:
        self._held = {}


cutouts, _stages = Keeper(), Keeper()


class KeptResults(Caching.CacheProvider):
    """A node's stages last as long as ComfyUI keeps the node's own result, and through the next prompt."""

    def __init__(self) -> None:
        self._latest: dict[str, str] = {}  # each stage's key, by its id
        self._by_result = WeakIdKeyDictionary()

    def on_prompt_start(self, prompt_id: str) -> None:
        cutouts.hold()
        _stages.hold()

    def on_prompt_end(self, prompt_id: str) -> None:
        cutouts.release()
        _stages.release()

    def should_cache(self, context: Any, value: Any = None) -> bool:
        """Results are taken here, since `on_store` is a task that a prompt without asynchronous nodes never starts."""
        if value is None:
            return True
        if _is_lasting_stage(context):
            self._latest[context.node_id] = context.cache_key_hash
            _stages.put(context.cache_key_hash, (value.outputs, value.ui))
        elif context.class_type in EXPANDING:
            # A paste's picture is the node's result itself, which must not hold itself.
            own = (one for one in self._latest if one.startswith(f"{context.node_id}.") and not one.endswith("Paste"))
            self._by_result[value.outputs[0][0]] = [_stages.get(self._latest[one]) for one in own]
        return False

    async def on_store(self, context: Any, value: Any) -> None:
        """Never called."""

    async def on_lookup(self, context: Any) -> Any:
        if _is_lasting_stage(context):
            self._latest[context.node_id] = context.cache_key_hash
            kept = _stages.get(context.cache_key_hash)
            return kept and Caching.CacheValue(*kept)
        kinds = getattr(nodes.NODE_CLASS_MAPPINGS.get(context.class_type), "RETURN_TYPES", ())
        if any(word in str(kind) for kind in kinds for word in LARGE):
            _stages.release()  # they hold the old model, and a new one is about to be loaded
            self._by_result.clear()
        return None


def _is_lasting_stage(context: Any) -> bool:
    stage = context.class_type.removeprefix("SceneMate")
    return (stage in LASTING or stage.endswith("Conditioning")) and context.node_id.endswith(f".{context.class_type}")


def _weakly(leaf: Any) -> Any:
    return weakref.ref(leaf) if type(leaf).__weakrefoffset__ else leaf
