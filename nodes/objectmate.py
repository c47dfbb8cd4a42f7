"""Load ObjectMate."""

from pathlib import Path
from typing import Any

import comfy.sd
import comfy.utils
import folder_paths
from comfy_api.latest import io

from ..models.errors import InputError
from ..models.generation.card import KLEIN, PROOF, read_card
from . import sockets
from .folders import OBJECTMATE
from .identify import CARD
from .proof import ProofCodec, ProofWords
from .references import take_references
from .unet import build_unet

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
                io.Combo.Input("checkpoint", options=_files(OBJECTMATE), tooltip=f"From models/{OBJECTMATE}."),
                io.Combo.Input(
                    "base",
                    options=[*_files("checkpoints"), NO_BASE],
                    tooltip="The SD1.5 or SDXL checkpoint that it was trained from. Only a proof model needs none.",
                ),
            ],
            outputs=[
                io.Model.Output("model", tooltip="ComfyUI's own UNet, so the base's LoRAs and ControlNets apply."),
                io.Clip.Output("clip", tooltip="The base's text encoder."),
                io.Vae.Output("vae", tooltip="The base's VAE."),
            ],
        )

    @classmethod
    def execute(cls, checkpoint: str, base: str) -> io.NodeOutput:
        path = _path(OBJECTMATE, checkpoint)
        card = read_card(path)
        if card.family == KLEIN:
            raise InputError(f"{checkpoint} is a LoRA for {KLEIN}. Put it in models/loras, and use Load LoRA.")
        clip: Any
        vae: Any
        if card.family == PROOF:
            clip, vae, unet = ProofWords(), ProofCodec(), {}
        elif base == NO_BASE:
            raise InputError(f"{checkpoint} needs a base. Choose the {card.family} checkpoint of {card.base}.")
        else:
            file = str(_path("checkpoints", base))
            embeddings = folder_paths.get_folder_paths("embeddings")
            _, clip, vae, _ = comfy.sd.load_checkpoint_guess_config(
                file, embedding_directory=embeddings, output_model=False
            )
            weights = comfy.utils.load_torch_file(file) if card.lora else {}
            unet = comfy.utils.state_dict_prefix_replace(weights, {UNET_PREFIX: ""}, filter_keys=True)
        model = build_unet(card, comfy.utils.load_torch_file(str(path)), unet)
        model.set_attachments(CARD, card)
        take_references(model, card)
        return io.NodeOutput(model, clip, vae)


def _files(folder: str) -> list[str]:
    return [name for name in folder_paths.get_filename_list(folder) if name.lower().endswith(".safetensors")]


def _path(folder: str, name: str) -> Path:
    """A name that comes over a link has not been checked against the list."""
    if name not in _files(folder):
        raise InputError(f"There is no safetensors file '{name}' in models/{folder}. Choose one from the list.")
    return Path(folder_paths.get_full_path_or_raise(folder, name))
