"""`paste`: no model. The cut-out is matched to the scene's light and given a contact shadow."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from ...arrays import size_of
from ...imaging.composite import Composite, Layers, compose
from ...imaging.pasting.contact_shadow import shadow_layer
from ...imaging.pasting.cutout_layer import scaled, stood_in, subject_layer
from ...imaging.pasting.light import read_light
from ...imaging.regions import Region
from ...imaging.window import Crop, Window
from ...vision.subject import Subject

NARROW_NOTE = "The placement is far flatter or narrower than the subject, which came out small. Mark its whole height."


def paste(window: Window, subject: Subject, *, view: int = 0, match_light: float = 1, shadow: float = 1) -> Composite:
    """The subject in each region of the window, at the scene's own resolution."""
    changes = (
        (0, crop, layers)
        for crop in window.crops
        for layers in _layers(window, crop, subject, view, match_light, shadow)
    )
    composite = compose(window, changes)
    boxes = [region.box for crop in window.crops for region in crop.regions]
    if any(stood_in(box, size_of(subject.view_for(box.size, view).matte)).area < 0.1 * box.area for box in boxes):
        return replace(composite, notes=(*composite.notes, NARROW_NOTE))
    return composite


def pasted_views(window: Window, subject: Subject, view: int = 0) -> tuple[str, ...]:
    views = (subject.view_for(region.box.size, view) for crop in window.crops for region in crop.regions)
    return subject.named(dict.fromkeys(views))


def pasted_window(window: Window, subject: Subject, view: int = 0, shadow: float = 0) -> torch.Tensor:
    """The window's image with the subject in it, for a model to finish."""
    images = []
    for crop, image in zip(window.crops, window.image.numpy(), strict=True):
        for layers in _layers(window, crop, subject, view, 1, shadow, window.size[0] / crop.frame.width):
            image = layers.on_window(image, crop, window.scene_size)
        images.append(image)
    return torch.from_numpy(np.stack(images))


def keeping(window: Window, subject: Subject, view: int = 0) -> Window:
    """The window, with the pasted subjects at the scene's resolution for Stitch to put back."""
    crops = (
        replace(crop, kept=tuple(one.subject for one in _layers(window, crop, subject, view, 1, 0) if one.subject))
        for crop in window.crops
    )
    return replace(window, crops=tuple(crops))


def _layers(
    window: Window, crop: Crop, subject: Subject, number: int, match_light: float, shadow: float, scale: float = 1
) -> Iterator[Layers]:
    """Each region's layers with `scale` pixels to a scene pixel. What stands lower is nearer, and comes later."""

    def lay(region: Region) -> Layers:
        view = subject.view_for(region.box.size, number)
        place = stood_in(region.box, size_of(view.matte))
        light = read_light(window.scenes[crop.scene], place)
        size = max(round(place.width * scale), 1), max(round(place.height * scale), 1)
        cutout = scaled(light.on(view.image, view.highlight, match_light), view.matte, size)
        gain = shadow_layer(view.matte, place, light.side, shadow) if shadow else None
        return Layers(gain, subject_layer(cutout, place))

    return map(lay, sorted(crop.regions, key=lambda region: region.box.bottom))
