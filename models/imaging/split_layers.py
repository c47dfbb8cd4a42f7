"""A result as layers for an image editor, which recombine to it: `scene × shadow`, and the subject over that."""

from dataclasses import dataclass

import numpy as np
import torch

from ..arrays import size_of
from ..errors import InputError
from .box import Box
from .pixels import spread
from .tensors import batch_length, image_batch, mask_batch


@dataclass(frozen=True, eq=False)
class Split:
    subject: torch.Tensor  # B×H×W×4, with straight alpha
    shadow: torch.Tensor  # B×H×W×3, white where the light did not change
    matte: torch.Tensor  # B×H×W, the subject's alpha


def split_layers(scene: torch.Tensor, image: torch.Tensor, matte: torch.Tensor, shadow: torch.Tensor) -> Split:
    """`matte` and `shadow` are those that came with the `image`."""
    scenes, images = image_batch(scene, "scene")[..., :3], image_batch(image, "image")[..., :3]
    mattes, shadows = mask_batch(matte, "matte"), mask_batch(shadow, "shadow")
    if len({size_of(batch[0]) for batch in (scenes, images, mattes, shadows)}) > 1 or len(images) % len(scenes):
        raise InputError(
            "The scene, image, matte and shadow differ in size or number. Connect those of one Insert or Stitch."
        )
    count = batch_length(images=len(images), mattes=len(mattes), shadows=len(shadows))
    subject, light = (
        np.zeros((count, *images.shape[1:3], 4), np.float32),
        np.ones((count, *images.shape[1:]), np.float32),
    )
    for index in range(count):
        before, after, cover, lost = (batch[index % len(batch)] for batch in (scenes, images, mattes, shadows))
        box = Box.around((before != after).any(axis=2) | (cover > 0)).slices
        if after[box].size:
            subject[index][box], light[index][box] = _split(before[box], after[box], cover[box].clip(0, 1), lost[box])
    return Split(torch.from_numpy(subject), torch.from_numpy(light), torch.from_numpy(subject[..., 3]))


def _split(
    scene: np.ndarray, image: np.ndarray, matte: np.ndarray, shadow: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    beside = np.divide(image, scene, out=np.ones_like(image), where=scene > 0)
    beneath = 1 - shadow / np.maximum(1 - matte, 0.02)
    light = np.where(spread(matte) > 0.02, spread(beneath), beside).clip(0, 1)
    # Multiplying cannot brighten, so a reflection or a glow goes with the subject, at the least alpha that holds it.
    under = scene * light
    change = np.where(np.abs(image - under) > 1e-6, image - under, 0)
    room = np.where(change > 0, 1 - under, under)
    alpha = np.maximum(matte, (np.abs(change) / np.maximum(room, 1e-6)).max(axis=2)).clip(0, 1)
    colour = (under + change / spread(np.maximum(alpha, 1e-9))) * spread((alpha > 0).astype(np.float32))
    return np.dstack([colour, alpha]), light
