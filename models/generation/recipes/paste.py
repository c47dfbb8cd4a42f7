"""`paste`: no model. The cut-out is matched to the scene's light, grain and focus, and given its shadow."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from ...arrays import capped, size_of
from ...imaging.composite import Composite, Layers, compose
from ...imaging.pasting.camera_angle import tilt_at
from ...imaging.pasting.cutout_layer import posed, stood_in
from ...imaging.pasting.paste_layers import Pasted, pasted_in
from ...imaging.pixels import reframe, stretch
from ...imaging.placement import Placement
from ...imaging.regions import Region
from ...imaging.window import Crop, Window
from ...vision.subject import Subject, View
from ..visibility import SIDE, visibility_notes

NARROW_NOTE = "The placement is far flatter or narrower than the subject, which came out small. Mark its whole height."
OUTSIDE_NOTE = "Most of the subject is outside the frame. Move the box further onto the scene."
SMALL, OUTSIDE = 0.1, 0.25  # of its box, the subject fills less; of the subject, less is in the frame


def paste(window: Window, subject: Subject, *, view: int = 0, match_light: float = 1, shadow: float = 1) -> Composite:
    """The subject in each region of the window, at the scene's own resolution, as the window's placement says.

    A `view` other than 0 replaces the placement's, and the two strengths multiply the placement's.
    """
    views: list[View] = []
    notes: list[str] = []

    def changes() -> Iterator[tuple[int, Crop, Layers]]:
        for crop in window.crops:
            for placement, chosen, pasted in _pastes(window, crop, subject, view, match_light, shadow):
                views.append(chosen)
                notes.extend(_notes(window, crop, placement, chosen, pasted))
                yield from ((0, crop, layers) for layers in pasted.layers)

    composite = compose(window, changes())
    return replace(
        composite, notes=(*composite.notes, *dict.fromkeys(notes)), views=subject.named(dict.fromkeys(views))
    )


def view_in(window: Window, crop: Crop, region: Region, subject: Subject, number: int = 0) -> View:
    """View `number`, or the placement's, or the one that suits the place."""
    placement = region.placement
    size = (placement.box or region.box).size
    on_its_side = 45 < placement.turn % 180 < 135
    tilt = tilt_at(window.scenes[crop.scene], region.box) if len(subject.views) > 1 else None
    return subject.view_for(size[::-1] if on_its_side else size, number or placement.view, tilt)


def first_view(window: Window, subject: Subject, number: int = 0) -> View:
    return view_in(window, window.crops[0], window.crops[0].regions[0], subject, number)


def pasted_views(window: Window, subject: Subject, view: int = 0) -> tuple[str, ...]:
    views = (view_in(window, crop, region, subject, view) for crop in window.crops for region in crop.regions)
    return subject.named(dict.fromkeys(views))


def pasted_window(window: Window, subject: Subject, view: int = 0, ambient: bool = False) -> torch.Tensor:
    """The window's image with the subject in it, for a model to finish.

    A shadow that was aimed is always there. One that was not is left to the model, unless `ambient`.
    """
    images = []
    for crop, image in zip(window.crops, window.image.numpy(), strict=True):
        for placement, _, pasted in _pastes(window, crop, subject, view, scale=window.size[0] / crop.frame.width):
            for layers in (pasted if ambient or placement.shadow_to else replace(pasted, shadows=())).layers:
                image = layers.on_window(image, crop, window.scene_size)
        images.append(image)
    return torch.from_numpy(np.stack(images))


def keeping(window: Window, subject: Subject, view: int = 0) -> Window:
    """The window, with the pasted subjects at the scene's resolution for Stitch to put back."""
    crops = (
        replace(crop, kept=tuple(pasted.subject for *_, pasted in _pastes(window, crop, subject, view)))
        for crop in window.crops
    )
    return replace(window, crops=tuple(crops))


def drafting(window: Window, subject: Subject, view: int = 0) -> Window:
    """Likewise for a model that may redraw them: Stitch puts their detail back only where it still fits."""
    return replace(
        window, crops=tuple(replace(one, kept=(), drafts=one.kept) for one in keeping(window, subject, view).crops)
    )


def plan_notes(window: Window, subject: Subject, view: int, drafted: bool) -> tuple[str, ...]:
    """What can be said before a model runs. Unless it finishes a paste, the subject is taken to fill its region."""
    notes: list[str] = []
    for crop in window.crops:
        for region in crop.regions:
            place, is_bust = region.box, False
            cover = region.drawn(place, capped(place.size, SIDE))
            if drafted:
                chosen, own = view_in(window, crop, region, subject, view), region.placement
                cover = stretch(chosen.matte, capped(size_of(chosen.matte), SIDE))
                cover = posed(np.dstack([cover] * 4), own.turn, own.mirror, SIDE)[..., 3]
                place, is_bust = stood_in(own.box or place, size_of(cover)), chosen.is_bust and abs(own.turn) < 45
            notes += visibility_notes(crop, window.scene_size, place, cover, is_bust)
    return tuple(dict.fromkeys(notes))


def _pastes(
    window: Window, crop: Crop, subject: Subject, number: int, light: float = 1, shadow: float = 1, scale: float = 1
) -> Iterator[tuple[Placement, View, Pasted]]:
    """With `scale` pixels to a scene pixel. What stands lower is nearer, and comes later."""
    for region in sorted(crop.regions, key=lambda region: (region.placement.box or region.box).bottom):
        own, view = region.placement, view_in(window, crop, region, subject, number)
        own = replace(own, match_light=own.match_light * light, shadow=min(own.shadow * shadow, 2))
        yield own, view, pasted_in(window.scenes[crop.scene], own, view.image, view.matte, view.highlight, scale)


def _notes(window: Window, crop: Crop, placement: Placement, view: View, pasted: Pasted) -> Iterator[str]:
    assert placement.box
    if pasted.place.area < SMALL * placement.box.area:
        yield NARROW_NOTE
    if pasted.place.clipped(window.scene_size).area < OUTSIDE * pasted.place.area:
        yield OUTSIDE_NOTE
    place = pasted.place
    cover = reframe(pasted.subject.pixels, pasted.subject.rect, place, capped(place.size, SIDE))[..., 3]
    yield from visibility_notes(crop, window.scene_size, place, cover, view.is_bust and abs(placement.turn) < 45)
