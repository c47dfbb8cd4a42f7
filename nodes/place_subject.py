"""Place Subject."""

from dataclasses import replace
from typing import Any

import torch
from comfy_api.latest import io

from ..models.arrays import size_of
from ..models.generation.recipes.paste import first_view
from ..models.imaging.masks import box_mask
from ..models.imaging.placement import LIMITS, Placement
from ..models.imaging.tensors import image_batch
from ..models.imaging.window import crop_window
from ..models.vision import Subject, things_in_front
from ..models.vision.clicks import read_clicks
from .host import sockets
from .host.bounding_boxes import box_for_each
from .host.editor_pictures import scene_shown, views_shown
from .host.hosted_networks import networks
from .host.placement_inputs import placement_of

FAR = 100_000  # pixels: beyond any scene


def _dial(name: str, tooltip: str, step: float = 0.05, advanced: bool = False) -> io.Input:
    low, high = LIMITS[name]
    default = getattr(Placement, name)
    return io.Float.Input(
        name, default=default, min=low, max=high, step=step, tooltip=tooltip, optional=True, advanced=advanced
    )


def _switch(name: str, tooltip: str) -> io.Input:
    return io.Boolean.Input(name, default=False, optional=True, tooltip=tooltip, advanced=True)


def _pixels(name: str, default: int, low: int, tooltip: str) -> io.Input:
    return io.Int.Input(name, default=default, min=low, max=FAR, optional=True, tooltip=tooltip, advanced=True)


def _point(name: str, what: str, low: int) -> list[io.Input]:
    edges = {"x": "left", "y": "top"}
    return [_pixels(f"{name}_{axis}", 0, low, f"{what}, in pixels from the {edge}.") for axis, edge in edges.items()]


class PlaceSubject(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Place Subject",
            "placement",
            "Drag the subject to its place in the scene, and set its turn, shadow, reflection and light.",
            inputs=[
                io.Image.Input("image", tooltip="The scene."),
                _pixels("x", 128, -FAR, "The box's left edge, in pixels. Box and subject may run over the frame."),
                _pixels("y", 128, -FAR, "The box's top edge."),
                _pixels("width", 256, 1, "The subject is as large as fits the box."),
                _pixels("height", 256, 1, "The subject stands on the box's lower edge."),
                sockets.view_input(),
                _dial(
                    "turn", "Degrees clockwise. The turned subject is as large as fits the box.", step=1, advanced=True
                ),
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
                io.String.Input(
                    "in_front",
                    default="",
                    optional=True,
                    advanced=True,
                    tooltip="Pixels of the scene. '+120,340' is on a thing in front, and '-80,95' takes a part away.",
                ),
                sockets.SubjectType.Input("subject", optional=True, tooltip="Connect it to see it in the scene."),
                sockets.box_input("From Box Mask or a detector. It is used in place of x, y, width and height."),
            ],
            outputs=[
                sockets.PlacementType.Output("placement", tooltip="For Insert or Crop Window."),
                io.Mask.Output("mask", tooltip="White in the box."),
                io.Mask.Output("reach", tooltip="All that may change at the default reach, with the shadow."),
                io.Mask.Output("protect", tooltip="White on what stands in front. The placement has this in it."),
            ],
        )

    @classmethod
    def execute(
        cls, image: torch.Tensor, box: Any = None, in_front: str = "", subject: Subject | None = None, **values: Any
    ) -> io.NodeOutput:
        scene, placement = image_batch(image, "image")[0], placement_of(**values)
        place, size = box_for_each(box, 1)[0] or placement.box, size_of(scene)
        assert place
        protect = torch.zeros(1, size[1], size[0])
        if clicks := read_clicks(in_front):
            protect = things_in_front(image, clicks, networks=networks())
        placement = replace(placement, box=place, in_front=protect.numpy() if clicks else None)
        window = crop_window(torch.from_numpy(scene), placement=replace(placement, in_front=None))
        (crop,), ui = window.crops, scene_shown(scene)
        reach, bounds = torch.zeros(1, size[1], size[0]), crop.bounds.clipped(size)
        reach[0][bounds.slices] = torch.from_numpy(crop.depth(bounds, bounds.size) > 0)
        if subject:
            ui |= views_shown(subject, [subject.views.index(first_view(window, subject)) + 1])
        return io.NodeOutput(placement, box_mask(size, [[place]]), reach, protect, ui=ui)
