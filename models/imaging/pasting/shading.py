"""Light and shade across a cut-out, which its own photo could not know of."""

import numpy as np

from ...arrays import size_of
from ..box import Box
from ..pixels import blur, ramp, stretch
from ..placement import Placement
from .light import Light
from .solid import Solid

NEAR_FLOOR = 0.12  # the share of its level that it loses at the floor, which hides half of the sky
BOUNCE = 0.2  # and besides that, in a channel that the floor does not reflect at all
AWAY_FROM_LIGHT = 0.2  # the most that the side away from an aimed light loses; the other side gains a third of that


def shaded(cutout: np.ndarray, solid: Solid, place: Box, placement: Placement, light: Light) -> np.ndarray:
    """A premultiplied cut-out, darker and in the floor's colour towards the floor, and darker on its shadow's side."""
    shadow_to, strength = placement.shadow_to, placement.match_light * min(placement.shadow, 1)
    height = len(solid.shape)
    above = blur(solid.front[None], 3) - np.arange(height, dtype=np.float32)[:, None]
    # A product on coloured paper is expected in its own colour.
    loss = NEAR_FLOOR + BOUNCE * light.floor * light.varied * (not placement.lock_colour)
    gain = 1 - loss * (1 - ramp(above, -0.1 * height, 0.35 * height))[..., None]
    if shadow_to:
        across, down = shadow_to[0] - place.x - place.width / 2, (shadow_to[1] - place.bottom) / solid.tilt
        rightwards = across / np.linalg.norm([across, down, 0.7 * place.height])
        away = rightwards * _facing_right(solid)
        gain *= 1 - AWAY_FROM_LIGHT * np.where(away > 0, away, away / 3)[..., None]
    result = cutout.copy()
    result[..., :3] *= stretch((gain**strength).astype(np.float32), size_of(cutout))
    return np.minimum(result, result[..., 3:], out=result)


def _facing_right(solid: Solid) -> np.ndarray:
    """From −1 to 1 across the body, and across each limb."""
    margin = max(solid.shape.shape) // 4
    cover, facing = np.pad(solid.cover, margin), np.zeros((), np.float32)
    for share in (0.06, 0.2):
        sigma = share * min(solid.shape.shape) + 1
        facing = facing - np.gradient(blur(cover, sigma), axis=1) * sigma * 1.7
    return facing[margin:-margin, margin:-margin].clip(-1, 1)
