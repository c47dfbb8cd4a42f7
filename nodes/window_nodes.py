"""Into the window and back: Crop Window, Crop To Window, Stitch and Paste."""

from typing import Any, get_args

import torch
from comfy_api.latest import io

from ..models.imaging import Composite, Window, crop_window, stitch
from ..models.imaging.tensors import image_batch, is_placeholder, mask_batch
from ..models.imaging.window import RESOLUTION, WindowTask
from ..models.inference.steps import next_protect, pasted
from ..models.vision import Subject
from .host import sockets
from .host.bystander_inputs import IN_FRONT, bystander_inputs, company_of
from .host.editor_pictures import before_and_after
from .host.expansion import Expansion, in_expansion
from .host.feedback import shown
from .host.hosted_networks import networks
from .host.laid_layers import note_laid
from .host.prepared_window import prepared_window


class CropWindow(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Crop Window",
            "window",
            "Cuts out the part of the scene around the placement, at the size that a model likes.",
            inputs=[
                *sockets.scene_inputs(),
                sockets.reach_input(advanced=False),
                sockets.resolution_input(RESOLUTION),
                io.Boolean.Input(
                    "square",
                    default=False,
                    optional=True,
                    advanced=True,
                    tooltip="A square window, whatever the placement's shape.",
                ),
                io.Combo.Input(
                    "task",
                    options=list(get_args(WindowTask)),
                    default="insertion",
                    optional=True,
                    tooltip="For a removal, the window and the reach are larger, so that they hold a long shadow.",
                ),
                sockets.placement_input(),
            ],
            outputs=[
                sockets.WindowType.Output("window", tooltip="For Insertion Conditioning, Stitch and Paste."),
                io.Image.Output("image", tooltip="The window's pixels, for any model."),
                io.Mask.Output("mask", tooltip="The placement, in the window."),
                io.Mask.Output("reach", tooltip="All that may change, in the window."),
            ],
        )

    @classmethod
    def execute(cls, scene: torch.Tensor, mask: torch.Tensor | None = None, **options: Any) -> io.NodeOutput:
        window = crop_window(scene, mask, **options)
        frames = "; ".join(
            dict.fromkeys(
                f"{crop.frame.width}×{crop.frame.height} at {crop.frame.x},{crop.frame.y}" for crop in window.crops
            )
        )
        report = f"Window {window.size[0]}×{window.size[1]}, of the scene's {frames}"
        return io.NodeOutput(window, window.image, window.mask, window.reach, ui=shown([report]))


class CropToWindow(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Crop To Window",
            "window",
            "Cuts a control image or a mask of the whole scene to the window, so that it lines up with it.",
            inputs=[
                sockets.window_input(),
                io.Image.Input("image", optional=True, tooltip="A depth map, say: of the whole scene, at any size."),
                io.Mask.Input("mask", optional=True, tooltip="Of the whole scene, at any size."),
            ],
            outputs=[
                io.Image.Output("image", tooltip="The image in the window; the scene's if none is connected."),
                io.Mask.Output("mask", tooltip="The mask in the window; the placement if none is connected."),
            ],
        )

    @classmethod
    def execute(
        cls, window: Window, image: torch.Tensor | None = None, mask: torch.Tensor | None = None
    ) -> io.NodeOutput:
        images = window.image if image is None else window.cropped(image_batch(image, "image")[..., :3], "image")
        if mask is None:
            return io.NodeOutput(images, window.mask)
        masks = mask_batch(mask, "mask")
        blank = all(is_placeholder(one) for one in masks)
        return io.NodeOutput(images, torch.zeros_like(window.mask) if blank else window.cropped(masks, "mask"))


class Stitch(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Stitch",
            "window",
            "Puts a sampled window back. Its drift and colour cast come off; only the subject and its shadow stay.",
            inputs=[
                sockets.window_input(),
                io.Image.Input("image", tooltip="The sampled window, at any resolution. A batch gives a result each."),
                sockets.softness_input(),
                sockets.detail_input(),
            ],
            outputs=sockets.composite_outputs(),
            hidden=sockets.IN_GRAPH,
            enable_expand=True,
        )

    @classmethod
    def execute(cls, window: Window, image: torch.Tensor, **options: Any) -> io.NodeOutput:
        if prepared := prepared_window(cls.hidden):
            chain = Expansion(cls.hidden, {"image": image, **options})
            return chain.result(chain.add(Stitch, window=prepared))
        composite = stitch(window, image, networks=networks(), **options)
        report = f"Stitched {len(composite.image)} at {window.scene_size[0]}×{window.scene_size[1]}"
        return _output(window, composite, report)


class Paste(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Paste",
            "window",
            "Stands the cut-out in the placement, in the scene's light and with its shadow. Needs no model.",
            inputs=[
                sockets.window_input(),
                sockets.subject_input(),
                sockets.amount("match_light", 1, 0, 1, "How far the subject takes on the scene's light.", False),
                sockets.amount("shadow", 1, 0, 2, "The strength of the shadow. 0 for what hangs or flies.", False),
                sockets.view_input(),
                *bystander_inputs(),
            ],
            outputs=sockets.composite_outputs(),
        )

    @classmethod
    def execute(
        cls, window: Window, subject: Subject, stand: str = IN_FRONT, faces: Any = None, **options: Any
    ) -> io.NodeOutput:
        composite = pasted(window, subject, company_of(stand, faces), networks(), **options)
        return _output(window, composite, f"Pasted view {', '.join(composite.views)}")


def _output(window: Window, composite: Composite, report: str) -> io.NodeOutput:
    note_laid(composite)
    count = sum(len(crop.regions) for crop in window.crops)
    counted = f"{count} {'subject' if window.task == 'insertion' else 'place'}{'s' * (count != 1)}"
    ui = shown([f"{report}: {counted}"], composite.notes)
    ui |= before_and_after(window, composite) if in_expansion() else {}
    return io.NodeOutput(composite.image, composite.matte, composite.shadow, next_protect(window, composite), ui=ui)
