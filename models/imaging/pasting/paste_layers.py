"""A cut-out and a placement become the layers of a paste."""

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np

from ...arrays import Size, resize, size_of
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
from .light import Light, read_light
from .reflection import reflection_layer
from .shading import shaded
from .solid import Solid

RICHER = 0.5  # light in a shadow has met the floor more than once, so the floor's colour deepens there
AMBIENT = 0.22, 0.68  # the share of the light that still comes from all around: beside the sun, and beside a window


@dataclass(frozen=True, eq=False)
class Pasted:
    place: Box  # the subject's own bounds
    subject: Layer
    shadows: tuple[Layer, ...]
    reflection: Layer | None

    @property
    def layers(self) -> list[Layers]:
        """The shadows lie over the reflection, which would otherwise light the floor under the feet."""
        shadows = (Layers(shadow, None) for shadow in self.shadows)
        return [Layers(None, None, self.reflection), *shadows, Layers(None, self.subject)]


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
    # One that is mostly outside the frame gets no more pixels than the scene has, or than it had.
    scale = min(scale, sqrt(max(scene[..., 0].size, cutout[..., 0].size) / place.area))
    size = max(round(place.width * scale), 1), max(round(place.height * scale), 1)
    enlargement = size[0] / cutout.shape[1]
    light = read_light(scene, seen, placement.white)
    cutout = resized(cutout, size) if enlargement < 1 else cutout  # it is lit where it has the fewer pixels
    cutout = shaded(light.on(cutout, highlight, placement), solid, place, placement, light)
    reflection = reflection_layer(cutout, solid, place, placement.reflection) if placement.reflection else None

    defocus = defocus_at(scene, seen) * placement.match_light * scale
    margin = Box(0, 0, *size).grown(3 + 3 * defocus)
    cutout = defocused(cut(resize(cutout, size), margin), defocus, enlargement)
    if placement.match_light:
        cutout = grained(cutout, grain_of(scene) * (placement.match_light * min(scale, 1)) ** 2, abs(place.x + place.y))
    subject = Layer(cutout, locate(margin, size, place))
    return Pasted(place, subject, _shadows(solid, place, placement, light, size_of(scene)), reflection)


def _shadows(solid: Solid, place: Box, placement: Placement, light: Light, scene: Size) -> tuple[Layer, ...]:
    if not placement.shadow:
        return ()
    strength = placement.shadow * (1 + RICHER * (light.floor - light.floor.mean()))
    if not placement.shadow_to:
        return (contact_shadow(solid, place, strength),)
    cast = cast_shadow(solid, place, placement.shadow_to, placement.shadow_softness, strength, scene)
    ambient = float(np.interp(placement.shadow_softness, (0, 1), AMBIENT))
    return (contact_shadow(solid, place, strength, ambient), *([cast] if cast else []))
