"""Which photos the folders hold now, and which of a library's are really gone."""

import os
import stat
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import InputError
from ...io.photo_names import names_a_photo, stamp_of
from ...io.progress import Progress
from .drives import is_connected, is_link
from .library import File

# Thumbnails and deleted files, kept by Windows, Synology and QNAP. Hidden folders are passed over as well.
HOUSEKEEPING = {"$RECYCLE.BIN", "System Volume Information", "@eaDir", "#recycle", "@Recycle", "__MACOSX"}


@dataclass
class Scan:
    roots: list[str]
    files: dict[str, File] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)  # files and folders that could not be looked at, and why
    drives: set[str] = field(default_factory=set)  # the roots, mounts and links that hold any photo

    def covers(self, path: str) -> bool:
        return is_within(path, self.roots)

    def is_away(self, path: str, drive: str, marks: str) -> bool:
        """Whether a missing photo may only be out of reach. `marks` are those that its drive had."""
        if is_within(path, list(self.unread)):
            return True
        if not self.covers(drive) or any(is_within(one, [drive]) for one in self.drives):
            return False
        if marks:
            return not is_connected(drive, marks)
        # Format 1 kept no marks. A drive that is not mounted leaves its folder or link behind.
        return os.path.lexists(drive)


def is_within(path: str, folders: Sequence[str]) -> bool:
    return any(path == folder or path.startswith(folder.rstrip(os.sep) + os.sep) for folder in folders)


def scan(roots: Sequence[Path], check_link: Callable[[Path], object], progress: Progress) -> Scan:
    """The photos in these files and folders, at any depth. `check_link` raises for a link that must not be followed."""
    check_exist(roots)
    found = Scan([spelled(root) for root in roots])
    waiting, seen = [], set()
    for root in found.roots:
        if Path(root).is_dir():
            waiting.append((root, root, Path(root).stat().st_dev))
        else:
            found.files[root] = File(root, stamp_of(Path(root).stat()), str(Path(root).parent))
    while waiting:
        folder, drive, device = waiting.pop()
        progress(0, len(found.files) + 1)
        try:
            status = Path(folder).stat()
            if (identity := (status.st_ino and (status.st_dev, status.st_ino)) or folder) in seen:
                continue
            seen.add(identity)
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            found.unread[folder] = f"{folder} cannot be read: {error.strerror}."
            continue
        drive = drive if status.st_dev == device else folder
        for entry in entries:
            try:
                if names_a_photo(entry.name) and not entry.is_dir():
                    if entry.is_symlink():
                        check_link(Path(entry.path))
                    if stat.S_ISREG(entry.stat().st_mode):
                        found.files[entry.path] = File(entry.path, stamp_of(entry.stat()), drive)
                        found.drives.add(drive)
                elif entry.name[0] != "." and entry.name not in HOUSEKEEPING and entry.is_dir():
                    if not is_link(entry):
                        waiting.append((entry.path, drive, status.st_dev))
                    else:  # last, so that a folder is known by its own name where it has one
                        check_link(Path(entry.path))
                        waiting.insert(0, (entry.path, entry.path, status.st_dev))
            except (OSError, InputError) as error:
                found.unread[entry.path] = f"{entry.path} cannot be read: {getattr(error, 'strerror', error)}"
    return found


def check_exist(roots: Sequence[Path]) -> None:
    for root in roots:
        if not (os.path.isdir(root) or os.path.isfile(root)):  # noqa: PTH112, PTH113 (these never raise)
            raise InputError(
                f"There is no {root}. If it is on a drive, connect that; if you deleted it, use `scenemate forget`. "
                "The library was not changed."
            )


def no_photos_error(roots: Sequence[Path]) -> InputError:
    names = ", ".join(map(str, roots))
    return InputError(f"There is no photo that can be read in {names}. Put photos there, or name another folder.")


def spelled(path: Path) -> str:
    """A path as the library holds it, however it was typed."""
    return os.path.realpath(path)
