"""What the model patches share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import torch
from comfy.patcher_extension import WrappersMP

from ...models.errors import InputError

KEY = "scenemate_per_run"
Result = TypeVar("Result")


class ForPatchedModel:
    """What a conditioning carries to a wrapper, which takes it out again. A UNet would drop it without a word."""

    @property
    def dtype(self) -> None:
        """Asked of each input that reaches the network, as this one does only without our patch."""
        raise InputError(
            "This conditioning needs the model that came out of the same node. Connect that to the sampler."
        )


@dataclass(frozen=True, eq=False)
class _Kept:
    """No dict itself, since the host copies every dict in its options at every step."""

    results: dict[Hashable, Any] = field(default_factory=dict)


def keep_per_run(model: Any) -> None:
    model.remove_wrappers_with_key(WrappersMP.SAMPLER_SAMPLE, KEY)
    model.add_wrapper_with_key(WrappersMP.SAMPLER_SAMPLE, KEY, _with_store)


def once(options: dict[str, Any], key: Hashable, work: Callable[[], Result]) -> Result:
    """Once in a run of a sampler, so that nothing outlives its subject or weights. `options` are the patch's."""
    results = options.get(KEY, _Kept()).results
    if key not in results:
        results[key] = work()
    return results[key]


def _with_store(executor: Any, guider: Any, sigmas: torch.Tensor, arguments: dict[str, Any], *others: Any) -> Any:
    arguments["model_options"]["transformer_options"][KEY] = _Kept()  # the options are this run's own copy
    return executor(guider, sigmas, arguments, *others)
