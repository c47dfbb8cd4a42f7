"""Which thing is the subject in each photo, as a rough outline."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from ...arrays import size_of
from ...imaging.box import Box
from ...imaging.outlines import LIMIT, Candidates, best_in_box, box_fits, box_prompt, propose, tidied
from ...imaging.pixels import grow, stretch
from ...networks import Networks
from ...networks.networks import SAM_SIDE
from ..reference_photos import Reference
from .best_outline import best_fit, likely_box, prompts_for
from .correcting import clicked_parts, corrected
from .likelihood import CELLS, likelihoods, relearn
from .main_thing import focused, is_doubtful, probes
from .outline import SKETCH_SIDE, Outline, around, kept_outlines

SMALL = 0.45  # a subject that spans less of its photo is outlined close up
FRINGE = 0.25  # the likelihood that an aerial or a strap still has
SHARED = 0.6  # the likelihood from which a part that the rough outline lacks, like a bear's hat, is looked for again
FILLS = 0.7  # how well an outline must fit its box, times SAM's trust in it, for one look to be enough
SAME_PICK = 0.5  # the IoU of an outline's bounds before and after clicks


def rough_outlines(
    networks: Networks, references: Sequence[Reference], advance: Callable[[], None]
) -> dict[int, Outline]:
    """By its index, the outline for each photo that has no matte."""
    outlines = {}
    for index, one in enumerate(references):
        if one.box:
            (outlines[index],) = kept_outlines(
                networks, "box", [one.image, one.box], partial(_in_box, networks, one.image, one.box)
            )
        if one.box or one.has_matte:
            advance()
    found = outlines | _searched(networks, references, outlines, advance)
    clicked = {
        index: _clicked(networks, references[index], one) for index, one in found.items() if references[index].clicks
    }
    # Clicks that only touch up an outline tell nothing new of the other photos.
    if any(one.bounds.iou(found[index].bounds) < SAME_PICK for index, one in clicked.items()):
        found |= _searched(networks, references, outlines | clicked, advance)
    return found | clicked


def _clicked(networks: Networks, reference: Reference, outline: Outline) -> Outline:
    image, clicks, photo = reference.image, reference.clicks, reference.size

    def find() -> list[Outline]:
        are_near = all((one.pixel & around(outline.bounds, photo, 0.25)).area for one in clicks)
        frame = around(outline.bounds, photo, 1) if are_near else Box(0, 0, *photo)
        embedding = networks.embed(image[frame.slices], SKETCH_SIDE)
        logits = corrected(networks, embedding, outline.over(frame, size_of(outline.logits)), frame, clicks)
        return [Outline(clicked_parts(logits, frame, clicks), frame)]

    return kept_outlines(networks, "clicks", [image, outline.logits, outline.frame, clicks], find)[0]


def _searched(
    networks: Networks, references: Sequence[Reference], settled: dict[int, Outline], advance: Callable[[], None]
) -> dict[int, Outline]:
    sought = [index for index, one in enumerate(references) if index not in settled and not one.has_matte]
    if not sought:
        return {}
    mattes = (
        settled[index].over(Box(0, 0, *one.size), (256, 256)) > 0 if index in settled else one.matte
        for index, one in enumerate(references)
    )
    known = [None if matte is None else _cover(matte) for matte in mattes]
    inputs = [
        part
        for one, cover in zip(references, known, strict=True)
        for part in (one.content, one.near, None if cover is None else cover.numpy())
    ]
    found = kept_outlines(networks, "search", inputs, lambda: _search(networks, references, known, advance).values())
    return dict(zip(sought, found, strict=True))


def _in_box(networks: Networks, image: np.ndarray, box: Box) -> list[Outline]:
    """A quick look, and where that leaves doubt, a second one at SAM's full size and with more around the box."""
    for margin, side in ((0.25, SKETCH_SIDE), (0.5, SAM_SIDE)):
        frame = around(box, size_of(image), margin)
        inside = box.within(frame)
        proposals = propose(networks, networks.embed(image[frame.slices], side), [box_prompt(inside, frame.size)])
        if box_fits(proposals, inside, frame.size).max() >= FILLS:
            break
    return [Outline(tidied(best_in_box(proposals, inside, frame.size)), frame, box)]


