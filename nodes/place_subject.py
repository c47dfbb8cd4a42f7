"""Place Subject."""

from typing import Any

import torch
from comfy_api.latest import io

from ..models.arrays import size_of
from ..models.imaging.box import Box
from ..models.imaging.masks import box_mask
from ..models.imaging.placement import LIMITS, Placement
from ..models.imaging.tensors import image_batch
from ..models.imaging.window import crop_window
from .host import sockets
from .host.bounding_boxes import box_for_each

FAR = 100_000  # pixels: beyond any scene


def _dial(name: str, tooltip: str, step: float = 0.05, advanced: bool = False) -> io.Input:
    low, high = LIMITS[name]
    default = getattr(Placement, name)
    return io.Float.Input(
        name, default=default, min=low, max=high, step=step, tooltip=tooltip, optional=True, advanced=advanced
    )


def _switch(name: str, tooltip: str) -> io.Input:
    return io.Boolean.Input(name, default=False, optional=True, tooltip=tooltip)


def _pixels(name: str, default: int, low: int, tooltip: str) -> io.Input:
    return io.Int.Input(name, default=default, min=low, max=FAR, optional=True, tooltip=tooltip)


def _point(name: str, what: str, low: int) -> list[io.Input]:
    edges = {"x": "left", "y": "top"}
    return [_pixels(f"{name}_{axis}", 0, low, f"{what}, in pixels from the {edge}.") for axis, edge in edges.items()]


class PlaceSubject(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Place Subject",
            "placement",
            "Says where the subject stands and how: its box, turn, shadow, reflection and light.",
            inputs=[
                io.Image.Input("image", tooltip="The scene."),
                _pixels("x", 128, -FAR, "The box's left edge, in pixels. Box and subject may run over the frame."),
                _pixels("y", 128, -FAR, "The box's top edge."),
                _pixels("width", 256, 1, "The subject is as large as fits the box."),
                _pixels("height", 256, 1, "The subject stands on the box's lower edge."),
                sockets.view_input(advanced=False),
                _dial("turn", "Degrees clockwise. The turned subject is as large as fits the box.", step=1),
                _switch("mirror", "Swaps left and right. Lettering is mirrored too."),
                _dial("shadow", "The shadow's strength. 0 is for what hangs or flies."),
                _switch("aim_shadow", "Off, the shadow is soft and all around. On, one light throws it."),
                *_point("shadow", "With aim_shadow: where the shadow of the subject's top falls", -FAR),
                _dial("shadow_softness", "Of an aimed shadow: 0 is the sun, and 1 a large window."),
                _dial("reflection", "The subject's mirror image in the floor. 1 is polished stone."),
                _switch("use_white", "Off, the light is guessed. On, it is read from something white in the scene."),
                *_point("white", "With use_white: something white that is in the same light as the subject", 0),
                _dial("exposure", "Brightens or dims the subject, in stops.", step=0.1),
                _dial("warmth", "Above 0 the subject gets warmer, and below 0 cooler."),
                _switch("lock_colour", "The scene's light may dim or brighten the subject, but not tint it."),
                _dial("match_light", "How far the subject takes on the scene's light, grain and focus.", advanced=True),
                sockets.box_input(
                    "From Box Mask, where you can draw it. It is used in place of x, y, width and height."
                ),
            ],
            outputs=[
                sockets.PlacementType.Output("placement", tooltip="For Insert or Crop Window."),
                io.Mask.Output("mask", tooltip="White in the box."),
                io.Mask.Output("reach", tooltip="All that may change at the default reach, with the shadow."),
            ],
        )

    @classmethod
    def execute(
        cls,
        image: torch.Tensor,
        x: int = 128,
        y: int = 128,
        width: int = 256,
        height: int = 256,
        box: Any = None,
        aim_shadow: bool = False,
        shadow_x: int = 0,
        shadow_y: int = 0,
        use_white: bool = False,
        white_x: int = 0,
        white_y: int = 0,
        **dials: Any,
    ) -> io.NodeOutput:
        scene = image_batch(image, "image")[0]
        place = box_for_each(box, 1)[0] or Box(x, y, width, height)
        shadow_to, white = (shadow_x, shadow_y) if aim_shadow else None, (white_x, white_y) if use_white else None
        placement, size = Placement(place, shadow_to=shadow_to, white=white, **dials), size_of(scene)
        (crop,) = crop_window(torch.from_numpy(scene), placement=placement).crops
        reach, bounds = torch.zeros(1, size[1], size[0]), crop.bounds.clipped(size)
        reach[0][bounds.slices] = torch.from_numpy(crop.depth(bounds, bounds.size) > 0)
        return io.NodeOutput(placement, box_mask(size, [[place]]), reach)
