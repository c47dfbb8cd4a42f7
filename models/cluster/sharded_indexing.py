"""`index` on a cluster: each task makes one shard."""

import hashlib
import os
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..io.progress import Progress, silent
from ..recurrence.store.analysing import analysed
from ..recurrence.store.annotations import Annotations, Boxes, boxes_of
from ..recurrence.store.indexing import Changes, is_unchanged
from ..recurrence.store.library import File
from ..recurrence.store.scanning import scan
from .ray_jobs import distributed, worker_networks
from .shards import ABOUT, Shards, picture_in, read_picture, read_shard, write_shard

SHARD = 512  # photos, on average: four minutes of one core, which is all that a dying worker loses
LEAST_SHARDS = 8

Photos = list[tuple[File, Boxes | None, tuple[Path, int] | None]]  # with the shard and row that have it already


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
    stamped = [
        File(path, f"{file.stamp} {given[path].digest if path in given else ''}", "")
        for path, file in sorted(found.files.items())
    ]
    before = {
        os.fsdecode(row["path"]): (row["stamp"], file, number)
        for file in shards.listed()
        if file.exists()
        for number, row in enumerate(read_shard(file, "path", "stamp").to_pylist())
    }
    if others := [path for path in before if not found.covers(path)]:
        raise InputError(
            f"The library also holds {others[0]}, which would be lost. With --ray, name all its folders in every run."
        )
    known = {file.path: before[file.path][1:] for file in stamped if before.get(file.path, [None])[0] == file.stamp}
    parts = {_name(files): files for files in _parts(stamped)}
    missing = [
        (shards.shard(name), [(file, given.get(file.path), known.get(file.path)) for file in files])
        for name, files in parts.items()
        if not shards.shard(name).exists()
    ]
    list(distributed(partial(_make_shard, shards), missing, progress, on_gpu=True))
    shards.finish(list(parts))
    renew_shards(shards, progress)

    changes = Changes(removed=len(before.keys() - found.files.keys()))
    for row in (row for file in shards.listed() for row in read_shard(file, "path", "stamp", "problem").to_pylist()):
        path = os.fsdecode(row["path"])
        changes.count(path, row["problem"], is_new=path not in known)
    return changes


def renew_shards(shards: Shards, progress: Progress = silent) -> None:
    """Look again at the photos of an earlier format that are at hand. The others keep what they have."""
    if os.access(shards.file, os.W_OK):
        outdated = [file for file in shards.listed() if not all(read_shard(file, "is_current")[0].to_pylist())]
        list(distributed(partial(_renew_shard, shards), outdated, progress, on_gpu=True))


def _renew_shard(shards: Shards, path: Path) -> None:
    photos = {File(os.fsdecode(row["path"]), row["stamp"], ""): picture_in(row) for row in read_shard(path).to_pylist()}
    jobs = {}
    for file, picture in photos.items():
        stamp, _, annotation = file.stamp.rpartition(" ")
        if not picture.is_current and is_unchanged(file.path, stamp):
            jobs[file] = Path(file.path), boxes_of(picture) if annotation else None
    renewed = zip(jobs, analysed(jobs.values(), shards.encoder, worker_networks()), strict=True)
    if new := {file: picture for file, picture in renewed if not picture.problem}:
        write_shard(path, list((photos | new).items()))


def _parts(files: list[File]) -> Iterator[list[File]]:
    """A shard ends after a path whose hash says so. A new photo therefore changes one shard, and shifts no other."""
    size, part = min(SHARD, 2 ** max((len(files) // LEAST_SHARDS).bit_length() - 1, 0)), []
    for file in files:
        part.append(file)
        if zlib.crc32(os.fsencode(file.path)) % size == 0 or file is files[-1]:
            yield part
            part = []


def _name(files: list[File]) -> str:
    return hashlib.sha256(ascii(files).encode()).hexdigest()[:24]


def _make_shard(shards: Shards, part: tuple[Path, Photos]) -> None:
    path, photos = part
    try:  # a file that is locked or out of reach for now must not be recorded as damaged
        for file in (shards.file / ABOUT, *(Path(one.path) for one, _, known in photos if not known)):
            file.open("rb").close()
    except OSError as error:
        raise InputError(
            f"A machine of the cluster cannot read {error.filename}: {error.strerror}. All must see the photos and the "
            "library under the same paths. What was indexed so far is kept."
        ) from None
    jobs = [(Path(file.path), boxes) for file, boxes, known in photos if not known]
    new = analysed(jobs, shards.encoder, worker_networks())
    write_shard(path, [(file, read_picture(*known) if known else next(new)) for file, _, known in photos])
