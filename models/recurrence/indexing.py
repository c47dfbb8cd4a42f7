"""Bringing a library up to date with folders of photos."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..progress import Progress, silent
from .annotations import Annotations
from .library import File, Library
from .scanning import scan

if TYPE_CHECKING:
    from ..vision import Networks


@dataclass
class Changes:
    """Counts of photos."""

    added: int = 0  # new or changed
    unchanged: int = 0  # moved ones too
    removed: int = 0
    away: int = 0  # kept, though their drive or folder is out of reach
    skipped: list[str] = field(default_factory=list)  # what is wrong with each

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
    found, stored, changes = scan(roots, check_link, progress), library.photos(), Changes()
    changes.skipped += found.unread.values()
    given = annotations.for_files(found.files) if annotations else {}
    missing = {path: one for path, one in stored.items() if path not in found.files and found.covers(path)}
    gone = {path for path, one in missing.items() if not found.is_away(path, one)}

    def count(problem: str, path: str, is_new: bool) -> None:
        if problem:
            changes.skipped.append(problem.replace("{path}", path))
        changes.added += is_new and not problem
        changes.unchanged += not is_new and not problem

    waiting: list[File] = []
    for path, file in found.files.items():
        known = stored.get(path)
        if known and known.stamp == file.stamp and (path not in given or given[path].digest == known.annotation):
            count(known.problem, path, is_new=False)
        else:
            waiting.append(file)

    moved: set[str] = set()
    if waiting:
        from ..vision import Networks
        from .analysing import analyse

        networks = networks or Networks()
        elsewhere: dict[str, list[str]] = {}
        for path, one in stored.items():
            if path not in found.files:
                elsewhere.setdefault(one.digest, []).append(path)
    for done, file in enumerate(waiting):
        progress(done, len(waiting))
        boxes, path = given.get(file.path), Path(file.path)
        try:
            digest = _digest(path)
        except OSError as error:
            changes.skipped.append(f"{path} cannot be read: {error.strerror}.")
            continue
        problem = library.link(file, digest, boxes.digest if boxes else None)
        is_new = problem is None or file.path not in stored or stored[file.path].digest != digest
        if problem is None:
            picture = analyse(path, boxes, library.encoder, networks)
            library.add(file, digest, boxes.digest if boxes else "", picture)
            problem = picture.problem
        elif old := next((one for one in elsewhere.get(digest, ()) if one not in moved and not Path(one).exists()), ""):
            moved.add(old)
            is_new = False
        count(problem, file.path, is_new)

    if waiting or gone:
        library.remove(gone | moved)
    changes.removed = sum(not stored[path].problem for path in gone - moved)
    changes.away = len(missing.keys() - gone - moved)
    progress(1, 1)
    return changes


def _digest(file: Path) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.hexdigest()[:32]
