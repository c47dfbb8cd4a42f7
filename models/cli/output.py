"""What a command shows while it runs, and when it is done."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from ..errors import InputError
from ..progress import Progress, silent

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON document.")]


def report(as_json: bool, document: Any, sentence: str, rows: Sequence[str] = ()) -> None:
    """With `--json` the document replaces the rows, and the sentence goes to standard error, to be seen still."""
    if as_json:
        warn(sentence)
        print(json.dumps(document))
    else:
        _print("\n".join([*rows, sentence]), sys.stdout)


def warn(sentence: str) -> None:
    _print(sentence, sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """A bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import console, progress

    columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def unused_name(stem: str) -> Path:
    """For a picture in the current folder, numbered if need be."""
    names = (Path(f"{stem}.png" if number == 1 else f"{stem}-{number}.png") for number in count(1))
    return next(name for name in names if not name.exists())


def write_picture(path: Path, pixels: Any) -> None:
    """A sheet or a plot. A name that is taken is refused, as it may be one of the user's photos."""
    from ..imaging.photo import Photo
    from ..imaging.writing import write_photo

    if path.exists():
        raise InputError(f"{path} exists, and would be lost. Give the picture another name.")
    write_photo(path, Photo(pixels))


def _print(text: str, stream: TextIO) -> None:
    # A Windows console that is redirected may not be able to spell a file's name.
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)
