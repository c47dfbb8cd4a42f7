"""The options that say how a subject stands. `Placement` holds their limits."""

from typing import Annotated

import typer

from .numbers import numbers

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


def point(text: str | None, option: str) -> tuple[int, int] | None:
    if text is None:
        return None
    x, y = numbers(text, 2, option, "X,Y")
    return x, y
