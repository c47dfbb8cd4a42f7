"""Layers, and the one place where they are written into the scene."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch

from ..arrays import Size, size_of, to_float, to_samples
from ..opencv import cv2
from .box import Box
from .layer import Layer
from .pixels import grey, mix, ramp, reframe, spread
from .window import Crop, Window

SOFTNESS = 0.3  # the outer share of the reach over which a change fades out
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
class Laid:
    """Layers as they went on a scene: inside the crop's reach, and not on what it protects."""

    layers: Layers
    crop: Crop
    softness: float

    def fade(self, box: Box) -> np.ndarray:
        return ramp(self.crop.depth(box, box.size), 0, max(self.softness, 1e-3))

    def weight(self, box: Box, scene: Size) -> np.ndarray:
        return self.fade(box) if self.crop.protect is None else self.fade(box) * self.crop.exposed(box, scene)


@dataclass(frozen=True, eq=False)
class Composite:
    image: torch.Tensor  # B×H×W×C, the scene with the subject in it: floats, or the samples of a `Photo`
    matte: torch.Tensor  # B×H×W: the subject; in a removal, all that was drawn anew
    shadow: torch.Tensor  # B×H×W, the share of its light that the visible scene lost
    notes: tuple[str, ...] = ()  # what the artist should know about this result
    views: tuple[str, ...] = ()  # the numbers of the subject's views that were used
    laid: tuple[tuple[Laid, ...], ...] = ()  # on each image, in order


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
    laid: list[list[Laid]] = [[] for _ in image]
    for variant, crop, layers in changes:
        index = variant * len(window.scenes) + crop.scene
        laid[index].append(Laid(layers, crop, softness))
        _lay(laid[index][-1], image[index], matte[index], shadow[index], window.task == "insertion")
    pictures, mattes, shadows = map(torch.from_numpy, (image, matte, shadow))
    return Composite(pictures, mattes, shadows, window.notes, laid=tuple(map(tuple, laid)))


def _lay(laid: Laid, image: np.ndarray, matte: np.ndarray, shadow: np.ndarray, adds_alpha: bool) -> None:
    layers, size = laid.layers, size_of(image)
    bounds = laid.crop.bounds.clipped(size)

    def mixed(scene: np.ndarray, changed: np.ndarray, weight: np.ndarray) -> np.ndarray:
        # The limits give way to a scene that is itself beyond them, as an HDR one is.
        low, high = cv2.minMaxLoc(scene.reshape(len(scene), -1))[:2]
        return mix(scene, changed.clip(min(low, 0), max(high, 1), out=changed), weight)

    if layers.gain:
        for box in layers.gain.strips(bounds):
            colours, gain, weight = image[box.slices][..., :3], layers.gain.over(box), laid.weight(box, size)
            scene = to_float(colours)
            colours[:] = to_samples(mixed(scene, relight(scene, gain), weight), image.dtype)
            shadow[box.slices] += (1 - grey(gain)).clip(0, 1) * weight * (1 - shadow[box.slices])
    for layer in filter(None, (layers.effects, layers.subject)):
        for box in layer.strips(bounds):
            colours, pixels, weight = image[box.slices][..., :3], layer.over(box, cubic=True), laid.weight(box, size)
            scene, cover = to_float(colours), pixels[..., 3].clip(0, 1) * weight
            if image.shape[2] == 4 and adds_alpha:  # over what is transparent, the layer is all that shows
                alpha = to_float(image[box.slices][..., 3])
                alpha = alpha + cover * (1 - alpha)
                weight = np.where(cover > 0, weight / np.maximum(alpha, 1e-6), weight)
                pixels, weight = pixels * weight[..., None], (weight > 0).astype(np.float32)
                image[box.slices][..., 3] = to_samples(alpha, image.dtype)
            colours[:] = to_samples(mixed(scene, _covered(scene, pixels), weight), image.dtype)
            if layer is layers.subject:
                shadow[box.slices] *= 1 - cover
                matte[box.slices] += cover * (1 - matte[box.slices])


def _covered(scene: np.ndarray, subject: np.ndarray) -> np.ndarray:
    covered = scene * spread(1 - subject[..., 3].clip(0, 1))
    covered += cv2.cvtColor(subject, cv2.COLOR_RGBA2RGB)
    return covered
