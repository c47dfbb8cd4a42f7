"""A subject's name is only a word for the prompt, so a new one must not cut the photos out again."""

import json
from collections.abc import Callable
from typing import Any

from comfy_api.latest import io
from torch.utils._pytree import tree_flatten

from ...models.vision import Subject
from .kept_results import cutouts


def named(name: str, make: Callable[[], io.NodeOutput], *inputs: Any) -> io.NodeOutput:
    """The result of `make`, whose first output is a subject. It runs only if one of `inputs` has changed."""
    leaves, structure = tree_flatten(inputs)
    key = str(structure), *(one if isinstance(one, str | int | float) else id(one) for one in leaves)
    if not (kept := cutouts.get(key)):
        made = make()
        # The inputs are kept too: once one of them is gone, another object may get its id.
        kept = vars(made.args[0]), made.args[1:], json.dumps(made.ui), leaves
        cutouts.put(key, kept)
    fields, others, ui, _ = kept
    return io.NodeOutput(Subject(**fields | {"name": name.strip() or fields["name"]}), *others, ui=json.loads(ui))
