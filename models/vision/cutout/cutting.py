"""From reference photos to a subject."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from ...arrays import Size, capped, resize, size_of, to_float
from ...errors import InputError
from ...imaging.box import Box
from ...imaging.copies import Thumbnail
from ...imaging.outlines import Candidates, best_in_box, box_prompt, propose, tidied
from ...imaging.pasting.light import highlight_of, sampled
from ...imaging.pixels import components, reframe, stretch
from ...imaging.regions import SPECK
from ...io.progress import Progress
from ...networks import Networks
from ...networks.networks import GRID
from ..reference_photos import Reference, check_count
from ..subject import Subject, View
from ..view_choice import inside_bars
from .likelihood import likelihoods, relearn
from .matting import own_colours, soften
from .outline import best_fit, likely_box, prompts_for

MAX_VIEW_SIDE = 3072
SMALL = 0.45  # a subject that spans less of its photo is outlined close up


@dataclass(frozen=True, eq=False)
class _Outline:
    logits: np.ndarray  # 256×256, positive on the subject
    frame: Box  # the part of the photo that they cover

    @property
    def bounds(self) -> Box:
        found = Box.around(self.logits > 0)
        return found.rescaled(size_of(self.logits), self.frame.size).moved(self.frame.x, self.frame.y)

    def over(self, box: Box, size: Size) -> np.ndarray:
        return reframe(self.logits, self.frame, box, size, cubic=True) > 0


def make_subject(
    references: Sequence[Reference], name: str = "", networks: Networks | None = None, progress: Progress | None = None
) -> Subject:
    """Cut the subject out of each photo. A matte or a box on one photo also tells what to look for in the others."""
    check_count(len(references))
    networks = networks or Networks()
    references = [replace(one, matte=None) if one.box else one for one in references]
    steps = iter(range(1, 2 * len(references) + 1))

    def advance() -> None:
        if progress:
            progress(next(steps), 2 * len(references))

    outlines: dict[int, _Outline] = {}
    for index, reference in enumerate(references):
        if reference.box:
            outlines[index] = _in_box(networks, reference.image, reference.box)
        if reference.box or reference.matte is not None:
            advance()
    if any(reference.box is None and reference.matte is None for reference in references):
        outlines |= _search(networks, references, outlines, advance)

    views = []
    for index, reference in enumerate(references):
        views.append(_view(reference, outlines[index] if reference.matte is None else reference.matte))
        advance()
    return Subject(tuple(views), name.strip())


def _search(
    networks: Networks, references: Sequence[Reference], boxed: dict[int, _Outline], advance: Callable[[], None]
) -> dict[int, _Outline]:
    """Outlines for the photos that came with neither a matte nor a box."""
    wide = [_around(one.near, size_of(one.image)) if one.near else _whole(one.image) for one in references]
    features = [networks.features(one.image[frame.slices]) for one, frame in zip(references, wide, strict=True)]
    known = [_given_cover(reference, boxed.get(index)) for index, reference in enumerate(references)]
    sought = [index for index, cover in enumerate(known) if cover is None]
    frames, wide_features, wide_maps = list(wide), list(features), likelihoods(features, known)

    # Both networks see a small subject poorly, so it is looked at close up.
    for index in sought:
        box = likely_box(wide_maps[index]).rescaled((GRID, GRID), frames[index].size)
        if not references[index].near and max(np.divide(box.size, frames[index].size)) <= SMALL:
            frames[index] = _around(box, frames[index].size)
            features[index] = networks.features(references[index].image[frames[index].slices])
    maps = likelihoods(features, known)
    proposals: dict[int, Candidates] = {}

    def choose(index: int) -> _Outline:
        return _Outline(tidied(best_fit(proposals[index], maps[index], features[index])), frames[index])

    def ask(index: int) -> _Outline:
        embedding = networks.embed(references[index].image[frames[index].slices])
        proposals[index] = propose(networks, embedding, prompts_for(maps[index]))
        return choose(index)

    covers = []
    for index, cover in enumerate(known):
        if cover is None:
            outline, photo = ask(index), wide[index]
            if outline.bounds.grown(2) & photo != outline.bounds.grown(2) & frames[index]:  # the close-up cut it off
                frames[index], features[index], maps[index] = photo, wide_features[index], wide_maps[index]
                outline = ask(index)
            cover = _cover(outline.logits > 0)
            advance()
        covers.append(cover)
    maps = relearn(features, covers, known)
    return {index: choose(index) for index in sought}


def _around(box: Box, photo: Size) -> Box:
    return box.grown(max(box.size) * 0.5).clipped(photo)


def _cover(matte: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(stretch(matte.astype(np.float32) / np.float32(matte.max() or 1), (GRID, GRID)))


def _given_cover(reference: Reference, outline: _Outline | None) -> torch.Tensor | None:
    matte = outline.over(_whole(reference.image), (256, 256)) if outline else reference.matte
    return None if matte is None else _cover(matte)


def _in_box(networks: Networks, image: np.ndarray, box: Box) -> _Outline:
    frame = _around(box, size_of(image))
    inside = box.within(frame)
    proposals = propose(networks, networks.embed(image[frame.slices]), [box_prompt(inside, frame.size)])
    return _Outline(tidied(best_in_box(proposals, inside, frame.size)), frame)


def _view(reference: Reference, source: _Outline | np.ndarray) -> View:
    """`source` is an outline that was found, or a matte that was given."""
    photo, was_found = size_of(reference.image), isinstance(source, _Outline)
    found = source.bounds if isinstance(source, _Outline) else _bounds(source)
    if not found.area:
        raise InputError(f"No subject was found in {reference.label}. Mark it with a box, or give the photo a mask.")

    box = found.grown(max(found.size) / 30 + 4).clipped(photo)
    size = capped(box.size, MAX_VIEW_SIDE)
    image = to_float(resize(np.ascontiguousarray(reference.image[box.slices]), size))
    if isinstance(source, _Outline):
        cell = max(source.frame.size) / 256 * size[0] / box.width
        matte = soften(image, source.over(box, size), doubt=cell)
    else:
        matte = to_float(stretch(np.ascontiguousarray(source[box.slices]), size))
    image = own_colours(image, matte, slack=0.3 if was_found else 0)

    tight = _bounds(matte)
    place = tight.rescaled(size, box.size).moved(box.x, box.y).clipped(photo)
    image, matte = image[tight.slices].copy(), matte[tight.slices].copy()
    sides = matte[:, :2].max(1), matte[:2].max(0), matte[:, -2:].max(1), matte[-2:].max(0)
    frame = inside_bars(reference.image)
    gaps = place.x - frame.x, place.y - frame.y, frame.right - place.right, frame.bottom - place.bottom
    cut_off = sum(float(side.sum()) for side, gap in zip(sides, gaps, strict=True) if gap <= 2)
    # A cut-out that came with its matte may have no photo around it to read the exposure from.
    highlight = highlight_of(to_float(sampled(reference.image))) if was_found else 1
    return View(image, matte, place, cut_off / (2 * sum(tight.size)), highlight, Thumbnail.of(reference.image))


def _bounds(matte: np.ndarray) -> Box:
    """A matte's bounds, without the faint specks that background removers and erasers leave."""
    visible = matte > matte.max() / 50
    labels, stats = components(visible)
    mass = np.bincount(labels[visible], matte[visible], len(stats))
    return Box.union(Box(*part[:4]) for part in stats[1:][mass[1:] >= SPECK * mass.max()].tolist() or [[0] * 4])


def _whole(image: np.ndarray) -> Box:
    return Box(0, 0, *size_of(image))
