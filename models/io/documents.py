"""Text files as users save them, and the pack's own JSON, which carries a version."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from .atomic import whole_file


@dataclass(frozen=True)
class Format:
    """One kind of stored JSON."""

    kind: str  # with its article: "a dataset"
    version: int  # the one that is written, and the newest that is read
    advice: str  # what to do about a damaged one
    key: str = "version"

    def text(self, document: Mapping[str, Any]) -> str:
        return json.dumps({self.key: self.version, **document}, indent=1, allow_nan=False)

    def write(self, path: Path, document: Mapping[str, Any]) -> None:
        write_text(path, self.text(document))

    def read(self, path: Path) -> dict[str, Any]:
        return self.parse(read_text(path), path)

    def parse(self, text: str, source: Path) -> dict[str, Any]:
        """The document, with its version."""
        with self.expected(source):
            document = json.loads(text)
            if document[self.key] > self.version:
                raise InputError(
                    f"{source} belongs to {self.kind} of version {document[self.key]}, and this reads {self.version}. "
                    "Update SceneMate."
                )
        return document

    @contextmanager
    def expected(self, source: Path) -> Iterator[None]:
        """Around code that takes a document apart: a part that is missing or of the wrong type means damage."""
        try:
            yield
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{source} is damaged, or is no part of {self.kind} ({error}). {self.advice}") from None


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as unfinished:
        unfinished.write_text(text, encoding="utf-8", errors="replace")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{path} is not in UTF-8. Save it again with that encoding.") from None
