"""What an artist asks of a recipe, and the plan in pixels and words that it answers with."""

from dataclasses import dataclass
from typing import Literal

import torch

from ..arrays import Size
from ..imaging.box import Box
from ..imaging.window import Window
from .guidance import TaskName

Pose = Literal["keep", "free"]


@dataclass(frozen=True)
class Request:
    prompt: str = ""
    replace_prompt: bool = False  # send `prompt` alone, without the recipe's instruction
    pose: Pose | Literal["auto"] = "auto"  # keep for an object, and free for a person where the model can turn them
    view: int = 0  # the view that is pasted, from 1; 0 for the one that fits best
    max_views: int = 3  # as in ObjectMate
    view_megapixels: float = 0  # for all views together; 0 for the recipe's own
    relight: float = 0.35  # how far `blend` lets the model change the subject's light

    def text(self, instruction: str) -> str:
        return self.prompt if self.replace_prompt else f"{instruction} {self.prompt.strip()}".strip()


@dataclass(frozen=True, eq=False)
class Canvas:
    """The picture that the model works on: the window, with or without views around it."""

    image: torch.Tensor  # B×H×W×3
    redraw: torch.Tensor  # B×H×W: how far each pixel may change. Inpainting models see a blank wherever it is above 0
    target: Box  # where the window lies


@dataclass(frozen=True, eq=False)
class Scene:
    """What a trained model is given beside its noisy input."""

    image: torch.Tensor  # B×H×W×3
    mask: torch.Tensor  # B×H×W


@dataclass(frozen=True, eq=False)
class Plan:
    """Everything that a runtime has to encode. Images are B×H×W×3, where B is 1 or `batch`."""

    task: TaskName
    size: Size
    batch: int
    prompt: str | None  # none: the model was trained without text
    references: tuple[torch.Tensor, ...] = ()  # in the order that the prompt counts them
    canvas: Canvas | None = None  # none: sampling starts from noise alone
    denoise: float = 1
    style: torch.Tensor | None = None  # an image for Redux
    bare: "Plan | None" = None  # the same with the subject dropped; none if the recipe has no references to drop
    window: Window | None = None  # for Stitch, where the recipe adds to it
    scene: Scene | None = None
    views: tuple[str, ...] = ()  # which of the subject's the model sees
    drafted: bool = False  # the model is shown a paste to finish
    notes: tuple[str, ...] = ()  # what the artist should know
