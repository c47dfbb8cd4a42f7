"""Telling a folder that was deleted or emptied from one whose drive is not connected.

A drive that is not mounted leaves an empty folder behind, or none. But that is not the folder that held the photos, and
the file system's own numbers show it. So a library keeps the marks of each folder that it was given.
"""

import os
from pathlib import Path

REPARSE_POINT = 0x400  # Windows' mark on junctions and mounted folders


def marks_of(folder: str) -> str:
    """The numbers of a folder, and of those above it as far as its drive goes."""
    marks = []
    for one in (Path(folder), *Path(folder).parents):
        marks.append(_mark(one))
        if os.path.ismount(one):
            break
    return " ".join(filter(None, marks))


def is_connected(folder: str, marks: str) -> bool:
    """Whether the folder, or else the nearest above it that is left, is the very one that had these marks."""
    nearest = next((one for one in (Path(folder), *Path(folder).parents) if os.path.lexists(one)), None)
    return nearest is not None and _mark(nearest) in marks.split()


def is_link(entry: os.DirEntry[str]) -> bool:
    return entry.is_symlink() or bool(
        getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0) & REPARSE_POINT
    )


def _mark(folder: Path) -> str:
    """Empty for a link that leads nowhere, and on network drives that number nothing."""
    try:
        status = folder.stat()
    except OSError:
        return ""
    return f"{status.st_dev}:{status.st_ino}" if status.st_ino else ""
