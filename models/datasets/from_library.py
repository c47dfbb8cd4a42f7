"""From a library's recurrences to examples: each object that recurs is a target, and its neighbours its references."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..arrays import capped, resize, size_of
from ..errors import InputError, MissingModelError
from ..generation.reference_attention import MAX_VIEWS
from ..imaging.box import Box
from ..io.atomic import new_folder
from ..io.progress import progress_bar
from ..io.reading import read_photo
from ..networks import Networks
from ..recurrence.mining import Recurrences
from ..vision import Reference, make_subject
from .backgrounds import Backgrounds, Target, backgrounds_from
from .captions import Captioner, caption_of, load_captioner
from .examples import Dataset, Example, Part, finish_dataset, write_part
from .held_out import held_out_groups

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


class Sources(NamedTuple):
    """By name or path, as the user gave them."""

    backgrounds: str
    base: str | None = None  # of a removal checkpoint
    captioner: str | None = None


class Makers:
    """What makes the parts of an example. The networks are loaded when the first one is made."""

    def __init__(self, sources: Sources, networks: Networks) -> None:
        self.sources, self.cut_out = sources, cutter(networks)
        self.backgrounds = backgrounds_from(sources.backgrounds, sources.base)

    @cached_property
    def captioner(self) -> Captioner | None:
        return load_captioner(self.sources.captioner) if self.sources.captioner else None


Written = tuple[Part, list[str]]  # a part of a dataset, and why any of its objects was passed over
PartWriter = Callable[[Path, Container[int], Sources, Sequence[Recurring]], list[Written]]


def recurring_objects(found: Recurrences, least: int) -> list[Recurring]:
    """The objects that have `least` references or more, group by group.

    Photos that any chain of recurrences joins are one group, so an object is not even in the other side's backgrounds.
    """
    catalogue, pictures = found.catalogue, found.catalogue.pictures.tolist()
    groups = _groups(max(pictures) + 1, ((pictures[a], pictures[b]) for a, b, _ in found.pairs()))
    is_object = catalogue.prominence > 0  # a further small one may be a part, or a piece of the background
    originals = np.flatnonzero((found.originals == catalogue.pictures) & is_object).tolist()
    likeness, taken = found.similarities[:, 0].tolist(), defaultdict[int, list[Recurring]](list)
    for index in sorted(originals, key=lambda index: -likeness[index]):  # of two boxes on one object, the better stays
        nearest = [other for other in found.neighbours[index].tolist() if other >= 0][:MAX_VIEWS]
        if len(nearest) < least:
            continue
        references = tuple((catalogue.path(other), catalogue.box(other)) for other in nearest if least)
        group, beside = groups[pictures[index]], taken[pictures[index]]
        one = Recurring(catalogue.path(index), catalogue.box(index), catalogue.labels[index], group, references)
        if not any(_same_object(one, other) for other in beside):
            beside.append(one)
    objects = [one for photo in taken.values() for one in photo]
    if len(objects) < MIN_EXAMPLES:
        raise InputError(
            f"Too few recurrences: {len(objects)} of the library's {len(originals)} objects are in {least} or more "
            f"other photos, and a dataset needs {MIN_EXAMPLES} at the very least. Index more photos that show the same "
            "things in different places; copies of a photo do not count."
        )
    return sorted(objects, key=lambda one: (one.group, one.path, one.box.edges))


def _same_object(one: Recurring, other: Recurring) -> bool:
    """For two boxes in one photo. A wide box, such as a table's, may recur only as the object that stands in it."""
    inside = (one.box & other.box).area > SAME_OBJECT * min(one.box.area, other.box.area)
    return one.box.iou(other.box) > SAME_OBJECT or (inside and not set(one.references).isdisjoint(other.references))


def _groups(count: int, links: Iterable[tuple[int, int]]) -> list[int]:
    """For each of `count` things, the lowest number that a chain of links leads to."""
    ends = np.array(list(links), int).reshape(-1, 2).T
    _, labels = connected_components(coo_array((np.ones(ends.shape[1]), tuple(ends)), (count, count)), directed=False)
    return np.unique(labels, return_index=True)[1][labels].tolist()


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

    with progress_bar("Making examples") as progress:
        for done, one in enumerate(objects, 1):
            try:
                yield example(one)
            except MissingModelError:
                raise
            except InputError as error:
                skipped.append(str(error))
            progress(done, len(objects))


def library_dataset(
    folder: Path,
    library: Path,
    objects: Sequence[Recurring],
    makers: Makers,
    held_out: float,
    seed: int,
    write_parts: PartWriter | None = None,
) -> tuple[Dataset, list[str]]:
    """The dataset of these objects, and why any was passed over. A cluster has its own `write_parts`."""
    groups = held_out_groups([one.group for one in objects], held_out, seed)
    made = {
        "source": library.name,
        "backgrounds": makers.backgrounds.label,
        "captions": makers.sources.captioner or "text files",
        "seed": seed,
    }
    with new_folder(folder) as unfinished:
        if write_parts:
            written = write_parts(unfinished, groups, makers.sources, objects)
        else:
            written = [write_objects(unfinished, groups, makers, 0, objects)]
        skipped = [reason for _, reasons in written for reason in reasons]
        if (count := len(objects) - len(skipped)) < MIN_EXAMPLES:
            raise InputError(f"Only {count} of the {len(objects)} objects gave an example. {skipped[0]}")
        finish_dataset(unfinished, [part for part, _ in written], made)
    return Dataset.open(folder), skipped


def write_objects(
    folder: Path,
    held_out: Container[int],
    makers: Makers,
    number: int,
    objects: Sequence[Recurring],
) -> Written:
    """One part of a dataset."""
    skipped: list[str] = []
    examples = mined_examples(objects, makers.backgrounds, makers.cut_out, makers.captioner, skipped)
    return write_part(folder, number, examples, held_out), skipped
