"""Pictures made for the eye: tiles in a grid, each with a caption."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..arrays import to_bytes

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
