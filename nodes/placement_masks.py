"""Box Mask and Shape Mask."""

from typing import Any

import torch
from comfy_api.latest import io

from ..models.arrays import size_of
from ..models.errors import InputError
from ..models.imaging.masks import BULGE, box_mask, shape_mask
from ..models.imaging.tensors import batch_length, image_batch
from .host.bounding_boxes import boxes_by_image, to_socket
from .host.drawn_boxes import on_pictures
from .host.editor_pictures import scene_shown
from .host.sockets import amount, schema, seed_input


class BoxMask(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            "Box Mask",
            "placement",
            "Marks a place with a box: drawn on the image, typed, or from a detector.",
            inputs=[
                io.Image.Input("image", tooltip="The picture that the box is on."),
                io.BoundingBox.Input(
                    "box",
                    default={"x": 128, "y": 128, "width": 256, "height": 256},
                    tooltip="In the image's pixels, from its top left corner.",
                ),
                io.BoundingBox.Input(
                    "detections",
                    optional=True,
                    socketless=False,
                    force_input=True,
                    tooltip="A detector's boxes. Connected, they are used in place of the box.",
                ),
            ],
            outputs=[
                io.Mask.Output("mask", tooltip="White in the box."),
                io.BoundingBox.Output("box", tooltip="The box itself, for a node that takes one."),
            ],
        )

    @classmethod
    def execute(cls, image: torch.Tensor, box: Any, detections: Any = None) -> io.NodeOutput:
        images = image_batch(image, "image")
        boxes = boxes_by_image(box if detections is None else detections)
        batch_length(images=len(images), lists_of_boxes=len(boxes))
        for number, found in enumerate(boxes, 1):
            if not found:
                raise InputError(f"The detector found nothing in image {number}. Lower its threshold, or draw a box.")
        passed_on = (
            on_pictures(to_socket(boxes[0][0]), images[:1])[0][0]
            if detections is None
            else on_pictures(detections, images)
        )
        return io.NodeOutput(box_mask(size_of(images[0]), boxes), passed_on, ui=scene_shown(images[0]))


class ShapeMask(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            "Shape Mask",
            "placement",
            "Turns each region of a mask into a loose, rounded shape, like those that AddMe is trained on.",
            inputs=[
                io.Mask.Input("mask", tooltip="Each region's bounding box becomes one shape."),
                seed_input("fixed"),
                amount("bulge", BULGE, 0, 1, "How far the sides may bow outwards."),
            ],
            outputs=[io.Mask.Output("mask", tooltip="White in the shapes.")],
        )

    @classmethod
    def execute(cls, mask: torch.Tensor, seed: int = 0, bulge: float = BULGE) -> io.NodeOutput:
        return io.NodeOutput(shape_mask(mask, seed, bulge))
