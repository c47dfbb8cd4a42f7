"""Load Scenes."""

from pathlib import Path
from typing import Any

import torch
from comfy_api.latest import io

from ..models.arrays import size_of
from ..models.errors import InputError
from ..models.imaging.box import Box
from ..models.imaging.masks import box_mask, read_mask
from ..models.imaging.tensors import check_aspect
from ..models.io.photo import Photo
from ..models.io.photo_names import with_masks
from ..models.io.reading import read_photo
from .host import sockets
from .host.feedback import node_progress, shown
from .host.folders import named_photos, photos_stamp

MAX_MEGAPIXELS = 500  # ComfyUI holds each node's output for every scene at once: 28 bytes a pixel, up to Insert
PLACE = {"left": 35, "top": 45, "width": 30, "height": 40}


class LoadScenes(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Load Scenes",
            "placement",
            "Reads a folder of scenes of any sizes, each with its placement. The nodes after it run once for each.",
            inputs=[
                sockets.photos_input(
                    "A scene's placement is the picture of its name with -mask added, white on black."
                ),
                *(
                    io.Int.Input(
                        name, default=value, min=0, max=100, tooltip="For scenes with no mask: the box, in percent."
                    )
                    for name, value in PLACE.items()
                ),
                sockets.whole("first", 1, 1, 1_000_000, "The scene to start with."),
                sockets.whole("count", 0, 0, 1_000_000, "How many to read. 0 is all."),
            ],
            outputs=[
                io.Image.Output("scene", is_output_list=True, tooltip="Upright, and in sRGB."),
                io.Mask.Output("mask", is_output_list=True, tooltip="Its placement."),
                io.String.Output("name", is_output_list=True, tooltip="For Save Image's filename_prefix."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, photos: str | None = None, **_: Any) -> Any:
        return photos_stamp(photos)

    @classmethod
    def execute(cls, photos: str, first: int = 1, count: int = 0, **place: int) -> io.NodeOutput:
        masks = with_masks(named_photos(photos))
        scenes = list(masks)
        if first > len(scenes):
            raise InputError(f"first is {first}, but there are {len(scenes)} scenes.")
        chosen, rows, pixels, progress = scenes[first - 1 :][: count or None], [], 0, node_progress()
        for done, file in enumerate(chosen):
            scene = Photo(read_photo(file).srgb())
            size = size_of(scene.pixels)
            if (pixels := pixels + size[0] * size[1]) > MAX_MEGAPIXELS * 1e6:
                raise InputError(
                    f"These scenes are over {MAX_MEGAPIXELS} megapixels together. Set count to {done}, and "
                    "go on with first."
                )
            rows.append((scene.tensor(), _placement(masks[file], size, **place), file.stem))
            progress(done + 1, len(chosen))
        with_mask = sum(bool(masks[file]) for file in chosen)
        report = f"{len(chosen)} of {len(scenes)} scenes, {with_mask} with a mask"
        return io.NodeOutput(*map(list, zip(*rows, strict=True)), ui=shown([report]))


def _placement(file: Path | None, size: tuple[int, int], left: int, top: int, width: int, height: int) -> torch.Tensor:
    if file is None:
        return box_mask(size, [[Box(left, top, width, height).rescaled((100, 100), size)]])
    mask = read_mask(file)
    check_aspect(size_of(mask[0].numpy()), size, f"mask {file.name}", "scene")
    return mask
