"""ObjectMate's guidance on the references, inside ComfyUI's stock guider."""

from typing import Any

import comfy.samplers
import node_helpers
import torch

from ...models.errors import InputError
from ...models.generation.guidance import branch_weights
from ..host.stock_nodes import Conditioning
from .plan_encoding import Branches

CALCULATE = "sampler_calc_cond_batch_function"


class ReferenceGuider(comfy.samplers.CFGGuider):
    """The stock guider, with the reference term added to both of its branches.

    So every node that hooks into cfg, and every sampler that reads the negative branch, works as it does without us.
    """

    def __init__(
        self,
        model: Any,
        positive: Conditioning,
        negative: Conditioning,
        branches: Branches,
        text: float,
        reference: float,
    ) -> None:
        super().__init__(model)
        self.weights = branch_weights(branches.task, text, reference)
        self.drops_from_positive = branches.task != "subject"
        self.set_cfg(text)
        self.set_conds(positive, node_helpers.conditioning_set_values(negative, branches.negative_lacks))
        if self.weights.bare:
            _refuse_shared_cache(model)
            bare = branches.without_subject(positive if self.drops_from_positive else negative)
            side = "positive" if self.drops_from_positive else "negative"
            self.inner_set_conds({"bare": node_helpers.conditioning_set_values(bare, {"prompt_type": side})})

    def predict_noise(
        self, x: torch.Tensor, timestep: torch.Tensor, model_options: Any = None, seed: Any = None
    ) -> Any:
        options = model_options or {}

        def calculate(arguments: dict[str, Any]) -> list[torch.Tensor]:
            return self._branches(arguments | {"model_options": options})

        return super().predict_noise(x, timestep, options | {CALCULATE: calculate}, seed)

    def _branches(self, arguments: dict[str, Any]) -> list[torch.Tensor]:
        options, weights = arguments["model_options"], self.weights
        wanted = weights.positive, weights.negative or options.get("disable_cfg1_optimization"), weights.bare
        conds = [self.conds[name] if run else None for name, run in zip(weights._fields, wanted, strict=True)]
        if CALCULATE in options:
            outputs = options[CALCULATE](arguments | {"conds": conds})
        else:
            outputs = comfy.samplers.calc_cond_batch(
                self.inner_model, conds, arguments["input"], arguments["sigma"], options
            )
        if not weights.bare:
            return outputs[:2]
        # A branch that was not run cancels out. The bare one stands in for it, so that hooks see a real picture.
        bare = outputs[2]
        positive, negative = (output if run else bare for output, run in zip(outputs[:2], wanted, strict=False))
        term = -weights.bare * ((positive if self.drops_from_positive else negative) - bare)
        return [positive + term, negative + term]


def _refuse_shared_cache(model: Any) -> None:
    patches = model.model_options.get("transformer_options", {}).get("patches", {}).get("attn1_patch", ())
    if any(type(patch).__name__ == "KV_Attn_Input" for patch in patches):
        raise InputError(
            "Flux KV Cache keeps one set of references for all branches, so reference guidance would have no effect. "
            "Set reference_guidance to 1."
        )
