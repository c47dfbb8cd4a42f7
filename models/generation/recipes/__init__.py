"""A recipe is how one family of models takes a subject and a window. Each has `insertion` and `generation`."""

from dataclasses import replace

from ...arrays import Size
from ...errors import InputError
from ...imaging.window import Window
from ...vision.subject import Subject
from ..plan import Plan, Request
from ..presets import Preset
from . import addme, blend, edit, grid, objectmate

RECIPES = {"edit": edit, "grid": grid, "blend": blend, "objectmate": objectmate, "addme": addme}
REMOVERS = {"edit": edit, "objectmate": objectmate}


def plan_insertion(preset: Preset, subject: Subject, window: Window, request: Request) -> Plan:
    return RECIPES[preset.recipe].insertion(preset, subject, window, request)


def plan_generation(preset: Preset, subject: Subject, size: Size, request: Request) -> Plan:
    return RECIPES[preset.recipe].generation(preset, subject, size, request)


def plan_removal(preset: Preset, window: Window, request: Request) -> Plan:
    if preset.recipe not in REMOVERS:
        raise InputError(
            f"{preset.name} would fill the mask and leave the shadow. Remove with FLUX.2, Qwen-Image-Edit, FLUX "
            "Kontext, or a removal checkpoint from Load ObjectMate."
        )
    window = replace(window, task="removal")  # it may have been cut without being told
    plan = REMOVERS[preset.recipe].removal(preset, window, request)
    return replace(plan, window=plan.window or window)
