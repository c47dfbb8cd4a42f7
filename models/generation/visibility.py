"""Notes on how much of a subject will show."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Size, size_of
from ..imaging.box import Box
from ..imaging.pixels import stretch
from ..imaging.window import Crop

SIDE = 128  # of a silhouette that is good enough for this
HIDDEN = 0.6  # the share of a subject that may be behind other things without a note
HIDDEN_NOTE = "Most of the subject is hidden behind what is protected. Move the placement, or protect less."
FLOATING_NOTE = (
    "The subject is cut off at the bottom in its photo, and floats here. Let the placement reach the scene's lower "
    "edge, put its lower edge behind something, or give a photo that shows all of it."
)


def visibility_notes(crop: Crop, scene: Size, place: Box, cover: np.ndarray, is_bust: bool) -> Iterator[str]:
    """`cover` is the subject's silhouette over `place`, at any size."""
    exposed = np.ones_like(cover) if crop.protect is None else stretch(crop.exposed(place, scene), size_of(cover))
    if (cover * exposed).sum() < (1 - HIDDEN) * cover.sum():
        yield HIDDEN_NOTE
    hem = slice(-max(len(cover) // 40, 2), None)
    if is_bust and place.bottom < scene[1] - 2 and (cover * exposed)[hem].sum() > 0.3 * cover[hem].sum():
        yield FLOATING_NOTE
