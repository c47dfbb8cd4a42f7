"""Place Subject's inputs as a placement, for the node and for its editor alike."""

from typing import Any

from ...models.imaging.box import Box
from ...models.imaging.placement import Placement


def placement_of(
    x: int = 128,
    y: int = 128,
    width: int = 256,
    height: int = 256,
    aim_shadow: bool = False,
    shadow_x: int = 0,
    shadow_y: int = 0,
    use_white: bool = False,
    white_x: int = 0,
    white_y: int = 0,
    **dials: Any,
) -> Placement:
    shadow_to, white = (shadow_x, shadow_y) if aim_shadow else None, (white_x, white_y) if use_white else None
    return Placement(Box(*map(int, (x, y, width, height))), shadow_to=shadow_to, white=white, **dials)
