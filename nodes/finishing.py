"""Restore Detail and Split Layers."""

import numpy as np
import torch
from comfy_api.latest import io

from ..models.arrays import size_of
from ..models.errors import InputError
from ..models.imaging.box import Box
from ..models.imaging.regions import find_regions
from ..models.imaging.split_layers import split_layers
from ..models.imaging.tensors import image_batch, is_placeholder, mask_batch
from ..models.vision import Subject
from ..models.vision.restore.detail import restore_in_place
from .host import sockets
from .host.feedback import node_progress, shown


class RestoreDetail(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Restore Detail",
            "finishing",
            "Puts the lettering and fine pattern of a reference back on the result, wherever the match is sure.",
            inputs=[
                sockets.subject_input(),
                io.Image.Input("image", tooltip="The result, at its final size."),
                io.Mask.Input("mask", optional=True, tooltip="The matte or the placement. Nothing beyond it changes."),
                sockets.amount("strength", 1, 0, 1, "How much of the reference's detail is taken.", advanced=False),
            ],
            outputs=[
                io.Image.Output("image", tooltip="The result, with the reference's detail under its own light."),
                io.Mask.Output("restored", tooltip="Where detail was put back."),
            ],
        )

    @classmethod
    def execute(
        cls, subject: Subject, image: torch.Tensor, mask: torch.Tensor | None = None, strength: float = 1
    ) -> io.NodeOutput:
        images, masks = image_batch(image, "image").copy(), None if mask is None else mask_batch(mask, "mask")
        if masks is not None and len(images) % len(masks):
            raise InputError(f"There are {len(masks)} masks for {len(images)} images, which is no multiple.")
        weights, progress, report = np.zeros(images.shape[:3], np.float32), node_progress(), []
        for index, one in enumerate(images):
            own, size = None if masks is None else masks[index % len(masks)], size_of(one)
            if own is None or is_placeholder(own):
                own, places = None, [Box(0, 0, *size)]
            else:
                places = [region.box for region in find_regions(own, size)] if own.any() else []
            outcomes = restore_in_place(one, places, subject, own, strength, weights[index])
            report += [f"Image {index + 1}: {outcome}" for outcome in outcomes or ["the mask is empty"]]
            progress(index + 1, len(images))
        return io.NodeOutput(torch.from_numpy(images), torch.from_numpy(weights), ui=shown(report))


class SplitLayers(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Split Layers",
            "finishing",
            "Splits a result into layers for retouching: over the scene go the shadow, the effects and the subject.",
            inputs=sockets.result_inputs(),
            outputs=[
                io.Image.Output("subject", tooltip="With alpha, which Save Image keeps."),
                io.Image.Output("shadow", tooltip="White where nothing changed. Its blend mode is Multiply."),
                io.Mask.Output("matte", tooltip="The subject's alpha."),
                io.Image.Output(
                    "effects", tooltip="With alpha: reflections and other changes. It lies under the subject."
                ),
            ],
        )

    @classmethod
    def execute(cls, **inputs: torch.Tensor) -> io.NodeOutput:
        layers = split_layers(**inputs)
        return io.NodeOutput(layers.subject, layers.shadow, layers.matte, layers.effects)
