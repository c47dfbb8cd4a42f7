"""What a command prints when it is done."""

import json
import sys
from typing import Annotated, Any

import typer

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON document.")]


def report(as_json: bool, document: Any, sentence: str) -> None:
    """With `--json` the sentence goes to standard error, so that it is still seen."""
    stream = sys.stderr if as_json else sys.stdout
    # A Windows console that is redirected may not be able to spell a file's name.
    encoding = stream.encoding or "utf-8"
    print(sentence.encode(encoding, "backslashreplace").decode(encoding), file=stream)
    if as_json:
        print(json.dumps(document))
