"""Insertion Conditioning, Subject Conditioning and Removal Conditioning."""

from typing import Any

from comfy_api.latest import io

from ..models.generation.plan import Plan, Request
from ..models.generation.presets import AUTO, Preset
from ..models.generation.recipes import plan_generation, plan_removal
from ..models.imaging.window import Window
from ..models.inference.steps import planned
from ..models.vision import Subject
from .host import sockets
from .host.bystander_inputs import IN_FRONT, bystander_inputs, company_of
from .host.expansion import in_expansion
from .host.feedback import shown
from .host.hosted_networks import networks
from .sampling.model_preset import preset_for
from .sampling.plan_encoding import encode
from .sampling.text_encoding import Models


def conditioning_outputs(window: bool) -> list[io.Output]:
    outputs = [
        io.Model.Output("model", tooltip="Sample with this one: some recipes patch a copy of the model."),
        io.Conditioning.Output("positive", tooltip="The instruction and the images."),
        io.Conditioning.Output("negative", tooltip="What this model's own cfg expects."),
        io.Latent.Output("latent", tooltip="To start sampling from."),
        io.Sigmas.Output("sigmas", tooltip="The model's own schedule, for SamplerCustomAdvanced."),
    ]
    tooltip = "Give Stitch this one: it knows the protected faces, the outline that was drawn, or the exact subject."
    return [*outputs, sockets.WindowType.Output("window", tooltip=tooltip)] if window else outputs


def conditioned(
    plan: Plan,
    preset: Preset,
    models: Models,
    steps: int,
    variants: int,
    window: Window | None = None,
) -> io.NodeOutput:
    windows = [plan.window or window] if window else []
    views = [f"Views {', '.join(plan.views)}"] if plan.views else []
    ui = (
        shown(views, plan.notes)
        if in_expansion()
        else shown([preset.described(steps), *views], preset.notes + plan.notes)
    )
    return io.NodeOutput(*encode(plan, preset, models, steps, variants), *windows, ui=ui)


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
                *sockets.family_inputs(),
                *bystander_inputs(),
            ],
            outputs=conditioning_outputs(window=True),
            hidden=sockets.IN_GRAPH,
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
        style_model: Any = None,
        clip_vision: Any = None,
        stand: str = IN_FRONT,
        faces: Any = None,
        **request: Any,
    ) -> io.NodeOutput:
        chosen = preset_for(model, preset, cls.hidden)
        plan = planned(chosen, window, subject, company_of(stand, faces), Request(**request), networks())
        models = Models(model, clip, vae, style_model, clip_vision)
        return conditioned(plan, chosen, models, steps, variants, window)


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
            outputs=conditioning_outputs(window=False),
            hidden=sockets.IN_GRAPH,
        )

    @classmethod
    def execute(
        cls,
        model: Any,
        clip: Any,
        vae: Any,
        subject: Subject,
        preset: str = AUTO,
        width: int = 0,
        height: int = 0,
        steps: int = 0,
        variants: int = 1,
        **request: Any,
    ) -> io.NodeOutput:
        chosen = preset_for(model, preset, cls.hidden)
        plan = plan_generation(chosen, subject, chosen.picture_size(width, height), Request(**request))
        return conditioned(plan, chosen, Models(model, clip, vae), steps, variants)


class RemovalConditioning(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Removal Conditioning",
            "sampling",
            "Asks a model to take what the window's mask marks out of it, with its shadow.",
            inputs=[*sockets.model_inputs(), sockets.window_input(), *sockets.removal_inputs()],
            outputs=conditioning_outputs(window=True),
            hidden=sockets.IN_GRAPH,
        )

    @classmethod
    def execute(
        cls,
        model: Any,
        clip: Any,
        vae: Any,
        window: Window,
        preset: str = AUTO,
        steps: int = 0,
        variants: int = 1,
        **request: Any,
    ) -> io.NodeOutput:
        chosen = preset_for(model, preset, cls.hidden)
        plan = plan_removal(chosen, window, Request(**request))
        return conditioned(plan, chosen, Models(model, clip, vae), steps, variants, window)
