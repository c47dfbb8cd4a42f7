"""Dual Guider: ObjectMate's guidance on the references, beside the usual one on the text."""

from typing import Any

from comfy_api.latest import io

from ..models.errors import InputError
from .host import sockets
from .host.feedback import shown
from .host.stock_nodes import Conditioning
from .sampling.guider import ReferenceGuider
from .sampling.plan_encoding import BRANCHES


class DualGuider(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Dual Guider",
            "sampling",
            "Guides by the subject's references and by the text, each with its own strength, as ObjectMate does.",
            inputs=[
                io.Model.Input("model", tooltip="From the conditioning node."),
                io.Conditioning.Input("positive", tooltip="From the conditioning node, through any ControlNets."),
                io.Conditioning.Input("negative", tooltip="From the conditioning node, through any ControlNets."),
                *sockets.guidance_inputs(advanced=False),
            ],
            outputs=[io.Guider.Output("guider", tooltip="For SamplerCustomAdvanced.")],
        )

    @classmethod
    def execute(
        cls,
        model: Any,
        positive: Conditioning,
        negative: Conditioning,
        text_guidance: float = sockets.MODELS_OWN,
        reference_guidance: float = sockets.MODELS_OWN,
    ) -> io.NodeOutput:
        branches = next((values[BRANCHES] for _, values in positive if BRANCHES in values), None)
        if branches is None:
            raise InputError(
                "Dual Guider cannot tell which part of this conditioning is the subject. Connect its positive from "
                "Insertion Conditioning or Subject Conditioning."
            )
        text = branches.text_guidance if text_guidance < 0 else text_guidance
        reference = branches.reference_guidance if reference_guidance < 0 else reference_guidance
        guider = ReferenceGuider(model, positive, negative, branches, text, reference)
        report = f"γtxt {text:g}, γI {reference:g}; passes a step: {sum(map(bool, guider.weights))}"
        return io.NodeOutput(guider, ui=shown([report]))
