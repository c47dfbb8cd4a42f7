"""From a library's recurrences to examples: each object that recurs is a target, and its neighbours its references."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, MissingModelError
from ..generation.references import MAX_VIEWS
from ..imaging.box import Box
from ..imaging.pixels import capped, resize, size_of
from ..imaging.reading import read_photo
from ..recurrence.mining import Recurrences, root_of
from ..vision import Networks, Reference, make_subject
from .backgrounds import Backgrounds, Target
from .captions import Captioner, caption_of, load_captioner
from .examples import Dataset, Example, write_dataset
from .progress import progress

MIN_EXAMPLES = 4  # one object in four photos, which fills the grid once over
MAX_VIEW_SIDE = 1024
CUTOUTS_KEPT = 32  # an object is a reference for each of its neighbours, which come soon after one another
SAME_OBJECT = 0.5  # boxes in one photo whose intersection over union is above this

Cutter = Callable[[Path, Box], tuple[Box, np.ndarray]]  # the bounds of the object in a box, and its RGBA cut-out


@dataclass(frozen=True)
class Recurring:
    path: Path
    box: Box
    name: str
    group: int
    references: tuple[tuple[Path, Box], ...]  # the nearest first


def recurring_objects(found: Recurrences, least: int) -> list[Recurring]:
    """The objects that have `least` references or more, group by group.

    Photos that any chain of recurrences joins are one group, so an object is not even in the other side's backgrounds.
    """
    catalogue, pictures = found.catalogue, found.catalogue.pictures.tolist()
    groups = _groups(max(pictures) + 1, ((pictures[a], pictures[b]) for a, b, _ in found.pairs()))
    originals = np.flatnonzero(found.originals == catalogue.pictures).tolist()
    likeness, taken = found.similarities[:, 0].tolist(), defaultdict[int, list[Recurring]](list)
    for index in sorted(originals, key=lambda index: -likeness[index]):  # of two boxes on one object, the better stays
        nearest = [other for other in found.neighbours[index].tolist() if other >= 0][:MAX_VIEWS]
        box, beside = catalogue.box(index), taken[pictures[index]]
        if len(nearest) >= least and not any(box.iou(other.box) > SAME_OBJECT for other in beside):
            references = tuple((catalogue.path(other), catalogue.box(other)) for other in nearest if least)
            group = groups[pictures[index]]
            beside.append(Recurring(catalogue.path(index), box, catalogue.labels[index], group, references))
    objects = [one for photo in taken.values() for one in photo]
    if len(objects) < MIN_EXAMPLES:
        raise InputError(
            f"Too few recurrences: {len(objects)} of the library's {len(originals)} objects are in {least} or more "
            f"other photos, and a dataset needs {MIN_EXAMPLES} at the very least. Index more photos that show the same "
            "things in different places; copies of a photo do not count."
        )
    return sorted(objects, key=lambda one: (one.group, one.path, one.box.edges))


def _groups(count: int, links: Iterable[tuple[int, int]]) -> list[int]:
    """For each of `count` things, the lowest number that a chain of links leads to."""
    parents = list(range(count))
    for link in links:
        low, high = sorted(root_of(parents, end) for end in link)
        parents[high] = low
    return [root_of(parents, number) for number in range(count)]


def cutter(networks: Networks) -> Cutter:
    @lru_cache(CUTOUTS_KEPT)
    def cut_out(path: Path, box: Box) -> tuple[Box, np.ndarray]:
        pixels = read_photo(path).srgb()[..., :3]
        reference = Reference(str(path), pixels, box=box.on_picture(size_of(pixels)))
        (view,) = make_subject([reference], networks=networks).views
        return view.box, resize(np.dstack([view.image, view.matte]), capped(size_of(view.matte), MAX_VIEW_SIDE))

    return cut_out


def mined_examples(
    objects: Sequence[Recurring],
    backgrounds: Backgrounds,
    cut_out: Cutter,
    captioner: Captioner | None,
    skipped: list[str],
) -> Iterator[Example]:
    """An object whose photo, background or references cannot be had is passed over, and the reason put in `skipped`."""

    def example(one: Recurring) -> Example:
        found = Target.read(one.path, one.box)
        given = backgrounds.make(found) if backgrounds.given else None
        target = found.at(cut_out(one.path, one.box)[0])  # a detector's box may be loose, and an outline's is not
        background = backgrounds.make(target) if given is None else given
        references = tuple(cut_out(*other)[1] for other in one.references)
        source, caption = str(one.path).encode(errors="replace").decode(), caption_of(one.path, target.image, captioner)
        return Example(one.group, source, target.image, target.box, references, background, caption, one.name)

    with progress("Making examples", len(objects)) as advance:
        for one in objects:
            try:
                yield example(one)
            except MissingModelError:
                raise
            except InputError as error:
                skipped.append(str(error))
            advance()


def write_mined_dataset(
    folder: Path,
    objects: Sequence[Recurring],
    held_out: Container[int],
    made: dict[str, Any],
    backgrounds: Backgrounds,
    captioner: str | None,
    skipped: list[str],
) -> Dataset:
    def examples() -> Iterator[Example]:
        yield from mined_examples(
            objects, backgrounds, cutter(Networks()), load_captioner(captioner) if captioner else None, skipped
        )
        check_made(len(objects), skipped)

    return write_dataset(folder, examples(), held_out, made)


def check_made(objects: int, skipped: Sequence[str]) -> None:
    if (made := objects - len(skipped)) < MIN_EXAMPLES:
        raise InputError(f"Only {made} of the {objects} objects gave an example. {skipped[0]}")
