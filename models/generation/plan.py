"""What an artist asks of a recipe, and the plan in pixels and words that it answers with."""

from dataclasses import dataclass
from typing import Literal

import torch

from ..imaging.box import Size
from .guidance import Task

Pose = Literal["keep", "free"]


@dataclass(frozen=True)
class Request:
    prompt: str = ""
    replace_prompt: bool = False  # send `prompt` alone, without the recipe's instruction
    pose: Pose = "keep"
    view: int = 0  # the view that is pasted, from 1; 0 for the one that fits best
    max_views: int = 3  # as in ObjectMate
    view_megapixels: float = 0  # for all views together; 0 for the recipe's own

    def text(self, instruction: str) -> str:
        return self.prompt if self.replace_prompt else f"{instruction} {self.prompt.strip()}".strip()


@dataclass(frozen=True, eq=False)
class Plan:
    """Everything that a runtime has to encode. Images are B×H×W×3, where B is 1 or `batch`."""

    task: Task
    size: Size
    batch: int
    prompt: str
    references: tuple[torch.Tensor, ...] = ()  # in the order that the prompt counts them
    bare_references: tuple[torch.Tensor, ...] = ()  # what the model sees when the subject is dropped
