"""From a library's recurrences to examples: each object that recurs is a target, and its neighbours its references."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..arrays import capped, resize, size_of
from ..errors import InputError, MissingModelError
from ..generation.reference_attention import MAX_VIEWS
from ..imaging.box import Box
from ..io.progress import Progress, progress_bar, silent
from ..io.reading import read_photo
from ..networks import Networks
from ..recurrence.mining import Recurrences
from ..vision import Reference, make_subject
from .backgrounds import NAMED, Backgrounds, Target, backgrounds_from
from .captions import Captioner, caption_of, load_captioner
from .examples import Dataset, Example, Part, finish_dataset, write_part
from .held_out import held_out_groups
from .resuming import MIN_EXAMPLES, PART, TooFewError, part_once, resumable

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

    def stored(self) -> list[Any]:
        places = ((self.path, self.box), *self.references)
        return [self.name, self.group, *([str(path), box.x, box.y, *box.size] for path, box in places)]

    @staticmethod
    def restored(stored: list[Any]) -> "Recurring":
        name, group, *places = stored
        own, *references = ((Path(path), Box(*box)) for path, *box in places)
        return Recurring(*own, name, group, tuple(references))


class Sources(NamedTuple):
    """By name or path, as the user gave them."""

    backgrounds: str
    base: str | None = None  # of a removal checkpoint
    captioner: str | None = None

    def absolute(self) -> "Sources":
        """As they are found from any working folder."""
        return Sources._make(
            str(Path(one).resolve()) if one and one not in NAMED and Path(one).exists() else one for one in self
        )


class Makers:
    """What makes the parts of an example. The networks are loaded when the first one is made."""

    def __init__(self, sources: Sources, networks: Networks) -> None:
        self.sources, self.cut_out = sources, cutter(networks)
        self.backgrounds = backgrounds_from(sources.backgrounds, sources.base)

    @cached_property
    def captioner(self) -> Captioner | None:
        return load_captioner(self.sources.captioner) if self.sources.captioner else None


PartWriter = Callable[[Path, Container[int], Sources, Sequence[Recurring]], list[Part]]


def recurring_objects(found: Recurrences, least: int) -> list[Recurring]:
    """The objects that have `least` references or more, group by group.

    Photos that any chain of matches joins are one group, so an object is not even in the other side's backgrounds.
    A target's doubtful matches count here: a wrong one only enlarges a group, but a missed one would leak.
    """
    catalogue, pictures = found.catalogue, found.catalogue.pictures.tolist()
    is_object = catalogue.prominence > 0  # a further small one may be a part, or a piece of the background
    is_target = is_object & ((found.neighbours >= 0).sum(1).numpy() >= least)
    sure = np.array([pair[:2] for pair in found.pairs()], int).reshape(-1, 2)
    doubtful = found.alike[is_target[found.alike].any(axis=1)]  # the others would join most photos by their floors
    groups = _groups(max(pictures) + 1, catalogue.pictures[np.concatenate([sure, doubtful])])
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


def _groups(count: int, links: np.ndarray) -> list[int]:
    """For each of `count` things, the lowest number that a chain of the M×2 links leads to."""
    ends = links.T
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
    progress: Progress = silent,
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
    search: Callable[[], Sequence[Recurring]],
    options: dict[str, Any],
    makers: Makers,
    held_out: float,
    seed: int,
    write_parts: PartWriter | None = None,
) -> tuple[Dataset, list[str]]:
    """The dataset of what `search` finds with its `options`, and why any object was passed over.

    An unfinished dataset is finished, with no new search. A cluster has its own `write_parts`.
    """
    sources = makers.sources.absolute()
    order = options | {"library": str(library.resolve()), "backgrounds": sources.backgrounds, "seed": seed}
    order |= {"captioner": sources.captioner, "held-out": held_out, "ray": bool(write_parts)}  # its parts are larger
    made = {
        "source": library.name,
        "backgrounds": makers.backgrounds.label,
        "captions": makers.sources.captioner or "text files",
        "seed": seed,
    }
    with resumable(folder, order, lambda: (one.stored() for one in search())) as plan:
        objects = [Recurring.restored(one) for one in plan]
        groups = held_out_groups([one.group for one in objects], held_out, seed)
        if write_parts:
            parts = write_parts(folder, groups, sources, objects)
        else:
            parts = _parts(folder, groups, makers, objects)
        skipped = [reason for part in parts for reason in part.skipped]
        if (count := len(objects) - len(skipped)) < MIN_EXAMPLES:
            raise TooFewError(f"Only {count} of the {len(objects)} objects gave an example. {skipped[0]}")
        finish_dataset(folder, parts, made)
    return Dataset.open(folder), skipped


def _parts(folder: Path, held_out: Container[int], makers: Makers, objects: Sequence[Recurring]) -> list[Part]:
    with progress_bar("Making examples") as progress:

        def report(first: int, done: int, total: int, remark: str = "") -> None:
            progress(first + done, len(objects))

        return [
            write_objects(folder, held_out, makers, number, objects[first : first + PART], partial(report, first))
            for number, first in enumerate(range(0, len(objects), PART))
        ]


def write_objects(
    folder: Path,
    held_out: Container[int],
    makers: Makers,
    number: int,
    objects: Sequence[Recurring],
    progress: Progress = silent,
) -> Part:
    """One part of a dataset, unless an earlier run wrote it."""

    def write() -> Part:
        skipped: list[str] = []
        examples = mined_examples(objects, makers.backgrounds, makers.cut_out, makers.captioner, skipped, progress)
        return replace(write_part(folder, number, examples, held_out), skipped=skipped)

    return part_once(folder, number, write)
