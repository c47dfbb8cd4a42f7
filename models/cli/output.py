"""What a command shows while it runs, and when it is done."""

import json
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from ..errors import InputError

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON document.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that are in the way.")]


def report(as_json: bool, document: Any, sentence: str, rows: Sequence[str] = ()) -> None:
    """With `--json` the document replaces the rows, and the sentence goes to standard error, to be seen still."""
    if as_json:
        warn(sentence)
        print(json.dumps(document))
    else:
        _print("\n".join([*rows, sentence]), sys.stdout)


def warn(sentence: str) -> None:
    _print(sentence, sys.stderr)


def unused_name(stem: str) -> Path:
    """For a picture in the current folder, numbered if need be."""
    names = (Path(f"{stem}.png" if number == 1 else f"{stem}-{number}.png") for number in count(1))
    return next(name for name in names if not name.exists())


def unused(path: Path) -> Path:
    """For a sheet or a plot. A name that is taken is refused, as it may be one of the user's photos."""
    if path.exists():
        raise InputError(f"{path} exists, and would be lost. Give the picture another name.")
    return path


def _print(text: str, stream: TextIO) -> None:
    # A Windows console that is redirected may not be able to spell a file's name.
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def with_interval(value: float, interval: Any, form: str) -> str:
    return f"{value:{form}}" + (f" ({interval[0]:{form}} to {interval[1]:{form}})" if interval else "")
