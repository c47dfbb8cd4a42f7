"""The `edit` recipe's plan for a model that the pack has no preset for."""

from dataclasses import replace

from ..arrays import Size
from ..errors import InputError
from ..generation.dialect import Dialect
from ..generation.plan import Plan, Request
from ..generation.presets import Preset
from ..generation.recipes import plan_generation, plan_removal
from ..imaging import Window
from ..imaging.box import Box
from ..networks import Networks
from ..vision import Subject
from .steps import Company, planned


def plan_for_any_model(
    dialect: Dialect,
    subject: Subject | None,
    window: Window | None,
    size: Size,
    company: Company,
    request: Request,
    networks: Networks,
) -> Plan:
    """The window says whether to insert or to remove. With none, it is a new picture of `size`, where 0 is 1024."""
    preset = Preset("the model", "", "edit", 0, 1, "", dialect=dialect)
    request = replace(request, max_views=dialect.images)
    if window and window.task == "removal":
        return plan_removal(preset, window, request)
    if subject is None:
        raise InputError("Connect a subject. To remove something instead, set Crop Window's task to removal.")
    if window:
        return planned(preset, window, subject, company, request, networks)
    return plan_generation(preset, subject, dialect.rounded(preset.picture_size(*size)), request)


def places_in(plan: Plan) -> list[list[Box]]:
    """For each image of the plan, where things go or are taken from, in its pixels. A new picture is all one place."""
    if plan.window is None:
        return [[Box(0, 0, *plan.size)]]
    return [
        [one.box.within(crop.frame).rescaled(crop.frame.size, plan.size).clipped(plan.size) for one in crop.regions]
        for crop in plan.window.crops
    ]
