"""Identity Score and Pick Best."""

from collections.abc import Sequence
from math import ceil, sqrt
from typing import Any

import numpy as np
import torch
from comfy_api.latest import io

from ..models.errors import InputError
from ..models.imaging.box import Box, Size
from ..models.imaging.pixels import for_networks, size_of, to_float
from ..models.imaging.regions import find_regions
from ..models.imaging.sheet import contact_sheet
from ..models.imaging.tensors import check_aspect, image_batch, is_placeholder, mask_batch
from ..models.imaging.window import Window
from ..models.recurrence.face_identity import judge_of
from ..models.recurrence.identity import SIDE, Identity, best_first
from ..models.vision import Encoder, Subject
from ..models.vision.encoder import DEFAULT
from . import sockets
from .boxes import box_for_each, to_socket
from .feedback import pictured, progress_bar, shown
from .networks import networks

TILE = 256


def _inputs() -> list[io.Input]:
    return [
        sockets.subject_input(),
        io.Image.Input("image", tooltip="The results: a batch."),
        io.Mask.Input(
            "mask", optional=True, tooltip="The placement. With no mask, box or window, the subject is sought."
        ),
        sockets.box_input("Or exactly where the subject is."),
        sockets.WindowType.Input("window", optional=True, tooltip="Or the window, if the images are sampled windows."),
        sockets.encoder_input(),
    ]


def _score_outputs() -> list[io.Output]:
    return [
        io.Float.Output("identity", is_output_list=True, tooltip="For each image: up to 1, for the very subject."),
        io.String.Output("report", tooltip="The scores in words, with the encoder's name."),
    ]


class IdentityScore(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Identity Score",
            "library",
            "Says how much each image shows the subject itself, in form and colour.",
            inputs=_inputs(),
            outputs=[*_score_outputs(), io.BoundingBox.Output("boxes", tooltip="Where it was seen in each image.")],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, image: torch.Tensor, **inputs: Any) -> io.NodeOutput:
        images = image_batch(image, "image")
        results, _ = _scored(images, **inputs)
        scores, report, ui = _shown(cls, images, results, range(len(images)))
        return io.NodeOutput(scores, report, [[to_socket(one.box)] for one in results], ui=ui)


class PickBest(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Pick Best",
            "library",
            "Sorts results by how much they show the subject itself, and keeps the best.",
            inputs=[
                *_inputs(),
                io.Int.Input("keep", default=1, min=0, max=64, optional=True, tooltip="How many. 0 keeps all."),
            ],
            outputs=[io.Image.Output("image", tooltip="Best first, for each scene or region."), *_score_outputs()],
        )

    @classmethod
    def execute(cls, image: torch.Tensor, keep: int = 1, **inputs: Any) -> io.NodeOutput:
        images = image_batch(image, "image")
        results, places = _scored(images, **inputs)
        order = best_first([one.score for one in results], places)
        kept = order[: keep * places or None]
        scores, report, ui = _shown(cls, images, results, order)
        return io.NodeOutput(torch.from_numpy(images[kept]), scores[: len(kept)], report, ui=ui)


def _scored(
    images: np.ndarray,
    subject: Subject,
    mask: torch.Tensor | None = None,
    box: Any = None,
    window: Window | None = None,
    encoder: Encoder = DEFAULT,
) -> tuple[list[Identity], int]:
    """Each image's identity, and after how many images the batch comes back to the same place."""
    size = size_of(images[0])
    placements = _placements(size, mask, window)
    if len(images) % len(placements):
        raise InputError(f"There are {len(placements)} placements for {len(images)} images, which is no multiple.")
    judge, progress, results = judge_of(subject, encoder, networks()), progress_bar(), []
    for index, (image, given) in enumerate(zip(images, box_for_each(box, len(images)), strict=True)):
        if not np.isfinite(image.sum()):
            raise InputError(f"Image {index + 1} holds NaN or infinity. Run the model and VAE in bf16 or fp32.")
        results.append(judge.score(for_networks(image, 2 * SIDE), size, given, placements[index % len(placements)]))
        progress(index + 1, len(images))
    # A mask for each image, such as Stitch's matte, marks the subject in results that still compete.
    return results, len(placements) if window or len(placements) < len(images) else 1


def _placements(size: Size, mask: torch.Tensor | None, window: Window | None) -> list[list[Box]]:
    if window and size == window.scene_size != window.size:  # stitched already
        scenes = range(len(window.scenes))
        return [[one.box for crop in window.crops if crop.scene == scene for one in crop.regions] for scene in scenes]
    if window:
        check_aspect(size, window.size, "sampled window", "window")
        return [
            [one.box.within(crop.frame).rescaled(crop.frame.size, size) for one in crop.regions]
            for crop in window.crops
        ]
    masks = [] if mask is None else [one for one in mask_batch(mask, "mask") if not is_placeholder(one)]
    return [[region.box for region in find_regions(one, size)] if one.any() else [] for one in masks] or [[]]


def _shown(
    node: type[io.ComfyNode], images: np.ndarray, results: list[Identity], order: Sequence[int]
) -> tuple[list[float], str, dict[str, Any]]:
    """The scores and their report in this order, and a sheet of what was compared."""
    lines = [f"{index + 1}: {results[index].score:.3f}" for index in order]
    title = f"Identity by {results[0].encoder}"
    crops = (to_float(for_networks(images[index][results[index].box.slices], TILE)) for index in order)
    sheet = contact_sheet(list(zip(crops, lines, strict=True)), (TILE, TILE), ceil(sqrt(len(lines))), title)
    return (
        [results[index].score for index in order],
        "\n".join([title, *lines]),
        pictured(node, sheet) | shown([", ".join(lines)]),
    )
