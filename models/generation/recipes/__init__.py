"""A recipe is how one family of models takes a subject and a window. Each has `insertion` and `generation`."""

from ...imaging.box import Size
from ...imaging.window import Window
from ...vision.subject import Subject
from ..plan import Plan, Request
from ..presets import Preset
from . import blend, edit, grid

RECIPES = {"edit": edit, "grid": grid, "blend": blend}


def plan_insertion(preset: Preset, subject: Subject, window: Window, request: Request) -> Plan:
    return RECIPES[preset.recipe].insertion(preset, subject, window, request)


def plan_generation(preset: Preset, subject: Subject, size: Size, request: Request) -> Plan:
    return RECIPES[preset.recipe].generation(preset, subject, size, request)
