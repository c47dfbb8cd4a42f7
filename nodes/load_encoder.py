"""Load Encoder and Embed."""

import hashlib
from pathlib import Path
from typing import Any

import comfy.clip_vision
import numpy as np
import torch
from comfy_api.latest import io

from ..models.arrays import for_networks, size_of, to_float
from ..models.errors import InputError
from ..models.imaging.box import Box
from ..models.imaging.tensors import image_batch
from ..models.networks.backbones import Backbone
from ..models.vision import Encoder, Subject, open_encoder
from ..models.vision.embedding.descriptors import Sighting, embed
from ..models.vision.embedding.encoder import DEFAULT, band_file
from .host import sockets
from .host.bounding_boxes import box_for_each
from .host.feedback import shown
from .host.folders import model_folders
from .host.hosted_networks import networks

OWN, FOLDER = "default", "encoders"
SIDE = 1024


class LoadEncoder(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Load Encoder",
            "library",
            "Chooses what tells one object from another. Nodes with no encoder connected use the default.",
            inputs=[
                io.Combo.Input(
                    "encoder",
                    options=[OWN, *_installed()],
                    default=OWN,
                    tooltip=f"Put transformers or timm folders, or the paper's file, in models/scenemate/{FOLDER}.",
                ),
                io.ClipVision.Input("clip_vision", optional=True, tooltip="Connected, it is the encoder."),
                io.Float.Input(
                    "low",
                    default=0,
                    min=0,
                    max=1,
                    step=0.005,
                    optional=True,
                    tooltip="The least similarity of a recurrence. 0 is the encoder's calibrated one.",
                ),
            ],
            outputs=[sockets.EncoderType.Output("encoder", tooltip="For Photo Library, Identity Score and others.")],
        )

    @classmethod
    def fingerprint_inputs(cls, encoder: str | None = None, **_: Any) -> Any:
        path = _installed().get(encoder or OWN)
        files = [path, band_file(path), *path.glob("*")] if path else []
        return str([file.stat().st_mtime_ns for file in files if file.exists()])

    @classmethod
    def execute(cls, encoder: str, clip_vision: Any = None, low: float = 0) -> io.NodeOutput:
        if clip_vision is None and encoder not in (OWN, *_installed()):
            raise InputError(f"There is no encoder '{encoder}' in models/scenemate/{FOLDER}.")
        chosen = open_encoder(_installed().get(encoder)) if clip_vision is None else _of_host(clip_vision)
        chosen = chosen.with_band(low or None, None)
        band = f"band {chosen.band.low} to {chosen.band.high}" if chosen.fitted else "no band yet"
        return io.NodeOutput(chosen, ui=shown([f"{chosen.name}; {band}"]))


class Embed(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Embed",
            "library",
            "Describes a subject's views, or images, as the vectors that a library holds.",
            inputs=[
                sockets.subject_input(optional=True),
                io.Image.Input("image", optional=True, tooltip="Or images that each show one object."),
                sockets.box_input("Where the object is in the images. Without it, it fills them."),
                sockets.encoder_input(),
            ],
            outputs=[
                io.ClipVisionOutput.Output("vectors", tooltip="In image_embeds: one of length 1 for each picture."),
                io.String.Output("encoder", tooltip="The encoder's name."),
            ],
        )

    @classmethod
    def execute(
        cls, subject: Subject | None = None, image: Any = None, box: Any = None, encoder: Encoder = DEFAULT
    ) -> io.NodeOutput:
        if subject is None and image is None:
            raise InputError("Connect a subject or an image to embed.")
        sightings = [Sighting.of(view) for view in subject.views] if subject else []
        images = [] if image is None else list(image_batch(image, "image"))
        for one, given in zip(images, box_for_each(box, len(images)), strict=False):
            reduced, size = for_networks(one, SIDE), size_of(one)
            sightings.append(
                Sighting(reduced, (given or Box(0, 0, *size)).on_picture(size).rescaled(size, size_of(reduced)))
            )
        output = comfy.clip_vision.Output()
        output["image_embeds"] = embed(sightings, encoder, networks())
        return io.NodeOutput(output, encoder.name, ui=shown([f"{len(sightings)} vectors by {encoder.name}"]))


def _installed() -> dict[str, Path]:
    entries = (entry for folder in reversed(model_folders()) for entry in (folder / FOLDER).glob("*"))
    return dict(sorted({one.name: one for one in entries if one.is_dir() or one.suffix == ".safetensors"}.items()))


def _of_host(clip_vision: Any) -> Encoder:
    """A CLIP_VISION, which the host loads and offloads by itself."""
    digest = hashlib.sha256()
    for name, weight in sorted(clip_vision.get_sd().items()):
        # In bf16, so that it is the same whichever float the host chose to load it in.
        digest.update(name.encode() + str(weight.flatten()[:4].cpu().half().bfloat16().tolist()).encode())

    def run(images: np.ndarray) -> torch.Tensor:
        output = clip_vision.encode_image(torch.from_numpy(to_float(images)), crop=False)
        vectors = output.image_embeds
        return vectors if vectors.ndim == 2 else vectors.mean(1)  # the host's SigLIP has no pooling head

    side, fingerprint = max(clip_vision.image_size, 224), digest.hexdigest()[:16]
    return Encoder(f"CLIP_VISION {clip_vision.model_type} {fingerprint[:6]}", fingerprint, None, Backbone(side, run))
