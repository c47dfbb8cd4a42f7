"""`dataset` on a cluster: each task writes one part of it."""

from collections.abc import Container, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..training.backgrounds import NAMED, backgrounds_from
from ..training.captions import load_captioner
from ..training.examples import Dataset, Part, finish_dataset, write_part
from ..training.files import new_folder
from ..training.mined import Recurring, check_made, cutter, mined_examples
from .tasks import distributed, worker_networks

PART = 256  # objects, at the most
LEAST_PARTS = 2

Sources = tuple[str, str | None, str | None]  # of backgrounds, their base, and the captioner


def write_sharded_dataset(
    folder: Path,
    objects: Sequence[Recurring],
    held_out: Container[int],
    made: dict[str, Any],
    sources: Sources,
    skipped: list[str],
) -> Dataset:
    size = min(PART, -(-len(objects) // LEAST_PARTS))
    parts = [(number, objects[first : first + size]) for number, first in enumerate(range(0, len(objects), size))]
    # A worker has another working folder.
    backgrounds, base, captioner = (
        str(Path(one).resolve()) if one and one not in NAMED and Path(one).exists() else one for one in sources
    )
    with new_folder(folder) as unfinished:
        work = partial(_write_part, unfinished, held_out, (str(backgrounds), base, captioner))
        written = sorted(distributed(work, parts, on_gpu=True), key=lambda one: one[0].number)
        skipped += [reason for _, reasons in written for reason in reasons]
        check_made(len(objects), skipped)
        finish_dataset(unfinished, [part for part, _ in written], made)
    return Dataset.open(folder)


@cache
def _makers(backgrounds: str, base: str | None, captioner: str | None) -> Any:
    return (
        backgrounds_from(backgrounds, base),
        cutter(worker_networks()),
        load_captioner(captioner) if captioner else None,
    )


def _write_part(
    folder: Path, held_out: Container[int], sources: Sources, part: tuple[int, Sequence[Recurring]]
) -> tuple[Part, list[str]]:
    skipped: list[str] = []
    backgrounds, cut_out, captioner = _makers(*sources)
    return write_part(
        folder, part[0], mined_examples(part[1], backgrounds, cut_out, captioner, skipped), held_out
    ), skipped
