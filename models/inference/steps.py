"""The steps of an insertion or a removal, before and after the sampler. The nodes and the command both take these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import torch

from ..generation.plan import Plan, Request
from ..generation.presets import Preset
from ..generation.recipes import plan_insertion
from ..generation.recipes.paste import paste, plan_notes
from ..imaging import Composite, Placement, Window
from ..imaging.box import Box
from ..imaging.masks import joined
from ..imaging.tensors import batch_length
from ..networks import Networks
from ..vision import Subject
from ..vision.people.bystanders import with_bystanders

UNDRAFTED_NOTE = (
    "This model draws the subject anew, so the placement's turn, mirror, shadow, reflection and light have no effect. "
    "They work in a paste, and with an edit model when pose is keep."
)

Stand = Literal["front", "behind", "over"]


@dataclass(frozen=True)
class Company:
    """How an added person stands among those who are in the scene."""

    stand: Stand = "front"
    faces: Sequence[Sequence[Box]] | None = None  # from another detector, for each scene or for all


def window_options(preset: Preset | None, resolution: int = 0) -> dict[str, Any]:
    """What `crop_window` must be told for this model, or for a paste. A resolution of 0 is the model's own."""
    return {"resolution": resolution or preset.resolution, "square": preset.square} if preset else {}


def pasted(window: Window, subject: Subject, company: Company, networks: Networks, **options: Any) -> Composite:
    """`options` are those of `paste`."""
    window, notes = _guarded(window, subject, company, networks)
    result = paste(window, subject, **options)
    return replace(result, notes=notes + result.notes)


def planned(
    preset: Preset, window: Window, subject: Subject, company: Company, request: Request, networks: Networks
) -> Plan:
    """The plan of an insertion, with the window that Stitch must be given and all that the artist should know."""
    window, notes = _guarded(window, subject, company, networks)
    if request.pose == "auto" and preset.pose:
        request = replace(request, pose=preset.pose)
    placement = window.crops[0].regions[0].placement
    plan = plan_insertion(preset, subject, window, replace(request, view=request.view or placement.view))
    if not plan.drafted and placement != Placement(placement.box, placement.view):
        notes += (UNDRAFTED_NOTE,)
    notes += plan_notes(window, subject, request.view, plan.drafted)
    return replace(plan, window=plan.window or window, notes=notes + plan.notes)


def next_protect(window: Window, composite: Composite) -> torch.Tensor:
    """For the next insertion in a chain: this subject, and all that was protected from it."""
    protects = {crop.scene: crop.protect for crop in window.crops}
    return joined(composite.matte, [protects[scene] for scene in range(len(window.scenes))])


def _guarded(window: Window, subject: Subject, company: Company, networks: Networks) -> tuple[Window, tuple[str, ...]]:
    if not subject.is_person or company.stand == "over":
        return window, ()
    batch_length(scenes=len(window.scenes), lists_of_faces=len(company.faces or [()]))
    return with_bystanders(window, networks, company.stand == "behind", company.faces)
