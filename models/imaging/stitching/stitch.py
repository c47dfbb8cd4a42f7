"""Stitch: a sampled window goes back into the scene, and only what the model really changed stays."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from ...arrays import size_of
from ...errors import InputError
from ...networks import Networks
from ..composite import SOFTNESS, Composite, Layers, compose
from ..tensors import check_aspect, colour_batch
from ..window import Crop, Window
from .alignment import align
from .draft_detail import restore_draft
from .recovery import recovered
from .relit_cutout import relit

MOST_RESHAPED = 1.75  # in aspect: a model that makes only squares, 3:2 and 2:3 is within this of any window


def stitch(
    window: Window,
    generated: torch.Tensor,
    *,
    softness: float = SOFTNESS,
    detail: float = 1,
    networks: Networks | None = None,
) -> Composite:
    """Put sampled windows of any resolution into the scene. Several variants of the window give a result each.

    `detail` is how much of a draft's own detail goes back on the subject.
    """
    images, networks = colour_batch(generated, "sampled window"), networks or Networks()
    check_aspect(size_of(images[0]), window.size, "sampled window", "window", MOST_RESHAPED - 1)
    variants, left_over = divmod(len(images), len(window.crops))
    if left_over:
        raise InputError(
            f"The window is a batch of {len(window.crops)} (one for each scene and each distant region), but "
            f"{len(images)} sampled images came back. Sample the whole batch, once or several times over."
        )
    notes: list[str] = []

    def changes() -> Iterator[tuple[int, Crop, Layers]]:
        for index, image in enumerate(images):
            if not np.isfinite(image.sum()):
                raise InputError("The sampled window holds NaN or infinity. Run the model and VAE in bf16 or fp32.")
            variant, position = divmod(index, len(window.crops))
            crop, aligned = window.crops[position], align(window, position, image)
            layers, own = recovered(window, crop, aligned, networks)
            notes.extend(own)
            yield variant, crop, layers
            for cutout in crop.kept:
                yield variant, crop, Layers(None, relit(cutout, crop.frame, aligned))

    composite = compose(window, changes(), variants, softness)
    for index in range(len(images) if detail else 0):
        variant, position = divmod(index, len(window.crops))
        own = variant * len(window.scenes) + window.crops[position].scene
        for draft in window.crops[position].drafts:
            restore_draft(composite.image[own].numpy(), composite.matte[own].numpy(), draft, detail)
    return replace(composite, notes=(*dict.fromkeys(notes), *composite.notes))
