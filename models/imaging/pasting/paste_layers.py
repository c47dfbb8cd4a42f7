"""A cut-out and a placement become the layers of a paste."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from ...arrays import size_of
from ..box import Box
from ..composite import Layers
from ..layer import Layer
from ..pixels import cut, locate
from ..placement import Placement
from .camera_angle import tilt_at
from .cast_shadow import cast_shadow
from .contact_shadow import contact_shadow
from .cutout_layer import posed, premultiplied, resized, stood_in
from .lens import defocus_at, defocused, grain_of, grained
from .light import read_light
from .reflection import reflection_layer
from .shading import shaded
from .solid import Solid

AMBIENT = 0.55  # the share of the light that still comes from all around, beside an aimed one


@dataclass(frozen=True, eq=False)
class Pasted:
    place: Box  # the subject's own bounds
    subject: Layer
    shadows: tuple[Layer, ...]
    reflection: Layer | None

    @property
    def layers(self) -> list[Layers]:
        return [*(Layers(shadow, None) for shadow in self.shadows), Layers(None, self.subject, self.reflection)]


def pasted_in(
    scene: np.ndarray,
    placement: Placement,
    image: np.ndarray,
    matte: np.ndarray,
    highlight: float,
    scale: float = 1,
) -> Pasted:
    """`highlight` is how bright white was in the cut-out's photo. The subject has `scale` pixels to a scene pixel."""
    assert placement.box
    cutout = posed(premultiplied(image, matte), placement.turn, placement.mirror, ceil(max(placement.box.size) * scale))
    place = stood_in(placement.box, size_of(cutout))
    solid = Solid.of(cutout[..., 3], tilt_at(scene, place)).settled()

    seen = place if place.clipped(size_of(scene)).area else placement.box
    size = max(round(place.width * scale), 1), max(round(place.height * scale), 1)
    enlargement = size[0] / cutout.shape[1]
    cutout = read_light(scene, seen, placement.white).on(resized(cutout, size), highlight, placement)
    cutout = shaded(cutout, solid, place, placement.shadow_to, placement.match_light * min(placement.shadow, 1))
    reflection = reflection_layer(cutout, solid, place, placement.reflection) if placement.reflection else None

    defocus = defocus_at(scene, seen) * placement.match_light * scale
    margin = Box(0, 0, *size).grown(3 + 3 * defocus)
    cutout = defocused(cut(cutout, margin), defocus, enlargement)
    if placement.match_light:
        cutout = grained(cutout, grain_of(scene) * (placement.match_light * min(scale, 1)) ** 2, abs(place.x + place.y))
    subject = Layer(cutout, locate(margin, size, place))
    return Pasted(place, subject, _shadows(solid, place, placement, scene), reflection)


def _shadows(solid: Solid, place: Box, placement: Placement, scene: np.ndarray) -> tuple[Layer, ...]:
    if not placement.shadow:
        return ()
    if not placement.shadow_to:
        return (contact_shadow(solid, place, placement.shadow),)
    cast = cast_shadow(solid, place, placement.shadow_to, placement.shadow_softness, placement.shadow, size_of(scene))
    return (contact_shadow(solid, place, placement.shadow, AMBIENT), *([cast] if cast else []))
