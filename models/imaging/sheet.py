"""Pictures made for the eye: tiles in a grid, each with a caption, and a chart."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .pixels import to_bytes

PAPER, INK = (38, 38, 42), (235, 235, 235)
GAP, CAPTION = 8, 26


def contact_sheet(
    tiles: Sequence[tuple[np.ndarray, str]], cell: tuple[int, int], columns: int, title: str = ""
) -> np.ndarray:
    """H×W×3 uint8, from float RGB or RGBA tiles. Transparency shows as a chequerboard."""
    step = cell[0] + GAP, cell[1] + GAP + CAPTION
    rows, font, head = -(-len(tiles) // columns), ImageFont.load_default(16), GAP + CAPTION * bool(title)
    width = max(min(columns, len(tiles)) * step[0], int(font.getlength(title)) + GAP) + GAP
    sheet = Image.new("RGB", (width, rows * step[1] + head), PAPER)
    pen = ImageDraw.Draw(sheet)
    pen.text((GAP, head // 2), title, INK, font, anchor="lm")
    for index, (pixels, caption) in enumerate(tiles):
        left, top = GAP + index % columns * step[0], head + index // columns * step[1]
        tile = Image.fromarray(to_bytes(pixels)).convert("RGBA")
        scale = min(cell[0] / tile.width, cell[1] / tile.height)
        tile = tile.resize(
            (max(round(tile.width * scale), 1), max(round(tile.height * scale), 1)), Image.Resampling.LANCZOS
        )
        squares = (np.indices((tile.height, tile.width)) // 12).sum(axis=0) % 2
        backdrop = Image.fromarray((120 + 30 * squares).astype(np.uint8)).convert("RGBA")
        corner = left + (cell[0] - tile.width) // 2, top + (cell[1] - tile.height) // 2
        sheet.paste(Image.alpha_composite(backdrop, tile), corner)
        pen.text((left + cell[0] // 2, top + cell[1] + CAPTION // 2), caption, INK, font, anchor="mm")
    return np.array(sheet)


def chart(title: str, axis: str, x: np.ndarray, lines: Mapping[str, np.ndarray], marks: Sequence[float]) -> np.ndarray:
    """H×W×3 uint8: up to two lines in 0..1 over `x`, which rises, and an upright rule at each mark."""
    left, top, width, height = 70, 60, 700, 400
    picture = Image.new("RGB", (left + width + 40, top + height + 70), PAPER)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(16)
    first = min(np.floor(x[0] * 10) / 10, 0.9)

    def place(across: float, up: float) -> tuple[float, float]:
        return left + (across - first) / (1 - first) * width, top + (1 - up) * height

    for level in np.linspace(0, 1, 6):
        pen.line([place(first, level), place(1, level)], (70, 70, 76))
        pen.text((left - 10, place(1, level)[1]), f"{level:.1f}", INK, font, anchor="rm")
    for tick in np.arange(first, 1.01, 0.1):
        pen.text((place(tick, 0)[0], top + height + 8), f"{tick:.1f}", INK, font, anchor="mt")
    for mark in marks:
        pen.line([place(mark, 0), place(mark, 1)], INK)
    for row, ((name, values), colour) in enumerate(zip(lines.items(), ("#6cb8ff", "#ffb454"), strict=False)):
        pen.line([place(*point) for point in zip(x, values, strict=True)], colour, 3)
        pen.text((left + 16, top + height / 2 + 22 * row), name, colour, font)
    pen.text((left, top / 2), title, INK, font, anchor="lm")
    pen.text((left + width / 2, top + height + 45), axis, INK, font, anchor="mm")
    return np.array(picture)
