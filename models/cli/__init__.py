"""The `scenemate` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import sys

import typer

from ..errors import InputError
from .dataset import dataset
from .demo import demo
from .evaluate import evaluate, study
from .generate import generate
from .identity import calibrate, score
from .insert import insert
from .library import find, index, mine
from .train import train

app = typer.Typer(help="Put the subject of a few photos into a scene.", add_completion=False)
app.command()(insert)
app.command()(generate)
app.command()(index)
app.command()(find)
app.command()(mine)
app.command()(score)
app.command()(calibrate)
app.command()(dataset)
app.command()(train)
app.command()(evaluate)
app.command()(study)
app.command()(demo)


def main() -> None:
    """A user's mistake is one line on standard error, and exit status 2."""
    try:
        status = app(sys.argv[1:] or ["--help"], standalone_mode=False)
    except typer.Abort:
        status = 130
    except Exception as error:
        # Usage errors are click's or typer's own, depending on its version; both can format themselves.
        describe = getattr(error, "format_message", None)
        if not (describe or isinstance(error, InputError)):
            raise
        print("scenemate:", " ".join((describe() if describe else str(error)).splitlines()), file=sys.stderr)
        status = 2
    sys.exit(status)
