"""Layers, and the one place where they are written into the scene."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch

from ..arrays import Size, size_of
from ..opencv import cv2
from .box import Box
from .layer import Layer
from .pixels import grey, mix, ramp, reframe, spread
from .window import Crop, Window

SOFTNESS = 0.3  # the outer share of the reach over which a change fades out
TRANSPARENT_NOTE = "The scene keeps its alpha, and part of the subject lies where it is transparent."
BLACK = 0.005  # gains act on the scene plus this, which keeps them finite on black


@dataclass(frozen=True, eq=False)
class Layers:
    """A change to the scene: the gain multiplies it, then the effects cover it, and then the subject does."""

    gain: Layer | None  # RGB: shadows, and any other change of light
    subject: Layer | None  # premultiplied colour, then the matte
    effects: Layer | None = None  # likewise: reflections, and any other change that is neither light nor subject

    def on_window(self, image: np.ndarray, crop: Crop, scene: Size) -> np.ndarray:
        """The change on the crop's image in window pixels, for a model to see. The layers must have clear edges."""
        size, changed = size_of(image), image
        if self.gain:
            changed = relight(changed, reframe(self.gain.pixels, self.gain.rect, crop.frame, size))
        for layer in filter(None, (self.effects, self.subject)):
            changed = _covered(changed, reframe(layer.pixels, layer.rect, crop.frame, size, cubic=True))
        return mix(image, changed.clip(0, 1), crop.exposed_in_window(scene, size))


@dataclass(frozen=True, eq=False)
class Composite:
    image: torch.Tensor  # B×H×W×C, the scene with the subject in it
    matte: torch.Tensor  # B×H×W: the subject; in a removal, all that was drawn anew
    shadow: torch.Tensor  # B×H×W, the share of its light that the visible scene lost
    notes: tuple[str, ...] = ()  # what the artist should know about this result
    views: tuple[str, ...] = ()  # the numbers of the subject's views that were used


def relight(scene: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Written so that a gain of 1 changes no bit."""
    result = gain - 1
    result *= scene + BLACK
    result += scene
    return result


def compose(
    window: Window, changes: Iterable[tuple[int, Crop, Layers]], variants: int = 1, softness: float = SOFTNESS
) -> Composite:
    """The window's scenes, `variants` times over, with each change laid on its variant inside reach minus protect."""
    image = np.concatenate([window.scenes] * variants)
    # Zeroed pages that are never written take no memory.
    matte, shadow = np.zeros(image.shape[:3], np.float32), np.zeros(image.shape[:3], np.float32)
    for variant, crop, layers in changes:
        index = variant * len(window.scenes) + crop.scene
        _lay(crop, layers, softness, image[index, ..., :3], matte[index], shadow[index])
    hidden = image.shape[3] == 4 and bool((image[..., 3][matte > 0.5] < 0.5).any())
    notes = window.notes + (TRANSPARENT_NOTE,) * hidden
    return Composite(torch.from_numpy(image), torch.from_numpy(matte), torch.from_numpy(shadow), notes=notes)


def _lay(crop: Crop, layers: Layers, softness: float, image: np.ndarray, matte: np.ndarray, shadow: np.ndarray) -> None:
    bounds = crop.bounds.clipped(size_of(image))

    def allowed(box: Box) -> np.ndarray:
        weight = ramp(crop.depth(box, box.size), 0, max(softness, 1e-3))
        return weight if crop.protect is None else weight * crop.exposed(box, size_of(image))

    def write(box: Box, changed: np.ndarray, weight: np.ndarray) -> None:
        # The limits give way to a scene that is itself beyond them, as an HDR one is.
        scene = image[box.slices]
        low, high = cv2.minMaxLoc(scene.reshape(box.height, -1))[:2]
        image[box.slices] = mix(scene, changed.clip(min(low, 0), max(high, 1), out=changed), weight)

    if layers.gain:
        for box in layers.gain.strips(bounds):
            gain, weight = layers.gain.over(box), allowed(box)
            write(box, relight(image[box.slices], gain), weight)
            shadow[box.slices] += (1 - grey(gain)).clip(0, 1) * weight * (1 - shadow[box.slices])
    for layer in filter(None, (layers.effects, layers.subject)):
        for box in layer.strips(bounds):
            pixels, weight = layer.over(box, cubic=True), allowed(box)
            write(box, _covered(image[box.slices], pixels), weight)
            if layer is layers.subject:
                cover = pixels[..., 3].clip(0, 1) * weight
                shadow[box.slices] *= 1 - cover
                matte[box.slices] += cover * (1 - matte[box.slices])


def _covered(scene: np.ndarray, subject: np.ndarray) -> np.ndarray:
    covered = scene * spread(1 - subject[..., 3].clip(0, 1))
    covered += cv2.cvtColor(subject, cv2.COLOR_RGBA2RGB)
    return covered
