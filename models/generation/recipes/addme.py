"""`addme`: for SD1.5 inpainting with an adapter from `scenemate train`. Training blanks its scenes in the same way."""

from dataclasses import replace

import torch
from torch.nn import functional

from ...arrays import Size
from ...errors import InputError
from ...imaging.window import Window
from ...vision.people.face import face_cutout, on_black
from ...vision.subject import Subject
from ..card import Card
from ..plan import Plan, Request, Scene
from ..presets import Preset
from .objectmate import size_notes
from .redraw_masks import exposed

PROMPT = "A person"  # the paper's prompts all begin so


def insertion(preset: Preset, subject: Subject, window: Window, request: Request) -> Plan:
    """Its guidance is that of subject generation: against neither face nor text."""
    assert preset.card
    view = subject.face_view(request.view)
    assert view.face
    face = on_black(face_cutout(view.image, view.face.box), preset.card.adapter["face_side"])
    mask = (window.mask > 0.5) & torch.from_numpy(exposed(window))
    prompt = request.prompt.strip() or PROMPT
    scene, notes = blanked(window.image, mask, preset.card), size_notes(preset.card, window.size)
    bare = Plan("subject", window.size, len(window.crops), prompt, scene=scene, notes=notes)
    return replace(bare, references=(torch.from_numpy(face)[None],), bare=bare, views=subject.named([view]))


def generation(preset: Preset, subject: Subject, size: Size, request: Request) -> Plan:
    raise InputError("AddMe puts a person into a photo, and cannot make one from a prompt alone. Use it to Insert.")


def blanked(image: torch.Tensor, mask: torch.Tensor, card: Card) -> Scene:
    """What an inpainting UNet knows: grey in the mask, which holds whole latent cells."""
    cell = card.latent_cell
    cells = functional.avg_pool2d(mask.float(), cell) > 0
    hole = cells.repeat_interleave(cell, 1).repeat_interleave(cell, 2)
    return Scene(torch.where(hole[..., None], 0.5, image), hole.float())
