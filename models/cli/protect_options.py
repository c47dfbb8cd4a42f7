"""The options that say what stands in front of the subject."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError
from .numbers import numbers

if TYPE_CHECKING:
    from ..inference.orders import Front


class NearTone(str, Enum):
    auto = "auto"
    white = "white"
    black = "black"


Protect = Annotated[Path | None, typer.Option(help="A picture that is white on what must not change.")]
Behind = Annotated[
    list[str] | None, typer.Option(metavar="X,Y", help="A pixel of something that stands in front. Repeatable.")
]
NotBehind = Annotated[
    list[str] | None, typer.Option(metavar="X,Y", help="A pixel of what was wrongly put in front. Repeatable.")
]
Depth = Annotated[Path | None, typer.Option(help="A grey depth map. What is nearer than the box's foot is in front.")]
NearIs = Annotated[NearTone, typer.Option(help="Which tone is near in the depth map.")]
StepBack = Annotated[
    float, typer.Option(min=-1, max=1, help="Moves the subject away, by this share of the depth map's range.")
]
SaveProtect = Annotated[
    Path | None, typer.Option(help="Writes what is protected and the subject, for the next insertion's --protect.")
]


def front_of(
    protect: Path | None,
    behind: list[str] | None,
    not_behind: list[str] | None,
    depth: Path | None,
    near: NearTone,
    step_back: float,
) -> "Front":
    from ..inference.orders import Front
    from ..vision import Click

    if not depth and (step_back or near is not NearTone.auto):
        raise InputError("--near-is and --step-back are for a depth map. Give --depth FILE too.")
    clicks = []
    for texts, option in ((behind, "--behind"), (not_behind, "--not-behind")):
        for x, y in (numbers(text, 2, option, "X,Y") for text in texts or ()):
            clicks.append(Click(x, y, option == "--behind"))
    return Front(protect, tuple(clicks), depth, near.value, step_back)
