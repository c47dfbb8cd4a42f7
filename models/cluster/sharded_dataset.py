"""`dataset` on a cluster: each task writes one part of it."""

from collections.abc import Container, Sequence
from functools import cache, partial
from pathlib import Path

from ..datasets.examples import Part
from ..datasets.from_library import Makers, Recurring, Sources, write_objects
from .ray_jobs import distributed, worker_networks

PART = 256  # objects, at the most
LEAST_PARTS = 2


def write_sharded_parts(
    folder: Path, held_out: Container[int], sources: Sources, objects: Sequence[Recurring]
) -> list[Part]:
    size = min(PART, -(-len(objects) // LEAST_PARTS))
    parts = [(number, objects[first : first + size]) for number, first in enumerate(range(0, len(objects), size))]
    work = partial(_write_part, folder.absolute(), held_out, sources)  # a worker has another working folder
    return sorted(distributed(work, parts, on_gpu=True), key=lambda one: one.number)


@cache
def _makers(sources: Sources) -> Makers:
    return Makers(sources, worker_networks())


def _write_part(
    folder: Path, held_out: Container[int], sources: Sources, part: tuple[int, Sequence[Recurring]]
) -> Part:
    return write_objects(folder, held_out, _makers(sources), *part)
