"""Arrays that took long to compute, kept on disk by what they were computed from."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from .atomic import whole_file

LIMIT = 256 * 10**6  # bytes: some thousands of cut-outs
OWN_FILE = re.compile(r"[0-9a-f]{64}\.npz|\.[0-9a-f]{32}\.part")  # an entry, or what a killed run left of one

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class DiskCache:
    """Each entry is a file that appears whole, so processes may share the folder. Without a folder, nothing is kept."""

    folder: Path | None
    limit: int = LIMIT

    @staticmethod
    def default() -> "DiskCache":
        """The one that is used outside ComfyUI."""
        return DiskCache(Path(os.environ.get("SCENEMATE_CACHE") or Path.home() / ".cache" / "scenemate") / "outlines")

    def kept(self, inputs: Iterable[object], compute: Callable[[], Arrays]) -> Arrays:
        """What `compute` gives. `inputs` are all that it depends on: arrays, and values that their `repr` tells."""
        if self.folder is None:
            return compute()
        file = self.folder / f"{_digest(inputs)}.npz"
        arrays = _read(file)
        if arrays is None:
            arrays = compute()
            with suppress(OSError, InputError):  # a full or read-only disk only costs time
                self.folder.mkdir(parents=True, exist_ok=True)
                with whole_file(file) as unfinished, unfinished.open("wb") as stream:
                    np.savez_compressed(stream, **arrays)  # type: ignore[arg-type]
                _trim(self.folder, self.limit)
        return arrays


def _digest(inputs: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for one in inputs:
        digest.update(repr((one.shape, one.dtype.str) if isinstance(one, np.ndarray) else one).encode() + b"\0")
        if isinstance(one, np.ndarray):
            for rows in np.array_split(one, one.nbytes // 2**24 + 1):  # so that a strided photo is not copied whole
                digest.update(np.ascontiguousarray(rows).data)
    return digest.hexdigest()


def _read(file: Path) -> Arrays | None:
    try:
        with file.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
            arrays = dict(stored)
    except Exception:  # it is not there, or a power cut damaged it, which zip and numpy report in many ways
        return None
    with suppress(OSError):
        os.utime(file)
    return arrays


def _trim(folder: Path, limit: int) -> None:
    """Delete the entries that have gone unused for longest."""
    entries = []
    for entry in os.scandir(folder):
        with suppress(OSError):  # another process may be trimming too
            if OWN_FILE.fullmatch(entry.name):
                entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    for _, size, path in sorted(entries, reverse=True):
        limit -= size
        if limit < 0:
            with suppress(OSError):
                Path(path).unlink()
