"""`objectmate`: for checkpoints from `scenemate train`. Training makes its examples with these same functions."""

from dataclasses import replace

import numpy as np
import torch

from ...arrays import Size
from ...errors import InputError
from ...imaging.box import Box
from ...imaging.regions import Region
from ...imaging.window import Window
from ...vision.subject import Subject
from ..card import Card
from ..guidance import TaskName
from ..plan import Plan, Request, Scene
from ..presets import Preset
from ..reference_attention import MAX_VIEWS
from .views import on_white

USES = {"insertion": "Insert", "subject": "Generate", "removal": "Remove", "inpainting": "Apply AddMe"}
SIZE_TOLERANCE = 1.5  # in area, either way
NO_PROMPT_NOTE = "This checkpoint was trained with no prompt, so the prompt has no effect."


def insertion(preset: Preset, subject: Subject, window: Window, request: Request) -> Plan:
    card = _card(preset, "insertion")
    return _with_views(_in_scene("insertion", card, window, request), card, subject, request)


def generation(preset: Preset, subject: Subject, size: Size, request: Request) -> Plan:
    card = _card(preset, "subject")
    bare = Plan("subject", size, 1, request.prompt.strip(), notes=size_notes(card, size))
    return _with_views(bare, card, subject, request)


def removal(preset: Preset, window: Window, request: Request) -> Plan:
    return _in_scene("removal", _card(preset, "removal"), window, request)


def _card(preset: Preset, task: TaskName) -> Card:
    assert preset.card
    if preset.card.task != task:
        raise InputError(
            f"This checkpoint was trained for the task '{preset.card.task}'. Use it to {USES[preset.card.task]}, or "
            f"load one that was trained for '{task}'."
        )
    return preset.card


def _in_scene(task: TaskName, card: Card, window: Window, request: Request) -> Plan:
    """The mask is each region's bounding box, as in the paper."""
    boxed = (replace(crop, regions=tuple(_filled(region.box) for region in crop.regions)) for crop in window.crops)
    mask, image = replace(window, crops=tuple(boxed)).mask, window.image
    if card.background == "blanked":
        image = torch.where(mask[..., None] > 0, 0.5, image)
    notes = size_notes(card, window.size) + (NO_PROMPT_NOTE,) * bool(request.prompt.strip())
    return Plan(task, window.size, len(window.crops), "", scene=Scene(image, mask), notes=notes)


def _filled(box: Box) -> Region:
    return Region(box, np.ones((box.height, box.width), bool))


def _with_views(bare: Plan, card: Card, subject: Subject, request: Request) -> Plan:
    """A grid's cells are all of the window's size."""
    first = subject.view_for(bare.size, request.view) if request.view else None
    views = subject.most_different(min(request.max_views, MAX_VIEWS), first)
    references = tuple(on_white(view, bare.size if card.form == "grid" else (card.cell, card.cell)) for view in views)
    return replace(bare, references=references, bare=bare, views=subject.named(views))


def size_notes(card: Card, size: Size) -> tuple[str, ...]:
    if 1 / SIZE_TOLERANCE <= size[0] * size[1] / card.cell**2 <= SIZE_TOLERANCE:
        return ()
    return (f"This checkpoint was trained at {card.cell}×{card.cell}, and may do badly at {size[0]}×{size[1]}.",)
