"""What an inpainting model may redraw: the placement, and a margin where the subject meets the ground."""

import numpy as np

from ...imaging.pixels import grow
from ...imaging.window import Window

MARGIN = 0.12  # in sizes of the placement; such a model must invent all the floor that it is given


def exposed(window: Window) -> np.ndarray:
    """N×h×w booleans: clear of the protect mask."""
    return np.stack([crop.exposed_in_window(window.scene_size, window.size) > 0.5 for crop in window.crops])


def contact_mask(window: Window) -> np.ndarray:
    """N×h×w booleans."""
    masks = []
    for crop in window.crops:
        scale = window.size[0] / crop.frame.width
        grown = [
            grow(region.drawn(crop.frame, window.size) > 0, MARGIN * scale * region.box.area**0.5)
            for region in crop.regions
        ]
        masks.append(np.logical_or.reduce(grown))
    return np.stack(masks) & (window.reach.numpy() > 0)
