"""Stitch: a sampled window goes back into the scene, and only what the model really changed stays."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from ...arrays import size_of
from ...errors import InputError
from ..box import Box
from ..composite import SOFTNESS, Composite, Layers, compose
from ..layer import Layer
from ..mark import left_over
from ..pixels import locate, reframe, spread, stretch
from ..tensors import check_aspect, colour_batch
from ..window import Crop, Window
from .alignment import Alignment, align
from .change import everything, find_change
from .relit_cutout import relit

OVERRUN = 0.02  # a subject that covers this share of the reach's edge has run over it

OVERRUN_NOTE = "The subject runs over the edge of the reach and is faded out there. Raise the reach or enlarge the box."
UNCHANGED_NOTE = "The sampled window shows nothing new, so the scene is unchanged. Try another seed or prompt."
REDRAWN_NOTE = "The model redrew the background, so the whole reach was feathered in."


def stitch(window: Window, generated: torch.Tensor, *, softness: float = SOFTNESS) -> Composite:
    """Put sampled windows of any resolution into the scene. Several variants of the window give a result each."""
    images = colour_batch(generated, "sampled window")
    check_aspect(size_of(images[0]), window.size, "sampled window", "window")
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
            layers, note = _recover(crop, aligned)
            if note and note not in notes:
                notes.append(note)
            yield variant, crop, layers
            for cutout in crop.kept:
                yield variant, crop, Layers(None, relit(cutout, crop.frame, aligned))

    composite = compose(window, changes(), variants, softness)
    return replace(composite, notes=(*notes, *composite.notes))


def _recover(crop: Crop, aligned: Alignment) -> tuple[Layers, str | None]:
    """One crop's change as layers on the scene, and a note if the artist should know something."""
    work = Box.around(aligned.depth > 0).grown(8).clipped(aligned.size)
    compared = work & aligned.seen if (work & aligned.seen).area else work
    depth = aligned.depth[compared.slices]
    original, sampled = aligned.pair(compared)
    if crop.mark is not None:
        line = left_over(stretch(crop.mark.astype(np.float32), aligned.size)[compared.slices], original, sampled)
        sampled[line] = original[line]
    whole_reach = crop.depth(crop.frame, aligned.size)[compared.slices]
    change = everything(whole_reach) if aligned.cast.redrawn else find_change(original, sampled, depth)

    # Where the drift pushed the window's edge out of view, the nearest change continues.
    gain, matte, fringe = (
        reframe(field, compared, work, work.size) for field in (change.gain, change.matte, change.fringe)
    )
    rect = locate(work, aligned.size, crop.frame)
    lit = Box.around((gain[..., 0] != 1) | (gain[..., 1] != 1)).grown(1).clipped(work.size)
    light = Layer(gain[lit.slices], locate(lit, work.size, rect))
    covered = Box.around((matte > 0) | (fringe[..., 1] != 0))
    if not covered.area:
        return Layers(light, None), None if (gain != 1).any() else UNCHANGED_NOTE

    size = size_of(aligned.full)
    box = (covered.grown(2).moved(work.x, work.y) & work).rescaled(aligned.size, size)
    place = locate(box, size, crop.frame)
    matte, fringe = (reframe(field, rect, place, box.size) for field in (matte, fringe))
    subject = Layer(np.dstack([aligned.colours(box) * spread(matte) + fringe, matte]), place)

    edge = (depth > 0) & (depth < 0.15)
    overrun = edge.any() and change.matte[edge].mean() > OVERRUN
    return Layers(light, subject), REDRAWN_NOTE if aligned.cast.redrawn else OVERRUN_NOTE if overrun else None
