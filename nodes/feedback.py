"""What a node tells the artist while it runs."""

import logging
from collections.abc import Sequence
from typing import Any

import comfy.model_management
import comfy.utils
import numpy as np
import torch
from comfy_api.latest import io, ui

from ..models.imaging.pixels import to_float
from ..models.progress import Progress


def notes_ui(notes: Sequence[str]) -> dict[str, list[str]] | None:
    """A node's `ui` output, which `web/js/notes.js` shows. The notes are logged too, for runs with no browser."""
    for note in notes:
        logging.getLogger("SceneMate").warning("SceneMate: %s", note)
    return {"scenemate_notes": list(notes)} if notes else None


def sheet_ui(
    node: type[io.ComfyNode], sheet: np.ndarray, notes: Sequence[str] = ()
) -> tuple[torch.Tensor, dict[str, Any]]:
    """A contact sheet as an IMAGE, and the `ui` output that shows it on the node."""
    image = torch.from_numpy(to_float(sheet))[None]
    return image, ui.PreviewImage(image, cls=node).as_dict() | (notes_ui(notes) or {})


def progress_bar() -> Progress:
    """Reports to the running node's bar, and raises when the artist cancels."""
    bar = comfy.utils.ProgressBar(1)

    def report(done: int, total: int) -> None:
        comfy.model_management.throw_exception_if_processing_interrupted()
        bar.update_absolute(done, total)

    return report
