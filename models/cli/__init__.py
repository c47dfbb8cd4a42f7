"""The `scenemate` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import atexit
import gc
import os
import sys

import typer

from ..errors import InputError
from .commands.batch import batch
from .commands.calibrate import calibrate
from .commands.cutout import cutout
from .commands.dataset import dataset
from .commands.demo import demo
from .commands.evaluate import evaluate
from .commands.find import find
from .commands.forget import forget
from .commands.generate import generate
from .commands.index import index
from .commands.insert import insert
from .commands.mine import mine
from .commands.remove import remove
from .commands.score import score
from .commands.study import study
from .commands.train import train

COLLECT_AFTER = 10_000  # new objects; Python's own is 700, or 2000 from 3.13 on

app = typer.Typer(help="Put the subject of a few photos into a scene.", add_completion=False)
app.command("insert")(insert)
app.command()(batch)
app.command()(cutout)
app.command()(remove)
app.command()(generate)
app.command()(index)
app.command()(forget)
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
    os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")  # what Apple's GPUs lack runs on the processor
    # torch and transformers make a million objects that never become garbage. Searching them for cycles, over and
    # over as they load and then at exit, took three seconds of a paste.
    gc.set_threshold(COLLECT_AFTER)
    atexit.register(gc.freeze)
    try:
        status = app(sys.argv[1:] or ["--help"], standalone_mode=False)
    except typer.Abort:
        status = 130
    except Exception as error:
        # Usage errors are click's or typer's own, depending on its version; both can format themselves.
        describe = getattr(error, "format_message", None)
        is_about_a_file = isinstance(error, OSError) and error.filename is not None
        if not (describe or is_about_a_file or isinstance(error, InputError)):
            raise
        print("scenemate:", " ".join((describe() if describe else str(error)).splitlines()), file=sys.stderr)
        status = 2
    sys.exit(status)
