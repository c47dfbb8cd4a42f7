"""The `scenemate` command, run in this process."""

import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from unittest.mock import patch

import pytest
from accelerate.state import AcceleratorState

from scenemate.models.cli import main

ON_CPU = {"ACCELERATE_USE_CPU": "true"}  # a GPU's sums are not repeatable to the bit


def command(*arguments):
    """The exit status, standard output and standard error."""
    AcceleratorState._reset_state(True)  # accelerate keeps the first run's precision for the whole process
    out, error = StringIO(), StringIO()
    with (
        patch.object(sys, "argv", ["scenemate", *map(str, arguments)]),
        patch.dict(os.environ, ON_CPU),
        redirect_stdout(out),
        redirect_stderr(error),
        pytest.raises(SystemExit) as stop,
    ):
        main()
    return stop.value.code or 0, out.getvalue(), error.getvalue()


def typed(line, *words):
    """The same for a command line, which may go on in words that hold spaces."""
    return command(*line.split(), *words)


def succeeds(*arguments):
    status, out, error = command(*arguments, "--json")
    assert status == 0, error
    return json.loads(out)


def refusal(*arguments):
    status, out, error = command(*arguments)
    assert (status, out, error.count("\n")) == (2, "", 1), error
    return error
