"""The artist's clicks and boxes on a picture, and the text in which a workflow saves them."""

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
    return [(number, click) for number, rest in _numbered_lines(text) for click in read_clicks(rest)]


def read_boxes(text: str) -> list[tuple[int, Box]]:
    """From lines such as `2: 40,60,300,420`, likewise."""
    boxes = []
    for number, rest in _numbered_lines(text):
        if not re.fullmatch(r"\d{1,9}( *, *\d{1,9}){3}", rest):
            raise InputError(f"'{rest[:30]}' is not a box. Write the photo's number, a colon, and X,Y,WIDTH,HEIGHT.")
        boxes.append((number, Box(*map(int, rest.split(",")))))
    return boxes


def numbered_by(names: Sequence[str], text: str) -> str:
    """Lines may begin with a photo's name in place of its number. Those for none of the `names` are left out."""
    numbers, lines = {name: str(number) for number, name in enumerate(names, 1)}, []
    for line in text.splitlines():
        name, _, rest = map(str.strip, line.rpartition(":"))
        if not name or name.isdigit() or name in numbers:
            lines.append(f"{numbers[name]}: {rest}" if name in numbers else line)
    return "\n".join(lines)


def _numbered_lines(text: str) -> list[tuple[int, str]]:
    lines = (re.fullmatch(r"(?:\s*(\d{1,6})\s*:)?(.*)", line) for line in text.splitlines())
    return [(int(line[1] or 1), line[2].strip()) for line in lines if line and line[2].strip()]


def check_clicks(clicks: Sequence[Click], size: Size, picture: str) -> None:
    if len(clicks) > MAX_CLICKS:
        raise InputError(f"There are {len(clicks)} clicks on {picture}, and the limit is {MAX_CLICKS}. Use a mask.")
    for click in clicks:
        if not click.pixel.clipped(size).area:
            raise InputError(
                f"The click at {click.x},{click.y} is outside {picture}, which is {size[0]}×{size[1]}. Count its "
                "pixels from the top left corner."
            )
