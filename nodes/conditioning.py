"""Insertion Conditioning and Subject Conditioning."""

from typing import Any

from comfy_api.latest import io

from ..models.generation.plan import Request
from ..models.generation.presets import AUTO
from ..models.generation.recipes import edit
from ..models.imaging.window import STEP, Window
from ..models.vision import Subject
from . import sockets
from .encoding import encode
from .identify import preset_for


def _outputs() -> list[io.Output]:
    return [
        io.Model.Output("model", tooltip="Sample with this one: some recipes patch a copy of the model."),
        io.Conditioning.Output("positive", tooltip="The instruction and the images."),
        io.Conditioning.Output("negative", tooltip="What this model's own cfg expects."),
        io.Latent.Output("latent", tooltip="To start sampling from."),
        io.Sigmas.Output("sigmas", tooltip="The model's own schedule, for SamplerCustomAdvanced."),
    ]


class InsertionConditioning(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Insertion Conditioning",
            "sampling",
            "Asks a model to put the subject into the window. Works with the stock samplers and with Dual Guider.",
            inputs=[
                *sockets.model_inputs(),
                sockets.subject_input(),
                sockets.window_input(),
                *sockets.insertion_inputs(),
                *sockets.recipe_inputs(),
                sockets.view_input(),
            ],
            outputs=_outputs(),
        )

    @classmethod
    def execute(
        cls,
        model: Any,
        clip: Any,
        vae: Any,
        subject: Subject,
        window: Window,
        preset: str = AUTO,
        steps: int = 0,
        variants: int = 1,
        **request: Any,
    ) -> io.NodeOutput:
        chosen = preset_for(model, preset)
        plan = edit.insertion(subject, window, Request(**request))
        return io.NodeOutput(*encode(plan, chosen, model, clip, vae, steps, variants))


class SubjectConditioning(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Subject Conditioning",
            "sampling",
            "Asks a model for a new picture of the subject. Works with the stock samplers and with Dual Guider.",
            inputs=[
                *sockets.model_inputs(),
                sockets.subject_input(),
                *sockets.generation_inputs(),
                *sockets.recipe_inputs(),
            ],
            outputs=_outputs(),
        )

    @classmethod
    def execute(
        cls,
        model: Any,
        clip: Any,
        vae: Any,
        subject: Subject,
        preset: str = AUTO,
        width: int = 1024,
        height: int = 1024,
        steps: int = 0,
        variants: int = 1,
        **request: Any,
    ) -> io.NodeOutput:
        chosen = preset_for(model, preset)
        plan = edit.generation(subject, (width - width % STEP, height - height % STEP), Request(**request))
        return io.NodeOutput(*encode(plan, chosen, model, clip, vae, steps, variants))
