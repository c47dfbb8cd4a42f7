"""What a node tells the artist while it runs, and shows of what it did."""

import logging
from collections.abc import Sequence
from typing import Any

import comfy.model_management
import comfy.utils
import numpy as np
import torch
from comfy_api.latest import io, ui

from ...models.arrays import to_float
from ...models.io.progress import Progress
from .running_scene import running_scene


def shown(report: Sequence[str] = (), notes: Sequence[str] = ()) -> dict[str, Any]:
    """A node's `ui` output, for `web/js/report.js`: lines on the node, and notes that pop up and are logged too."""
    if notes and (scene := running_scene()):
        notes = [f"{scene.name}: {note}" for note in notes]
    for note in notes:
        logging.getLogger("SceneMate").warning("SceneMate: %s", note)
    # Both are always there: over a list, ComfyUI gathers the first item's keys alone, and fails if another lacks one.
    return {"scenemate_report": list(report), "scenemate_notes": list(notes)}


def as_image(picture: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(to_float(picture))[None]


def pictured(node: type[io.ComfyNode], picture: np.ndarray) -> dict[str, Any]:
    """The `ui` output that shows a picture on the node."""
    return ui.PreviewImage(as_image(picture), cls=node).as_dict()


def node_progress() -> Progress:
    """Reports to the running node's bar, and raises when the artist cancels."""
    bar = comfy.utils.ProgressBar(1)

    def report(done: int, total: int, remark: str = "") -> None:
        comfy.model_management.throw_exception_if_processing_interrupted()
        bar.update_absolute(done, total)

    return report
