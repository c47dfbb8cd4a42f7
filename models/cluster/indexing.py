"""`index` on a cluster: each task makes one shard."""

import hashlib
import os
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..progress import Progress, silent
from ..recurrence.analysing import analyse
from ..recurrence.annotations import Annotations, Boxes
from ..recurrence.indexing import Changes
from ..recurrence.library import File
from ..recurrence.scanning import scan
from .shards import Shards, read_shard, write_shard
from .tasks import distributed, worker_networks

SHARD = 512  # photos, on average: four minutes of one core, which is all that a dying worker loses
LEAST_SHARDS = 8

Photos = list[tuple[File, Boxes | None]]


def index_shards(
    shards: Shards, roots: Sequence[Path], annotations: Annotations | None = None, progress: Progress = silent
) -> Changes:
    """The library becomes these folders' photos. A shard is named after its files, and is made once."""
    found = scan(roots, str, progress)
    if bare := [root for root in found.roots if not any(path.startswith(root) for path in found.files)]:
        raise InputError(f"{bare[0]} holds no photos, as when its drive is not mounted. The library was not changed.")
    if found.unread:
        raise InputError(f"{next(iter(found.unread.values()))} The library was not changed.")
    given = annotations.for_files(found.files) if annotations else {}
    parts = {
        _name(photos): photos
        for photos in _parts([(found.files[path], given.get(path)) for path in sorted(found.files)])
    }
    before = {
        os.fsdecode(row["path"]): row["stamp"]
        for file in shards.listed()
        if file.exists()
        for row in read_shard(file, "path", "stamp").to_pylist()
    }
    if others := [path for path in before if not found.covers(path)]:
        raise InputError(
            f"The library also holds {others[0]}, which would be lost. With --ray, name all its folders in every run."
        )
    missing = [(shards.shard(name), photos) for name, photos in parts.items() if not shards.shard(name).exists()]
    list(distributed(partial(_make_shard, shards), missing, progress))
    shards.finish(list(parts))

    changes = Changes(removed=len(before.keys() - found.files.keys()))
    for row in (row for file in shards.listed() for row in read_shard(file, "path", "stamp", "problem").to_pylist()):
        path = os.fsdecode(row["path"])
        changes.count(path, row["problem"], is_new=before.get(path) != row["stamp"])
    return changes


def _parts(photos: Photos) -> Iterator[Photos]:
    """A shard ends after a path whose hash says so. A new photo therefore changes one shard, and shifts no other."""
    size, part = min(SHARD, 2 ** max((len(photos) // LEAST_SHARDS).bit_length() - 1, 0)), []
    for photo in photos:
        part.append(photo)
        if zlib.crc32(os.fsencode(photo[0].path)) % size == 0 or photo is photos[-1]:
            yield part
            part = []


def _name(photos: Photos) -> str:
    return hashlib.sha256(
        ascii([(file.path, file.stamp, boxes and boxes.digest) for file, boxes in photos]).encode()
    ).hexdigest()[:24]


def _make_shard(shards: Shards, part: tuple[Path, Photos]) -> None:
    path, photos = part
    if not (path.parent.is_dir() and any(Path(file.path).parent.is_dir() for file, _ in photos)):
        raise InputError(
            f"A machine of the cluster does not see {path.parent} or {photos[0][0].path}. Mount both under "
            "the same paths on all."
        )
    write_shard(
        path, [(file, analyse(Path(file.path), boxes, shards.encoder, worker_networks())) for file, boxes in photos]
    )
