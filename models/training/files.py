"""Files and folders that appear whole or not at all, even if the run is killed. And text files as users save them."""

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors.torch import save_file

from ..errors import InputError

Tensors = dict[str, torch.Tensor]


def check_unused(folder: Path, advice: str = "Give another name.") -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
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
    unfinished = folder.absolute().parent / f".{uuid.uuid4().hex}.part"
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
    unfinished = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def write_tensors(
    path: Path, tensors: Mapping[str, torch.Tensor], metadata: dict[str, str] | None = None, durable: bool = False
) -> None:
    """A `durable` file is on the disk before it replaces the old one, so it outlasts a power cut too."""
    with whole_file(path) as unfinished:
        save_file({name: one.detach().cpu().contiguous() for name, one in tensors.items()}, unfinished, metadata)
        if durable:
            with unfinished.open("rb+") as file:
                os.fsync(file.fileno())


def write_text(path: Path, text: str) -> None:
    try:
        with whole_file(path) as unfinished:
            unfinished.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{path} is not in UTF-8. Save it again with that encoding.") from None
