"""Whole jobs outside ComfyUI: an insertion with a model or as a paste, a new picture, and a removal."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import torch

from ..generation.plan import Plan, Request
from ..generation.recipes import plan_generation, plan_removal
from ..imaging import Composite, Placement, Window, crop_window, stitch
from ..networks import Networks
from ..vision import Subject
from .steps import Company, pasted, planned, window_options

if TYPE_CHECKING:
    from .diffusion_model import DiffusionModel


@dataclass(frozen=True)
class Sampling:
    """0 and none are the model's own."""

    seed: int = 0
    steps: int = 0
    text_guidance: float | None = None
    reference_guidance: float | None = None


@dataclass(frozen=True, eq=False)
class Job:
    scene: torch.Tensor
    mask: torch.Tensor
    protect: torch.Tensor | None = None
    company: Company = field(default_factory=Company)
    request: Request = field(default_factory=Request)
    placement: Placement = field(default_factory=Placement)
    # For a model:
    resolution: int = 0
    sampling: Sampling = field(default_factory=Sampling)

    def window(self, diffusion: "DiffusionModel | None") -> Window:
        options = window_options(diffusion.preset if diffusion else None, self.resolution)
        return crop_window(self.scene, self.mask, self.protect, placement=self.placement, **options)


def inserted(
    job: Job, subject: Subject, diffusion: "DiffusionModel | None", networks: Networks
) -> tuple[Composite, Window]:
    window = job.window(diffusion)
    if diffusion is None:
        return pasted(window, subject, job.company, networks, view=job.request.view), window
    plan = planned(diffusion.preset, window, subject, job.company, job.request, networks)
    return _stitched(plan, window, diffusion, job.sampling, networks), window


def removed(job: Job, diffusion: "DiffusionModel") -> Composite:
    window = job.window(diffusion)
    return _stitched(plan_removal(diffusion.preset, window, job.request), window, diffusion, job.sampling)


def generated(
    subject: Subject, diffusion: "DiffusionModel", request: Request, sampling: Sampling, width: int = 0, height: int = 0
) -> tuple[torch.Tensor, tuple[str, ...]]:
    """The picture, and what the artist should know. A side of 0 is the model's own."""
    plan = plan_generation(diffusion.preset, subject, diffusion.preset.picture_size(width, height), request)
    return _sampled(plan, diffusion, sampling), plan.notes


def _stitched(
    plan: Plan, window: Window, diffusion: "DiffusionModel", sampling: Sampling, networks: Networks | None = None
) -> Composite:
    result = stitch(plan.window or window, _sampled(plan, diffusion, sampling), networks=networks)
    return replace(result, notes=plan.notes + result.notes, views=plan.views)


def _sampled(plan: Plan, diffusion: "DiffusionModel", sampling: Sampling) -> torch.Tensor:
    from .sampler import sample

    return sample(diffusion, plan, **vars(sampling))