def _cover(matte: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(stretch(matte.astype(np.float32) / np.float32(matte.max() or 1), (CELLS, CELLS)))


def _search(
    networks: Networks,
    references: Sequence[Reference],
    known: Sequence[torch.Tensor | None],
    advance: Callable[[], None],
) -> dict[int, Outline]:
    """Outlines of what the photos share, for those of which the subject's `_cover` is not `known`."""
    wide = [around(one.near, one.size) if one.near else Box(0, 0, *one.size) for one in references]
    features = [networks.features(one.image[frame.slices], CELLS) for one, frame in zip(references, wide, strict=True)]
    sought = [index for index, cover in enumerate(known) if cover is None]
    frames, wide_features, wide_maps = list(wide), list(features), likelihoods(features, known)

    # Both networks see a small subject poorly, so it is looked at close up.
    for index in sought:
        # With no other photo to go by, the likeliest area may be a prop.
        likely = likely_box(wide_maps[index]) if len(references) > 1 else Box.around(wide_maps[index].numpy() > 0.5)
        box = likely.rescaled((CELLS, CELLS), frames[index].size)
        if not references[index].near and max(np.divide(box.size, frames[index].size)) <= SMALL:
            frames[index] = around(box, frames[index].size)
            features[index] = networks.features(references[index].image[frames[index].slices], CELLS)
    maps = list(wide_maps) if frames == wide else likelihoods(features, known)
    proposals: dict[int, Candidates] = {}
    probed: dict[int, Candidates] = {}

    def focus(index: int, likely: torch.Tensor) -> tuple[torch.Tensor, np.ndarray]:
        """Other photos tell a prop from a part of the subject better than SAM can."""
        if len(references) > 1:
            return likely, np.zeros(probed[index].logits.shape[1:], bool)
        return focused(likely, probed[index], features[index])

    def choose(index: int, likely: torch.Tensor, is_shared: bool = False) -> Outline:
        likelihood, others = focus(index, likely)
        logits = best_fit(proposals[index], likelihood, features[index], is_shared)
        field = tidied(logits.masked_fill(torch.from_numpy(others), -LIMIT))
        frame = frames[index]
        areas = likely_box(maps[index] * (1 - _cover(grow(others, 2))), FRINGE), likely_box(likelihood, SHARED)
        fringe = Box.union(areas).rescaled((CELLS, CELLS), frame.size).moved(frame.x, frame.y)
        shared = likely.numpy() - SHARED if is_shared else None
        outline = Outline(field, frame, doubtful=is_doubtful(field, maps[index]), shared=shared)
        return replace(
            outline,
            fringe=Box.union([outline.bounds, fringe & around(outline.bounds, references[index].size)]),
        )

    def ask(index: int) -> Outline:
        embedding = networks.embed(references[index].image[frames[index].slices], SKETCH_SIDE)
        first = probed[index] = propose(networks, embedding, probes(maps[index]))
        aimed = propose(networks, embedding, prompts_for(focus(index, maps[index])[0]))
        proposals[index] = Candidates(
            torch.cat([aimed.logits, first.logits]), torch.cat([aimed.quality, first.quality])
        )
        return choose(index, maps[index])

    outlines = {}
    for index in sought:
        outline, photo = ask(index), wide[index]
        if outline.bounds.grown(2) & photo != outline.bounds.grown(2) & frames[index]:  # the close-up cut it off
            frames[index], features[index], maps[index] = photo, wide_features[index], wide_maps[index]
            outline = ask(index)
        outlines[index] = outline
        advance()
    if len(references) == 1:
        return outlines
    covers = [_cover(outlines[index].logits > 0) if cover is None else cover for index, cover in enumerate(known)]
    relearned = relearn(features, covers, known)
    return {index: choose(index, relearned[index], is_shared=True) for index in sought}
