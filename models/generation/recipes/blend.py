"""`blend`: for SD1.5 and SDXL. The subject is pasted, and the model redraws its edge, its shadow and its light.

This is ObjectDrop's method. Untrained, these models would turn a grid of references into a look-alike.
"""

import numpy as np
import torch

from ...arrays import Size
from ...errors import InputError
from ...imaging.box import Box
from ...imaging.pixels import shrink
from ...imaging.window import Window
from ...vision.subject import Subject
from ..plan import Canvas, Plan, Request
from ..presets import Preset
from .paste import keeping, pasted_views, pasted_window
from .redraw_masks import contact_mask

DENOISE = 0.5  # meant to move light and shadow but not the floor's pattern; untried with real weights
EDGE = 4  # window pixels inside the outline that are redrawn: half a latent cell
PROMPT = "A photo{of}, with a soft natural shadow."


def insertion(preset: Preset, subject: Subject, window: Window, request: Request) -> Plan:
    if request.pose == "free":
        raise InputError(f"{preset.name} blends a paste in and cannot turn it. Set pose to keep, or use an edit model.")
    kept = keeping(window, subject, request.view)
    inside = np.stack([shrink(crop.silhouettes(crop.frame, window.size) > 0.5, EDGE) for crop in kept.crops])
    redraw = contact_mask(window) * np.where(inside, np.float32(request.relight), np.float32(1))
    image = pasted_window(window, subject, request.view, ambient=True)
    canvas = Canvas(image, torch.from_numpy(redraw), Box(0, 0, *window.size))
    prompt = request.text(PROMPT.format(of=f" of a {subject.name}" if subject.name else ""))
    return Plan(
        "insertion",
        window.size,
        len(window.crops),
        prompt,
        canvas=canvas,
        denoise=DENOISE,
        window=kept,
        drafted=True,
        views=pasted_views(window, subject, request.view),
    )


def generation(preset: Preset, subject: Subject, size: Size, request: Request) -> Plan:
    raise InputError(
        f"{preset.name} cannot take reference images, so it cannot generate a subject. Generate with FLUX.2, "
        "Qwen-Image-Edit, FLUX Kontext or FLUX Fill; or make a scene with this model and Insert the subject into it."
    )
