"""Whole jobs outside ComfyUI: an insertion with a model or as a paste, a new picture, and a removal."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import torch

from ..generation.plan import Plan, Request
from ..generation.recipes import plan_generation, plan_removal
from ..imaging import Composite, Placement, Window, crop_window, stitch
from ..imaging.composite import SOFTNESS
from ..imaging.tensors import image_batch
from ..imaging.window import REACH, WindowTask
from ..io.photo import Photo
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


@dataclass(frozen=True, eq=False, kw_only=True)
class JobOptions:
    """As on the nodes."""

    company: Company = field(default_factory=Company)
    request: Request = field(default_factory=Request)
    placement: Placement = field(default_factory=Placement)
    reach: float = REACH
    task: WindowTask = "insertion"
    # For a model:
    resolution: int = 0
    sampling: Sampling = field(default_factory=Sampling)
    candidates: int = 1  # the most faithful of them is kept
    softness: float = SOFTNESS
    detail: float = 1


@dataclass(frozen=True, eq=False)
class Job(JobOptions):
    scene: torch.Tensor | Photo  # a model needs a tensor
    mask: torch.Tensor
    protect: torch.Tensor | None = None

    def window(self, diffusion: "DiffusionModel | None") -> Window:
        options = window_options(diffusion.preset if diffusion else None, self.resolution)
        return crop_window(
            self.scene, self.mask, self.protect, placement=self.placement, reach=self.reach, task=self.task, **options
        )


def inserted(
    job: Job, subject: Subject, diffusion: "DiffusionModel | None", networks: Networks
) -> tuple[Composite, Window]:
    window = job.window(diffusion)
    return inserted_in(window, job, subject, diffusion, networks), window


def inserted_in(
    window: Window, job: JobOptions, subject: Subject, diffusion: "DiffusionModel | None", networks: Networks
) -> Composite:
    if diffusion is None:
        return pasted(window, subject, job.company, networks, view=job.request.view)
    plan = planned(diffusion.preset, window, subject, job.company, job.request, networks)
    images = _sampled(plan, diffusion, job.sampling, job.candidates)
    if job.candidates > 1:
        images = _most_faithful(images, plan.window or window, subject, networks)
    return _stitched(job, plan, window, images, networks)


def removed(job: Job, diffusion: "DiffusionModel", networks: Networks | None = None) -> Composite:
    window = replace(job, task="removal").window(diffusion)
    plan = plan_removal(diffusion.preset, window, job.request)
    return _stitched(job, plan, window, _sampled(plan, diffusion, job.sampling), networks)


def generated(
    subject: Subject, diffusion: "DiffusionModel", request: Request, sampling: Sampling, width: int = 0, height: int = 0
) -> tuple[torch.Tensor, tuple[str, ...]]:
    """The picture, and what the artist should know. A side of 0 is the model's own."""
    plan = plan_generation(diffusion.preset, subject, diffusion.preset.picture_size(width, height), request)
    return _sampled(plan, diffusion, sampling), plan.notes


def _stitched(
    job: JobOptions, plan: Plan, window: Window, images: torch.Tensor, networks: Networks | None
) -> Composite:
    result = stitch(plan.window or window, images, softness=job.softness, detail=job.detail, networks=networks)
    return replace(result, notes=plan.notes + result.notes, views=plan.views)


def _sampled(plan: Plan, diffusion: "DiffusionModel", sampling: Sampling, variants: int = 1) -> torch.Tensor:
    from .sampler import sample

    return sample(diffusion, plan, **vars(sampling), variants=variants)


def _most_faithful(images: torch.Tensor, window: Window, subject: Subject, networks: Networks) -> torch.Tensor:
    from ..recurrence.face_score import judge_of
    from ..recurrence.ranking import ranked
    from ..vision.embedding.encoder import DEFAULT

    judge = judge_of(subject, DEFAULT, networks)
    return images[ranked(image_batch(images, "sampled window"), judge, [None] * len(images), window=window).best(1)]
