"""Load ObjectMate."""

from typing import Any

import comfy.sd
import comfy.utils
import folder_paths
from comfy_api.latest import io

from ..models.errors import InputError
from ..models.generation.builtin import BUILT_IN
from ..models.generation.card import KLEIN, read_card
from .host import sockets
from .host.feedback import shown
from .host.folders import OBJECTMATE, model_file, model_files, model_stamp
from .sampling.builtin_parts import BuiltInClip, BuiltInVae
from .sampling.host_unet import build_unet
from .sampling.model_preset import CARD
from .sampling.reference_patch import take_references

NO_BASE = "none"
UNET_PREFIX = "model.diffusion_model."


class LoadObjectMate(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Load ObjectMate",
            "sampling",
            "Loads an insertion, subject or removal checkpoint that `scenemate train` made.",
            inputs=[
                io.Combo.Input("checkpoint", options=model_files(OBJECTMATE), tooltip=f"From models/{OBJECTMATE}."),
                io.Combo.Input(
                    "base",
                    options=[*model_files("checkpoints"), NO_BASE],
                    tooltip="The SD1.5 or SDXL checkpoint that it was trained from. A built-in base needs none.",
                ),
            ],
            outputs=[
                io.Model.Output("model", tooltip="ComfyUI's own UNet, so the base's LoRAs and ControlNets apply."),
                io.Clip.Output("clip", tooltip="The base's text encoder."),
                io.Vae.Output("vae", tooltip="The base's VAE."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, checkpoint: str | None = None, base: str | None = None) -> Any:
        return f"{model_stamp(OBJECTMATE, checkpoint)} {model_stamp('checkpoints', base)}"

    @classmethod
    def execute(cls, checkpoint: str, base: str) -> io.NodeOutput:
        path = model_file(OBJECTMATE, checkpoint)
        card = read_card(path)
        if card.family == KLEIN:
            raise InputError(f"{checkpoint} is a LoRA for {KLEIN}. Put it in models/loras, and use Load LoRA.")
        if card.adapter:
            raise InputError(f"{checkpoint} is an adapter. Put it in models/addme, and use Apply AddMe.")
        clip: Any
        vae: Any
        if parts := BUILT_IN.get(card.family):
            clip, vae, unet = BuiltInClip(parts), BuiltInVae(parts), {}
        elif base == NO_BASE:
            raise InputError(f"{checkpoint} needs a base. Choose the {card.family} checkpoint of {card.base}.")
        else:
            file = str(model_file("checkpoints", base))
            embeddings = folder_paths.get_folder_paths("embeddings")
            _, clip, vae, _ = comfy.sd.load_checkpoint_guess_config(
                file, embedding_directory=embeddings, output_model=False
            )
            weights = comfy.utils.load_torch_file(file) if card.lora else {}
            unet = comfy.utils.state_dict_prefix_replace(weights, {UNET_PREFIX: ""}, filter_keys=True)
        model = build_unet(card, comfy.utils.load_torch_file(str(path)), unet)
        model.set_attachments(CARD, card)
        take_references(model, card)
        return io.NodeOutput(
            model, clip, vae, ui=shown([f"{card.family}, {card.task}, {card.layout or 'no views'}, {card.cell} px"])
        )
