"""Files and folders that appear whole or not at all, even if the run is killed."""

import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError

SCRATCH = re.compile(r"\.[0-9a-f]{32}\.part")  # the name of a file that is not yet whole


@contextmanager
def writable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def check_unused(folder: Path, advice: str = "Give another name.") -> None:
    with writable(folder):
        is_used = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if is_used:
        raise InputError(f"{folder} exists already, and is left as it is. {advice}")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A scratch folder, which takes the name `folder` once it is filled."""
    check_unused(folder)
    unfinished = _scratch_beside(folder)
    make_folder(unfinished)
    try:
        yield unfinished
        if folder.exists():
            folder.rmdir()
        unfinished.rename(folder)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A scratch file, which takes the name `path` once it is written."""
    unfinished = _scratch_beside(path)
    try:
        with writable(path):
            yield unfinished
            unfinished.replace(path)
    finally:
        with suppress(OSError):
            unfinished.unlink()


def _scratch_beside(path: Path) -> Path:
    return path.absolute().parent / f".{uuid.uuid4().hex}.part"
