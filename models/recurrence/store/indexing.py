"""Bringing a library up to date with folders of photos."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ...io.progress import Progress, silent
from .annotations import Annotations, Boxes
from .library import File, Library
from .scanning import scan

if TYPE_CHECKING:
    from ...networks import Networks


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

    def summary(self) -> str:
        counts = f"{self.added} added, {self.unchanged} unchanged, {self.removed} removed, {len(self.skipped)} skipped."
        away = f" {self.away} are kept though out of reach: their folder is empty or unreadable, as when not mounted."
        return counts + away * bool(self.away)


def index_photos(
    library: Library,
    roots: Sequence[Path],
    annotations: Annotations | None = None,
    networks: "Networks | None" = None,
    progress: Progress = silent,
    check_link: Callable[[Path], object] = str,
) -> Changes:
    """Each photo is committed by itself, so a run that is stopped loses one at most. Other folders are left alone."""
    found, stored = scan(roots, check_link, progress), library.photos()
    given = annotations.for_files(found.files) if annotations else {}
    changes, waiting = Changes(skipped=list(found.unread.values())), []
    for path, file in found.files.items():
        known = stored.get(path)
        if known and known.stamp == file.stamp and (path not in given or given[path].digest == known.annotation):
            changes.count(path, known.problem, is_new=False)
        else:
            waiting.append(file)
    if remounted := [file for path, file in found.files.items() if path in stored and stored[path].drive != file.drive]:
        library.set_drives(remounted)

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
    gone = {path for path in missing if not found.is_away(path, stored[path])}
    if waiting or gone:
        library.remove(gone | moved)
    changes.removed, changes.away = sum(not stored[path].problem for path in gone), len(missing - gone)
    progress(1, 1)
    return changes


def _entered(
    library: Library, files: Sequence[File], given: dict[str, Boxes], networks: "Networks | None", progress: Progress
) -> Iterator[tuple[File, str, str, bool]]:
    """Each file once it is in the library: its digest, its problem, and whether its picture was new."""
    for done, file in enumerate(files):
        progress(done, len(files))
        boxes = given.get(file.path)
        try:
            digest = _digest(Path(file.path))
        except OSError as error:  # not recorded, since it may be locked only for now
            yield file, "", f"{file.path} cannot be read: {error.strerror}.", False
            continue
        if (problem := library.link(file, digest, boxes.digest if boxes else None)) is not None:
            yield file, digest, problem, False
            continue
        from ...networks import Networks
        from .analysing import analyse

        networks = networks or Networks()
        picture = analyse(Path(file.path), boxes, library.encoder, networks)
        library.add(file, digest, boxes.digest if boxes else "", picture)
        yield file, digest, picture.problem, True


def _digest(file: Path) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.hexdigest()[:32]
