"""Save Layers."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import folder_paths
import numpy as np
import torch
from comfy_api.latest import io

from ..models.arrays import size_of
from ..models.errors import InputError
from ..models.imaging.layered import Tone, in_photo, laid_from, sheets_of
from ..models.imaging.split_layers import paired_batches
from ..models.io.formats.psd import write_psd
from ..models.io.photo import Photo
from ..models.io.reading import read_photo
from ..models.io.writing import format_for
from .host import sockets
from .host.feedback import node_progress, shown
from .host.folders import photo_path
from .host.graph import links_of, upstream
from .host.laid_layers import laid_behind
from .host.running_scene import running_scene


class SaveLayers(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Save Layers",
            "finishing",
            "Saves a result as a layered PSD: the scene, the shadow, the effects and the whole subject.",
            inputs=[
                *sockets.result_inputs(),
                io.String.Input(
                    "filename_prefix",
                    default="SceneMate",
                    tooltip="The start of the file's name in ComfyUI's output folder, as on Save Image.",
                ),
            ],
            hidden=sockets.IN_GRAPH,
            is_output_node=True,
        )

    @classmethod
    def execute(cls, filename_prefix: str = "SceneMate", **inputs: torch.Tensor) -> io.NodeOutput:
        results, known = paired_batches(**inputs), laid_behind(inputs["matte"])
        names, progress = [], node_progress()
        for index, result in enumerate(results):
            path = _unused(filename_prefix, size_of(result[0]))
            scene, flat, *tone = _photos(cls.hidden, *result[:2])
            laid = known[index % len(known)] if known else laid_from(*(torch.from_numpy(one)[None] for one in result))
            write_psd(path, flat, sheets_of(scene, flat, laid, *tone))
            names.append(path.relative_to(folder_paths.get_output_directory()).as_posix())
            progress(index + 1, len(results))
        return io.NodeOutput(ui=shown([f"Saved {', '.join(names)}"]))


def _unused(prefix: str, size: tuple[int, int]) -> Path:
    output = folder_paths.get_output_directory()
    folder, stem, first, *_ = folder_paths.get_save_image_path(prefix, output, *size)
    paths = (Path(folder, f"{stem}_{number:05}_.psd") for number in count(first))
    path = next(one for one in paths if not one.exists())
    if not path.resolve().is_relative_to(Path(output).resolve()):
        raise InputError(f"The filename_prefix '{prefix}' leads out of ComfyUI's output folder.")
    format_for(path, size, layered=True)
    return path


def _photos(hidden: Any, scene: np.ndarray, image: np.ndarray) -> tuple[Photo, Photo] | tuple[Photo, Photo, Tone]:
    """Before and after, in the profile and depth of the scene's file and with its metadata, if that can be found."""
    for file in _files(hidden):
        with suppress(InputError):
            if found := in_photo(photo := read_photo(file), scene, image):
                return photo, *found
    channels = min(scene.shape[2], image.shape[2])
    return Photo.of(scene[..., :channels]), Photo.of(image[..., :channels])


def _files(hidden: Any) -> Iterator[Path]:
    if scene := running_scene():
        yield scene.path
    for node in map(hidden.dynprompt.get_node, upstream(hidden, links_of(hidden)["scene"][0])):
        if node["class_type"] == "LoadImage" and isinstance(name := node["inputs"]["image"], str):
            with suppress(InputError):
                yield photo_path(folder_paths.annotated_filepath(name)[0])
