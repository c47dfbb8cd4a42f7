"""A rough outline, made into a matte: looked at again close up, opened, corrected by clicks, and softened."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Size, size_of, to_bytes, to_float
from ...imaging.box import Box
from ...imaging.outlines import LIMIT
from ...imaging.pixels import blur, grow, mix, shrink, stretch
from ...networks import Networks
from ..clicks import Click
from .correcting import corrected
from .holes import SURE, with_holes
from .matting import soften
from .outline import FINE_SIDE, SKETCH_SIDE, Outline, around, kept
from .refining import proposals_like, refined

CLOSE_UP = 0.08  # the margin around a thing at which SAM sees it, in its size
DOUBT = 0.8  # how far SAM's edge may be off, in cells of its logits


def close_up(outline: Outline, photo: Size) -> Box:
    """The part of the photo that `fine_matte` needs."""
    return around(Box.union([outline.bounds, outline.fringe or outline.bounds]), photo, CLOSE_UP)


def fine_matte(
    networks: Networks,
    image: np.ndarray,
    frame: Box,
    outline: Outline,
    clicks: Sequence[Click] = (),
    holes: float = SURE,
) -> np.ndarray:
    """The matte for `image`, which shows the photo's `frame` at any size. `holes` is how sure one must be."""
    side = sam_side(size_of(image))
    cells = side // 4, side // 4
    rough = outline.over(frame, cells)
    fringe = (outline.fringe or outline.bounds).within(frame).rescaled(frame.size, cells).clipped(cells)
    shared = rough > 0 if outline.shared is None else Outline(outline.shared, outline.frame).over(frame, cells) > 0
    is_fine = len(outline.logits) > FINE_SIDE // 4  # SAM has already seen it close up at its full size

    def compute() -> dict[str, np.ndarray]:
        embedding, colours = networks.embed(image, side), to_float(image)
        logits = rough
        if not is_fine:
            logits = refined(proposals_like(networks, embedding, rough > 0, fringe, shared), rough, shared)
        logits = corrected(networks, embedding, with_holes(networks, embedding, logits, colours, holes), frame, clicks)
        return {"matte": to_bytes(softened(colours, Outline(logits, frame), frame, networks))}

    if not (rough > 0).any():
        return np.zeros(image.shape[:2], np.float32)
    inputs = [image, frame, rough, fringe, shared, is_fine, tuple(clicks), holes]
    return to_float(kept(networks, "matte", inputs, compute)["matte"])


def corrected_matte(
    networks: Networks, image: np.ndarray, frame: Box, matte: np.ndarray, clicks: Sequence[Click]
) -> np.ndarray:
    """A given matte, which stays as it is but for the pieces that the clicks add or remove."""

    def compute() -> dict[str, np.ndarray]:
        given = (2 * stretch(matte, (FINE_SIDE // 4,) * 2) - 1) * np.float32(LIMIT)
        logits = corrected(networks, networks.embed(image, FINE_SIDE), given, frame, clicks)
        changed = blur(grow((logits > 0) != (given > 0), 2).astype(np.float32), 0.5)
        soft = softened(to_float(image), Outline(logits, frame), frame, networks)
        return {"matte": to_bytes(soft), "changed": to_bytes(stretch(changed, size_of(matte)))}

    found = kept(networks, "corrected matte", [image, frame, matte, tuple(clicks)], compute)
    return mix(matte, to_float(found["matte"]), to_float(found["changed"]))


def sam_side(size: Size) -> int:
    """A small picture has no more to show at a larger one."""
    return min(max(32 * (max(size) // 24), SKETCH_SIDE), FINE_SIDE)


def softened(image: np.ndarray, outline: Outline, frame: Box, networks: Networks) -> np.ndarray:
    """The outline as a matte for `image`, which shows the photo's `frame`."""
    # Away from the edge, logits near zero would come out as specks when they are enlarged.
    logits, inside = outline.logits, outline.logits > 0
    logits = np.where(shrink(inside, 1), logits.clip(2), np.where(grow(inside, 1), logits, logits.clip(None, -2)))
    cell = max(outline.frame.size) / len(logits) * image.shape[1] / frame.width
    return soften(image, Outline(logits, outline.frame).over(frame, size_of(image)) > 0, DOUBT * cell, networks.device)


def as_protect(matte: np.ndarray) -> np.ndarray:
    """A protect mask holds a pixel wholly from one half on, which around a matte would keep a rim of the backdrop."""
    return matte * matte
