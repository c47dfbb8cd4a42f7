"""Apply AddMe."""

from typing import Any

import comfy.utils
from comfy_api.latest import io

from ..models.errors import InputError
from ..models.generation.card import read_card
from ..models.generation.plan import Request
from ..models.generation.presets import trained_preset
from ..models.imaging.window import Window
from ..models.inference.steps import planned
from ..models.vision import Subject
from .conditioning import conditioned, conditioning_outputs
from .host import sockets
from .host.bystander_inputs import bystander_inputs, company_of
from .host.folders import ADDME, model_file, model_files, model_stamp
from .host.hosted_networks import networks
from .sampling.addme_patch import with_addme
from .sampling.text_encoding import Models


class ApplyAddMe(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Apply AddMe",
            "sampling",
            "Puts a person's face into SD1.5 inpainting with an adapter from `scenemate train`. For KSampler.",
            inputs=[
                *sockets.model_inputs(),
                io.ClipVision.Input("clip_vision", optional=True, tooltip="CLIP-ViT-H-14, as the adapter was trained."),
                sockets.subject_input(),
                sockets.window_input(),
                io.Combo.Input("adapter", options=model_files(ADDME), tooltip=f"From models/{ADDME}."),
                sockets.prompt_inputs("The clothes and the action, as in 'A person in a chef outfit'.")[0],
                sockets.amount(
                    "strength", 1, 0, 2, "How strongly the face acts. 0 is the plain model.", advanced=False
                ),
                *bystander_inputs(advanced=False),
                sockets.whole("view", 0, 0, 99, "The photo to take the face from. 0 takes the largest face."),
                *(one for one in sockets.recipe_inputs() if one.id in ("steps", "variants")),
            ],
            outputs=conditioning_outputs(window=True),
        )

    @classmethod
    def fingerprint_inputs(cls, adapter: str | None = None, **_: Any) -> Any:
        return model_stamp(ADDME, adapter)

    @classmethod
    def execute(
        cls,
        model: Any,
        clip: Any,
        vae: Any,
        subject: Subject,
        window: Window,
        adapter: str,
        clip_vision: Any = None,
        prompt: str = "",
        strength: float = 1,
        view: int = 0,
        steps: int = 0,
        variants: int = 1,
        **bystanders: Any,
    ) -> io.NodeOutput:
        path = model_file(ADDME, adapter)
        card = read_card(path)
        if card.task != "addme":
            raise InputError(f"{adapter} was trained for the task '{card.task}'. Load it with Load ObjectMate.")
        model = with_addme(model, card.sizes, comfy.utils.load_torch_file(str(path)), strength)
        preset, company = trained_preset(card), company_of(**bystanders)
        plan = planned(preset, window, subject, company, Request(prompt, view=view), networks())
        return conditioned(plan, preset, Models(model, clip, vae, None, clip_vision), steps, variants, window)
