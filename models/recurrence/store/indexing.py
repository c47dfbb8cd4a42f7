"""Bringing a library up to date with folders of photos."""

import hashlib
import os
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ...io.photo_names import stamp_of
from ...io.progress import Progress, silent
from ...threads import in_threads
from .annotations import Annotations, Boxes, boxes_of
from .drives import marks_of
from .library import File, Library, Picture
from .scanning import is_within, scan, spelled

if TYPE_CHECKING:
    from ...networks import Networks

AT_ONCE = 256  # files that are hashed and then looked at, while the system still has them in memory


@dataclass
class Changes:
    """Counts of photos."""

    added: int = 0  # new or changed
    unchanged: int = 0  # moved ones too
    removed: int = 0
    away: int = 0  # kept, though their drive or folder is out of reach
    skipped: list[str] = field(default_factory=list)  # what is wrong with each

    def count(self, path: str, problem: str, is_new: bool) -> None:
        if problem:
            self.skipped.append(problem.replace("{path}", path))
        self.added += is_new and not problem
        self.unchanged += not is_new and not problem

    def counts(self) -> str:
        return f"{self.added} added, {self.unchanged} unchanged, {self.removed} removed, {len(self.skipped)} skipped."

    def away_sentence(self) -> str:
        return f"{self.away} photos are kept though out of reach, as when their drive is not connected."

    def summary(self) -> str:
        return self.counts() + f" {self.away_sentence()}" * bool(self.away)


def index_photos(
    library: Library,
    roots: Sequence[Path],
    annotations: Annotations | None = None,
    networks: "Networks | None" = None,
    progress: Progress = silent,
    check_link: Callable[[Path], object] = str,
) -> Changes:
    """Each photo is committed by itself, so a run that is stopped keeps its work. Other folders are left alone."""
    library.check()
    found, stored, marks = scan(roots, check_link, progress), library.photos(), library.marks()
    given = annotations.for_files(found.files) if annotations else {}
    changes, waiting = Changes(skipped=list(found.unread.values())), []
    for path, file in found.files.items():
        known = stored.get(path)
        if known and known.stamp == file.stamp and (path not in given or given[path].digest == known.annotation):
            changes.count(path, known.problem, is_new=False)
        else:
            waiting.append(file)
    remounted = [file for path, file in found.files.items() if path in stored and stored[path].drive != file.drive]
    present = {drive: marks_of(drive) for drive in {file.drive for file in found.files.values()}}
    if remounted or not present.items() <= marks.items():
        library.set_drives(remounted, present)

    elsewhere: dict[str, list[str]] = {}  # by digest: the photos that a new file may have been
    for path in sorted(stored.keys() - found.files.keys()):
        elsewhere.setdefault(stored[path].digest, []).append(path)
    moved = set()
    for file, digest, problem, was_analysed in _entered(library, waiting, given, networks, progress):
        is_new = was_analysed or file.path not in stored or stored[file.path].digest != digest
        if is_new and not was_analysed:
            for path in elsewhere.get(digest, ()):
                if path not in moved and not os.path.lexists(path):
                    moved.add(path)
                    is_new = False
                    break
        changes.count(file.path, problem, is_new)

    missing = {path for path in stored.keys() - found.files.keys() - moved if found.covers(path)}
    gone = {path for path in missing if not found.is_away(path, drive := stored[path].drive, marks.get(drive, ""))}
    if waiting or gone:
        library.remove(gone | moved)
    changes.removed, changes.away = sum(not stored[path].problem for path in gone), len(missing - gone)
    bring_up_to_date(library, networks, progress, found.files)
    progress(1, 1)
    return changes


def bring_up_to_date(
    library: Library,
    networks: "Networks | None" = None,
    progress: Progress = silent,
    among: Container[str] | None = None,
) -> None:
    """Look again at the pictures of an earlier format whose files are at hand. The others keep what they have."""
    if not os.access(library.file, os.W_OK):
        return
    outdated = (one for one in library.outdated() if among is None or one.path in among)
    ready = list({one.picture: one for one in outdated if is_unchanged(one.path, one.stamp)}.values())
    jobs = [(Path(one.path), boxes_of(library.objects_in(one.picture)) if one.is_annotated else None) for one in ready]
    for done, (one, picture) in enumerate(zip(ready, _analysed(library, jobs, networks), strict=True)):
        progress(done, len(ready))
        if not picture.problem:
            library.renew(one.picture, picture)


def forget_photos(library: Library, within: Sequence[Path] = (), only_missing: bool = False) -> int:
    """Take the photos in these files and folders, or in all, out of the library, and count them."""
    folders = [spelled(one) for one in within]
    paths = [path for path in library.photos() if not folders or is_within(path, folders)]
    if paths := [path for path in paths if not (only_missing and os.path.exists(path))]:  # noqa: PTH110 (never raises)
        library.remove(paths)
    return len(paths)


def is_unchanged(path: str, stamp: str) -> bool:
    try:
        return stamp_of(Path(path).stat()) == stamp
    except OSError:
        return False


def _entered(
    library: Library, files: Sequence[File], given: dict[str, Boxes], networks: "Networks | None", progress: Progress
) -> Iterator[tuple[File, str, str, bool]]:
    """Each file once it is in the library: its digest, its problem, and whether its picture was new."""
    for first in range(0, len(files), AT_ONCE):
        some = files[first : first + AT_ONCE]
        digests = in_threads(_digest, some)
        keys = {
            file: (digest, given[file.path].digest if file.path in given else None)
            for file, digest in zip(some, digests, strict=True)
            if isinstance(digest, str)
        }
        new: dict[tuple[str, str | None], File] = {}  # of two files with the same bytes, the first is looked at
        for (file, key), is_known in zip(keys.items(), library.knows(keys.values()), strict=True):
            if not is_known:
                new.setdefault(key, file)
        pictures = _analysed(library, [(Path(file.path), given.get(file.path)) for file in new.values()], networks)
        for done, (file, digest) in enumerate(zip(some, digests, strict=True), first):
            progress(done, len(files))
            if isinstance(digest, OSError):  # not recorded, since it may be locked only for now
                yield file, "", f"{file.path} cannot be read: {digest.strerror}.", False
            elif new.get(keys[file]) is file:
                library.add(file, digest, keys[file][1] or "", picture := next(pictures))
                yield file, digest, picture.problem, True
            elif (problem := library.link(file, *keys[file])) is not None:
                yield file, digest, problem, False
            else:  # another process has just forgotten its picture
                yield from _entered(library, [file], given, networks, silent)


def _analysed(
    library: Library, jobs: Sequence[tuple[Path, Boxes | None]], networks: "Networks | None"
) -> Iterator[Picture]:
    """PyTorch is imported only when there is a photo to look at."""
    if jobs:
        from ...networks import Networks
        from .analysing import analysed

        yield from analysed(jobs, library.encoder, networks or Networks())


def _digest(file: File) -> str | OSError:
    digest = hashlib.sha256()
    try:
        with Path(file.path).open("rb") as stream:
            while block := stream.read(2**20):
                digest.update(block)
    except OSError as error:
        return error
    return digest.hexdigest()[:32]
