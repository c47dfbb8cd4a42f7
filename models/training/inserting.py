"""A whole insertion outside ComfyUI, with a model or as a paste."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import torch

from ..generation.plan import Pose, Request
from ..generation.recipes import plan_insertion
from ..generation.recipes.paste import paste
from ..imaging import Composite, Window, crop_window, stitch
from ..vision import Networks, Subject
from ..vision.bystanders import with_bystanders

if TYPE_CHECKING:
    from .network import Network


@dataclass(frozen=True, eq=False)
class Job:
    scene: torch.Tensor
    mask: torch.Tensor
    protect: torch.Tensor | None = None
    stand: Literal["front", "behind", "over"] = "front"
    view: int = 0
    # For a paste:
    match_light: float = 1
    shadow: float = 1
    # For a model. 0 and none are its own:
    prompt: str = ""
    pose: Pose | None = None
    resolution: int = 0
    view_megapixels: float = 0
    seed: int = 0
    steps: int = 0
    text_guidance: float | None = None
    reference_guidance: float | None = None


def inserted(job: Job, subject: Subject, network: "Network | None", networks: Networks) -> tuple[Composite, Window]:
    if network is None:
        window = crop_window(job.scene, job.mask, job.protect)
    else:
        resolution, square = job.resolution or network.preset.resolution, network.preset.square
        window = crop_window(job.scene, job.mask, job.protect, resolution=resolution, square=square)
    notes: tuple[str, ...] = ()
    if subject.is_person and job.stand != "over":
        window, notes = with_bystanders(window, networks, job.stand == "behind")
    if network is None:
        result = paste(window, subject, view=job.view, match_light=job.match_light, shadow=job.shadow)
        return replace(result, notes=notes + result.notes), window

    from .network import sample

    request = Request(job.prompt, view=job.view, view_megapixels=job.view_megapixels)
    if pose := job.pose or (network.card.lora and network.card.pose):
        request = replace(request, pose=pose)
    plan = plan_insertion(network.preset, subject, window, request)
    sampled = sample(network, plan, job.seed, job.steps, job.text_guidance, job.reference_guidance)
    result = stitch(plan.window or window, sampled)
    return replace(result, notes=notes + plan.notes + result.notes), window
