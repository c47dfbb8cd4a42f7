"""`grid`: for FLUX Fill. The views lie beside the window on one canvas, and the model inpaints the placement."""

from dataclasses import replace

import numpy as np
import torch

from ...arrays import Size, capped, size_of
from ...errors import InputError
from ...imaging.box import Box
from ...imaging.pixels import cut, spread, stretch
from ...imaging.window import STEP, Window
from ...opencv import cv2
from ...vision.subject import Subject, View
from ..guidance import TaskName
from ..plan import Canvas, Plan, Request
from ..presets import Preset
from .paste import first_view
from .redraw_masks import contact_mask, exposed
from .views import on_white, views_to_show

GRID = (
    "A 2x2 grid of four photos of the same {name}. Three show it on white. The top left one shows exactly that {name}, "
    "with the same shape, colours and details, in a real scene, with its shadow."
)
GRID_PERSON = (
    "A 2x2 grid of four photos of the same {name}. Three show them on white. The top left one shows exactly that "
    "{name}, with the same face and hair, in a real scene."
)
ACE = {"insertion": "The {name} is put in the scene.", "subject": "Display the {name}."}
# From Insert Anything's inference code: the room around the reference, and how many scene pixels its mask is grown.
PANEL_MARGIN, MASK_GROWTH = 1.3, 6

Panels = list[tuple[Box, torch.Tensor]]


def insertion(preset: Preset, subject: Subject, window: Window, request: Request) -> Plan:
    if preset.form == "insert anything":
        scales = [window.size[0] / crop.frame.width for crop in window.crops]
        squares = [np.ones((2 * round(MASK_GROWTH * scale) + 1,) * 2, np.uint8) for scale in scales]
        placements = (window.mask.numpy() > 0.5).view(np.uint8)
        mask = np.stack([cv2.dilate(*pair) for pair in zip(placements, squares, strict=True)]) & exposed(window)
    else:
        mask = (window.mask.numpy() > 0.5) & exposed(window) if preset.form else contact_mask(window)
    first = first_view(window, subject, request.view)
    views = views_to_show(subject, min(request.max_views, 3), first)
    return _plan("insertion", preset, subject, views, window.image, torch.from_numpy(mask).float(), request)


def generation(preset: Preset, subject: Subject, size: Size, request: Request) -> Plan:
    if preset.form == "insert anything":
        raise InputError(
            f"{preset.name} takes no prompt and only inserts. Generate with FLUX Fill + ACE++ or an edit model."
        )
    blank = torch.full((1, size[1], size[0], 3), 0.5)
    views = views_to_show(subject, min(request.max_views, 3))
    return _plan("subject", preset, subject, views, blank, torch.ones(blank.shape[:3]), request)


def _plan(
    task: TaskName,
    preset: Preset,
    subject: Subject,
    views: list[View],
    image: torch.Tensor,
    mask: torch.Tensor,
    request: Request,
) -> Plan:
    size = image.shape[2], image.shape[1]
    target, panels = {"insert anything": _two_squares, "ace++": _side_by_side, "": _two_by_two}[preset.form](
        views, size
    )
    width, height = Box.union([target, *(box for box, _ in panels)]).size
    if preset.square:
        width = 2 * height
    empty, redraw = torch.ones(len(image), height, width, 3), torch.zeros(len(image), height, width)
    empty[(slice(None), *target.slices)], redraw[(slice(None), *target.slices)] = image, mask
    full = empty.clone()
    for box, panel in panels:
        full[(slice(None), *box.slices)] = panel

    if preset.form == "insert anything":
        prompt, style = request.prompt.strip() or None, panels[0][1]
    else:
        instruction = ACE[task] if preset.form else GRID_PERSON if subject.is_person else GRID
        prompt, style = request.text(instruction.format(name=subject.name or "item")), None
    bare = Plan(task, size, len(image), prompt, canvas=Canvas(empty, redraw, target))
    return replace(
        bare, canvas=Canvas(full, redraw, target), style=style, bare=bare, views=subject.named(views[: len(panels)])
    )


def _two_by_two(views: list[View], size: Size) -> tuple[Box, Panels]:
    """ObjectMate's grid. With fewer than three views, they repeat."""
    cells = [Box(column * size[0], row * size[1], *size) for row in (0, 1) for column in (0, 1)]
    return cells[0], [(cell, on_white(views[index % len(views)], size)) for index, cell in enumerate(cells[1:])]


def _side_by_side(views: list[View], size: Size) -> tuple[Box, Panels]:
    """ACE++: one view at the left, as high as the window."""
    width, height = size_of(views[0].matte)
    panel = Box(0, 0, min(max(round(size[1] * width / height / STEP), 2) * STEP, size[0]), size[1])
    return Box(panel.width, 0, *size), [(panel, on_white(views[0], panel.size))]


def _two_squares(views: list[View], size: Size) -> tuple[Box, Panels]:
    """Insert Anything: one view at the left, and the window centred in a white square at the right."""
    side = max(size)
    left, top = ((side - length) // (2 * STEP) * STEP for length in size)
    return Box(side + left, top, *size), [(Box(0, 0, side, side), _square_panel(views[0], side))]


def _square_panel(view: View, side: int) -> torch.Tensor:
    """The reference to the pixel as that LoRA saw it in training, which leaves off the last row and column."""
    ink = ((1 - view.image) * spread(view.matte))[: max(len(view.matte) - 1, 1), : max(view.matte.shape[1] - 1, 1)]
    own = np.array(size_of(ink))
    padded = (own * PANEL_MARGIN).astype(int)
    left, top = ((padded - own) // 2 + (padded.max() - padded) // 2).tolist()
    square = cut(np.ascontiguousarray(ink), Box(-left, -top, int(padded.max()), int(padded.max())))
    square = stretch(square, capped(size_of(square), 2 * side))  # its bilinear resize would alias beyond this
    return torch.from_numpy(1 - cv2.resize(square, (side, side)))[None]
