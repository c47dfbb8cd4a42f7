"""A batch of results, each scored at its own place, and put in order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from ..arrays import Size, for_networks, size_of
from ..errors import InputError
from ..imaging.box import Box
from ..imaging.regions import find_regions
from ..imaging.tensors import check_aspect, is_placeholder, mask_batch
from ..imaging.window import Window
from ..io.progress import Progress, silent
from .face_score import FaceJudge
from .identity_score import SIDE, Identity, Judge


@dataclass(frozen=True)
class Ranking:
    results: list[Identity]  # one for each image
    places: int  # after this many images, the batch comes back to the same scene or region

    def best(self, count: int = 0) -> list[int]:
        """The images' numbers: each place's best, then its next, for `count` rounds or for all."""
        return best_first([one.score for one in self.results], self.places)[: count * self.places or None]


def ranked(
    images: np.ndarray,
    judge: Judge | FaceJudge,
    boxes: Sequence[Box | None],
    mask: torch.Tensor | None = None,
    window: Window | None = None,
    progress: Progress = silent,
) -> Ranking:
    """The subject is in each image's box; or else in the window's or the mask's placements; or else anywhere."""
    size, results = size_of(images[0]), []
    placements = _placements(size, mask, window)
    if len(images) % len(placements):
        raise InputError(f"There are {len(placements)} placements for {len(images)} images, which is no multiple.")
    for index, (image, box) in enumerate(zip(images, boxes, strict=True)):
        if not np.isfinite(image.sum()):
            raise InputError(f"Image {index + 1} holds NaN or infinity. Run the model and VAE in bf16 or fp32.")
        results.append(judge.score(for_networks(image, 2 * SIDE), size, box, placements[index % len(placements)]))
        progress(index + 1, len(images))
    # A mask for each image, such as Stitch's matte, marks the subject in results that still compete.
    return Ranking(results, len(placements) if window or len(placements) < len(images) else 1)


def best_first(scores: Sequence[float], places: int) -> list[int]:
    """The order for a batch that repeats `places` pictures, as Stitch takes it: each place's best, then its next."""
    ranked = torch.tensor(scores).view(-1, places).argsort(dim=0, descending=True, stable=True)
    return (ranked * places + torch.arange(places)).flatten().tolist()


def _placements(size: Size, mask: torch.Tensor | None, window: Window | None) -> list[list[Box]]:
    if window and size == window.scene_size != window.size:  # stitched already
        scenes = range(len(window.scenes))
        return [[one.box for crop in window.crops if crop.scene == scene for one in crop.regions] for scene in scenes]
    if window:
        check_aspect(size, window.size, "sampled window", "window")
        return [
            [one.box.within(crop.frame).rescaled(crop.frame.size, size) for one in crop.regions]
            for crop in window.crops
        ]
    masks = [] if mask is None else [one for one in mask_batch(mask, "mask") if not is_placeholder(one)]
    return [[region.box for region in find_regions(one, size)] if one.any() else [] for one in masks] or [[]]
