"""An example as a model meets it: the plan that its recipe would make at sampling, and the right answer."""

from dataclasses import dataclass

import numpy as np
import torch

from ..arrays import Size, resize, size_of
from ..datasets.examples import TRAIN, Dataset, Example
from ..errors import InputError
from ..generation.plan import Plan, Request
from ..generation.presets import Preset
from ..generation.recipes import plan_generation, plan_insertion, plan_removal
from ..imaging.box import Box
from ..imaging.masks import box_mask
from ..imaging.window import Window, WindowTask, crop_window
from ..inference.steps import window_options
from .settings import Settings

NEEDS = {"insertion": ("references", "background"), "subject": ("references", "caption"), "removal": ("background",)}
REMEDIES = {
    "references": "With --min-references 0, a dataset trains removal only.",
    "background": "Make the dataset with --backgrounds.",
    "caption": "Put a .txt file beside each photo, or make the dataset with --captioner.",
}


@dataclass(frozen=True, eq=False)
class ExamplePlan:
    plan: Plan
    answer: torch.Tensor  # 1×H×W×3
    box: torch.Tensor  # 1×H×W: where the object is, or was


def check_dataset(dataset: Dataset, task: str, batch: int) -> None:
    total = sum(dataset.counts.values())
    if task == "addme" and not dataset.made.get("faces"):
        raise InputError(f"{dataset.folder} is a dataset of objects. For AddMe, make one with --people.")
    for part in NEEDS.get(task, ()):
        if lacking := total - dataset.complete[part]:
            raise InputError(
                f"The task '{task}' needs the {part} of every example, and {lacking} of the {total} in "
                f"{dataset.folder} have none. {REMEDIES[part]}"
            )
    if dataset.counts[TRAIN] < batch:
        raise InputError(
            f"Too few recurrences: {dataset.folder} has {dataset.counts[TRAIN]} examples to train on, and one step "
            f"takes {batch}. Index more photos, or for a dry run lower batch and accumulate."
        )


def plan_example(example: Example, preset: Preset, settings: Settings) -> ExamplePlan:
    if settings.task == "subject":
        return _subject_plan(example, preset, (settings.cell, settings.cell))
    assert example.background is not None
    if settings.task == "removal":
        window = window_on(example.target, example.box, preset, settings.cell, "removal")
        plan, answer = plan_removal(preset, window, Request()), example.background
    else:
        request = Request(pose=settings.pose, view_megapixels=settings.view_megapixels)
        window = window_on(example.background, example.box, preset, settings.cell)
        plan, answer = plan_insertion(preset, example.subject, window, request), example.target
    return ExamplePlan(plan, window.cropped(answer[None], "answer"), window.mask)


def window_on(scene: np.ndarray, box: Box, preset: Preset, resolution: int, task: WindowTask = "insertion") -> Window:
    """As Insert and Remove cut it."""
    mask = box_mask(size_of(scene), [[box]])
    return crop_window(torch.from_numpy(scene)[None], mask, task=task, **window_options(preset, resolution))


def _subject_plan(example: Example, preset: Preset, size: Size) -> ExamplePlan:
    square = _square_around(example)
    answer = resize(np.ascontiguousarray(example.target[square.slices]), size)
    box = resize(box_mask(square.size, [[example.box.within(square)]])[0].numpy(), size)
    plan = plan_generation(preset, example.subject, size, Request(example.caption))
    return ExamplePlan(plan, torch.from_numpy(answer)[None], torch.from_numpy(box)[None])


def _square_around(example: Example) -> Box:
    """The photo's largest square, with the object as near its middle as can be: the caption tells of all the photo."""
    (width, height), box = size_of(example.target), example.box
    side = min(width, height)
    left, top = (box.x + box.right - side) // 2, (box.y + box.bottom - side) // 2
    return Box(min(max(left, 0), width - side), min(max(top, 0), height - side), side, side)
