"""A result as layers for an image editor, which recombine to it: `scene × shadow`, the effects, the subject."""

from dataclasses import dataclass

import numpy as np
import torch

from ..arrays import size_of
from ..errors import InputError
from .box import Box
from .pixels import spread
from .tensors import batch_length, image_batch, mask_batch

SHADOW_TINT = 0.4  # how far a channel's shadow may differ from the grey one, as a share of its depth


@dataclass(frozen=True, eq=False)
class Split:
    subject: torch.Tensor  # B×H×W×4, with straight alpha
    shadow: torch.Tensor  # B×H×W×3, white where the light did not change
    matte: torch.Tensor  # B×H×W, the subject's alpha
    effects: torch.Tensor  # B×H×W×4: reflections, and all else that changed


def paired_batches(
    scene: torch.Tensor, image: torch.Tensor, matte: torch.Tensor, shadow: torch.Tensor
) -> list[tuple[np.ndarray, ...]]:
    """The four arrays of each result. `matte` and `shadow` are those that came with the `image`."""
    scenes, images = image_batch(scene, "scene"), image_batch(image, "image")
    mattes, shadows = mask_batch(matte, "matte"), mask_batch(shadow, "shadow")
    if len({size_of(batch[0]) for batch in (scenes, images, mattes, shadows)}) > 1 or len(images) % len(scenes):
        raise InputError(
            "The scene, image, matte and shadow differ in size or number. Connect those of one Insert or Stitch."
        )
    count = batch_length(images=len(images), mattes=len(mattes), shadows=len(shadows))
    return [tuple(batch[index % len(batch)] for batch in (scenes, images, mattes, shadows)) for index in range(count)]


def split_layers(scene: torch.Tensor, image: torch.Tensor, matte: torch.Tensor, shadow: torch.Tensor) -> Split:
    results = paired_batches(scene, image, matte, shadow)
    shape = len(results), *results[0][2].shape
    subject, effects = (np.zeros((*shape, 4), np.float32) for _ in range(2))
    light = np.ones((*shape, 3), np.float32)
    for index, (before, after, cover, lost) in enumerate(results):
        before, after = before[..., :3], after[..., :3]
        box = Box.around((before != after).any(axis=2) | (cover > 0)).slices
        if after[box].size:
            layers = _split(before[box], after[box], cover[box].clip(0, 1), lost[box])
            subject[index][box], light[index][box], effects[index][box] = layers
    return Split(*map(torch.from_numpy, (subject, light, subject[..., 3], effects)))


def _split(
    scene: np.ndarray, image: np.ndarray, matte: np.ndarray, shadow: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # The shadow's mask is grey. Beside the subject, the picture tells its tint.
    lost, cover = spread((shadow / np.maximum(1 - matte, 0.02)).clip(0, 1)), spread(matte)
    seen = np.where((cover < 0.02) & (scene > 0), 1 - image / np.maximum(scene, 1e-9), lost)
    light = (1 - seen.clip((1 - SHADOW_TINT) * lost, (1 + SHADOW_TINT) * lost)).clip(0, 1)
    ground = scene * light
    # The subject holds as much of the change as its matte allows, and the effects hold the rest.
    colour = (ground + (image - ground) / np.maximum(cover, 1e-9)).clip(0, 1) * (cover > 0)
    change = (image - colour * cover - ground * (1 - cover)) / np.maximum(1 - cover, 1e-3)
    change[np.abs(change) * (1 - cover) < 1e-6] = 0
    room = np.where(change > 0, 1 - ground, ground)
    alpha = (np.abs(change) / np.maximum(room, 1e-6)).max(axis=2).clip(0, 1)
    effect = (ground + change / spread(np.maximum(alpha, 1e-9))).clip(0, 1) * spread(np.sign(alpha))
    return np.dstack([colour, matte]), light, np.dstack([effect, alpha])
