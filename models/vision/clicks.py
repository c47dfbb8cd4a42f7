"""The artist's clicks on a picture, and the text in which a workflow saves them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..arrays import Size
from ..errors import InputError
from ..imaging.box import Box

MAX_CLICKS = 64  # on one picture
_CLICK = re.compile(r"\s*([+-]?)(\d{1,9})(?:\.\d*)?\s*,\s*(\d{1,9})(?:\.\d*)?[\s;]*")
_FORM = "Write +X,Y for a click that adds and -X,Y for one that removes, in pixels, with spaces between the clicks."


@dataclass(frozen=True)
class Click:
    x: int
    y: int
    adds: bool = True  # or it removes

    @property
    def pixel(self) -> Box:
        return Box(self.x, self.y, 1, 1)


def read_clicks(text: str) -> list[Click]:
    """From `+120,340 -80,95`. A click without a sign adds."""
    clicks, start, text = [], 0, text.strip()
    while start < len(text):
        if not (found := _CLICK.match(text, start)):
            raise InputError(f"'{text[start : start + 30]}' is not a click. {_FORM}")
        clicks.append(Click(int(found[2]), int(found[3]), found[1] != "-"))
        start = found.end()
    return clicks


def read_numbered_clicks(text: str) -> list[tuple[int, Click]]:
    """From lines such as `2: +120,340 -80,95`, each for the photo of its number. One without is for photo 1."""
    lines = (re.fullmatch(r"(?:\s*(\d{1,6})\s*:)?(.*)", line) for line in text.splitlines())
    return [(int(line[1] or 1), click) for line in lines if line for click in read_clicks(line[2])]


def check_clicks(clicks: Sequence[Click], size: Size, picture: str) -> None:
    if len(clicks) > MAX_CLICKS:
        raise InputError(f"There are {len(clicks)} clicks on {picture}, and the limit is {MAX_CLICKS}. Use a mask.")
    for click in clicks:
        if not click.pixel.clipped(size).area:
            raise InputError(
                f"The click at {click.x},{click.y} is outside {picture}, which is {size[0]}×{size[1]}. Count its "
                "pixels from the top left corner."
            )
