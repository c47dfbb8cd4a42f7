"""Reference photos that stay on disk until their pixels are needed, since many large ones would fill the memory."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from ..arrays import Size
from ..io.reading import readable

Pixels = tuple[np.ndarray, np.ndarray | None]  # an image and its matte
Value = TypeVar("Value")


@dataclass(eq=False)
class OnDisk:
    file: Path
    size: Size
    decode: Callable[[], Pixels]
    _has_matte: bool | None = None

    @property
    def has_matte(self) -> bool:
        if self._has_matte is None:
            self._has_matte = _decoded(self)[1] is not None
        return self._has_matte

    def part(self, name: str) -> np.ndarray | None:
        return _decoded(self)[0] if name == "image" else _decoded(self)[1] if self.has_matte else None

    def digest(self) -> str:
        with readable(self.file):
            return hashlib.sha256(self.file.read_bytes()).hexdigest()


@lru_cache(1)
def _decoded(photo: OnDisk) -> Pixels:
    return photo.decode()


class MayBeOnDisk(Generic[Value]):
    """A dataclass's field `image` or `matte`, which may be given as an `OnDisk` and always reads as its array."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: Any, owner: Any = None) -> Value:
        held: Any = None if instance is None else vars(instance)[self.name]
        return held.part(self.name) if isinstance(held, OnDisk) else held  # type: ignore[return-value]

    def __set__(self, instance: Any, value: Value | OnDisk) -> None:
        vars(instance)[self.name] = value
