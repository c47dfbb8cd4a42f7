"""Things In Front."""

from typing import Any, get_args

import torch
from comfy_api.latest import io

from ..models.arrays import for_networks, size_of, to_float
from ..models.imaging.pixels import mix, stretch
from ..models.imaging.tensors import image_batch
from ..models.vision import things_in_front
from ..models.vision.clicks import read_clicks
from ..models.vision.depth import Near
from .host import sockets
from .host.editor_pictures import scene_shown
from .host.feedback import pictured, shown
from .host.hosted_networks import networks

PICTURE = 640  # the side of what the node shows
DIMMED = 0.3  # the brightness in it of what is not in front


class ThingsInFront(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Things In Front",
            "placement",
            "Makes a protect mask of what stands in front of the subject, from clicks on the scene or a depth map.",
            inputs=[
                io.Image.Input("scene", tooltip="The photo that the subject goes into."),
                io.String.Input(
                    "clicks",
                    default="",
                    optional=True,
                    placeholder="+120,340 -80,95",
                    tooltip="Pixels of the scene. '+120,340' is on a thing in front, and '-80,95' takes a part away.",
                ),
                io.Image.Input("depth", optional=True, tooltip="A grey depth map of the whole scene, at any size."),
                io.Mask.Input(
                    "mask", optional=True, tooltip="The placement. What is nearer than its foot is in front."
                ),
                io.Combo.Input(
                    "near_is",
                    options=list(get_args(Near)),
                    default="auto",
                    optional=True,
                    advanced=True,
                    tooltip="Which tone is near in the depth map. auto takes that of the picture's bottom.",
                ),
                sockets.amount(
                    "step_back", 0, -1, 1, "Moves the subject away, by this share of the depth map's range."
                ),
            ],
            outputs=[io.Mask.Output("protect", tooltip="White on the things in front. Connect it to protect.")],
        )

    @classmethod
    def execute(cls, scene: torch.Tensor, clicks: str = "", near_is: Near = "auto", **options: Any) -> io.NodeOutput:
        protect = things_in_front(scene, read_clicks(clicks), near=near_is, networks=networks(), **options)
        first = image_batch(scene, "scene")[0]
        picture = to_float(for_networks(first, PICTURE))
        picture = mix(DIMMED * picture, picture, stretch(protect[0].numpy(), size_of(picture)))
        # The editor shows what clicks alone give.
        ui = scene_shown(first) | (pictured(cls, picture) if options.get("depth") is not None else {})
        report = f"{protect.mean():.0%} of the scene is in front" if protect.any() else "Nothing is in front"
        return io.NodeOutput(protect, ui=ui | shown([report]))
