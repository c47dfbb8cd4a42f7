"""Captions in any script. Pillow's own font has only ASCII, so they are set in one of the system's."""

import textwrap
import unicodedata
from functools import cache

from PIL import ImageDraw, ImageFont

# Windows, Linux and macOS: first for European scripts, then for Asian ones. Pillow looks in the system's folders.
FONTS = (
    *("segoeui.ttf", "arial.ttf", "DejaVuSans.ttf", "NotoSans-Regular.ttf", "LiberationSans-Regular.ttf"),
    *("Arial Unicode.ttf", "Arial.ttf", "msyh.ttc", "malgun.ttf", "NotoSansCJK-Regular.ttc", "wqy-zenhei.ttc"),
)
NO_LETTER = "\U0010fffd"  # no font has it, so it shows how a font draws what it lacks


def write_caption(
    pen: ImageDraw.ImageDraw,
    text: str,
    middle: tuple[int, int],
    width: int,
    size: int,
    lines: int,
    colour: tuple[int, int, int],
) -> None:
    """In at most so many `lines` of that `width`. What is too long loses its middle, since names differ at the end."""
    text, font = _spelt(unicodedata.normalize("NFC", text), size)
    for columns in range(len(text), 0, -1):
        wrapped = textwrap.wrap(text, columns)
        if len(wrapped) > lines:
            wrapped = [*wrapped[: lines - 1], "..." + text[-columns:]] if lines > 1 else [text[:columns] + "..."]
        if all(font.getlength(line) <= width for line in wrapped):
            pen.multiline_text(middle, "\n".join(wrapped), colour, font, "mm", size // 5, "center")
            return


def _spelt(text: str, size: int) -> tuple[str, ImageFont.FreeTypeFont]:
    """The first font that has all of the letters. Failing that, accents are dropped, and the rest become `?`."""
    fonts = (font for name in (*FONTS, None) if (font := _font(name, size)))
    font = max(fonts, key=lambda font: sum(_has(font, letter) for letter in text))

    def drawable(letter: str) -> str:
        return next((one for one in (letter, unicodedata.normalize("NFKD", letter)[0]) if _has(font, one)), "?")

    return "".join(map(drawable, text)), font


@cache
def _font(name: str | None, size: int) -> ImageFont.FreeTypeFont | None:
    try:
        font = ImageFont.truetype(name, size) if name else ImageFont.load_default(size)
    except OSError:
        return None
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font


@cache
def _has(font: ImageFont.FreeTypeFont, letter: str) -> bool:
    return letter.isascii() or bytes(font.getmask(letter)) != bytes(font.getmask(NO_LETTER))
