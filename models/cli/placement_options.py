"""The options that say how a subject stands. `Placement` holds their limits."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError
from .numbers import numbers

if TYPE_CHECKING:
    from ..imaging.box import Box

Boxes = Annotated[list[str] | None, typer.Option(metavar="X,Y,W,H", help="The place, in pixels. Repeatable.")]
Mask = Annotated[Path | None, typer.Option(help="Or a picture on which the place is painted.")]
Reach = Annotated[
    float, typer.Option(min=0, max=4, help="How far shadows and reflections may go, in sizes of the place.")
]
ShadowTo = Annotated[
    str | None, typer.Option(metavar="X,Y", help="Aims the shadow: the pixel where that of the subject's top falls.")
]
ShadowSoftness = Annotated[
    float | None, typer.Option(metavar="0..1", help="Of an aimed shadow: 0 is the sun, 1 a large window. Default: 0.2.")
]
Reflection = Annotated[float, typer.Option(metavar="0..1", help="Its mirror image in the floor. 1 is polished stone.")]
Rotate = Annotated[float, typer.Option(metavar="DEGREES", help="Turns the subject clockwise in its box.")]
Mirror = Annotated[bool, typer.Option("--mirror", help="Swaps the subject's left and right.")]
White = Annotated[
    str | None, typer.Option(metavar="X,Y", help="A pixel of something white, in the same light as the subject.")
]
Exposure = Annotated[float, typer.Option(metavar="-4..4", help="Brightens or dims the subject, in stops.")]
Warmth = Annotated[float, typer.Option(metavar="-1..1", help="Makes the subject warmer, or below 0 cooler.")]
LockColour = Annotated[
    bool, typer.Option("--lock-colour", help="The scene's light may dim or brighten the subject, but not tint it.")
]


def boxes_or_mask(boxes: list[str] | None, mask: Path | None) -> tuple["Box", ...]:
    if (not boxes) == (mask is None):
        raise InputError("Say where with either --box X,Y,W,H or --mask FILE.")
    places = [numbers(text, 4, "--box", "X,Y,W,H") for text in boxes or ()]

    from ..imaging.box import Box

    return tuple(Box(*edges) for edges in places)


def point(text: str | None, option: str) -> tuple[int, int] | None:
    if text is None:
        return None
    x, y = numbers(text, 2, option, "X,Y")
    return x, y
