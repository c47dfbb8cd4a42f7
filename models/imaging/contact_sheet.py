"""Pictures made for the eye: tiles in a grid, each with a caption."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ..arrays import to_bytes
from .lettering import write_caption

PAPER, INK = (38, 38, 42), (235, 235, 235)
GAP = 8
LETTERS = 18, 28  # the least and the greatest height of a caption's letters
TO_WIDTH = 1 / 28  # of the sheet: on a node of the usual width, they are then as large as the node's own


def contact_sheet(
    tiles: Sequence[tuple[np.ndarray, str]], cell: tuple[int, int], columns: int, title: str = ""
) -> np.ndarray:
    """H×W×3 uint8, from float RGB or RGBA tiles. Transparency shows as a chequerboard."""
    across, rows = min(columns, len(tiles)), -(-len(tiles) // columns)
    width = across * (cell[0] + GAP) + GAP
    letters = int(np.clip(min(width * TO_WIDTH, cell[0] / 9), *LETTERS))
    lines = 1 + any(len(caption) * letters * 0.55 > cell[0] for _, caption in tiles)
    band = round(letters * (1.25 * lines + 0.4))
    step, head = (cell[0] + GAP, cell[1] + GAP + band), GAP + round(letters * 2.9) * bool(title)
    sheet = Image.new("RGB", (width, rows * step[1] + head), PAPER)
    pen = ImageDraw.Draw(sheet)
    write_caption(pen, title, (width // 2, head // 2), width - 2 * GAP, letters, 2, INK)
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
        write_caption(pen, caption, (left + cell[0] // 2, top + cell[1] + band // 2), cell[0], letters, lines, INK)
    return np.array(sheet)
