"""Running the training commands in this process."""

import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import pytest
from accelerate.state import AcceleratorState

from scenemate.models.cli import main

# The proof preset, as small and as exactly repeatable as it can be.
SMALL = {"proof_width": 32, "steps": 2, "batch": 2, "warmup": 0, "precision": "fp32", "samples": 0}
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


def succeeds(*arguments):
    status, out, error = command(*arguments, "--json")
    assert status == 0, error
    return json.loads(out)


def refusal(*arguments):
    status, out, error = command(*arguments)
    assert (status, out, error.count("\n")) == (2, "", 1), error
    return error


def train_line(dataset, output, **settings):
    values = {
        name: str(value).lower() if isinstance(value, bool) else value for name, value in (SMALL | settings).items()
    }
    return ["train", dataset, "--output", output, "--preset=proof", *(f"--set={k}={v}" for k, v in values.items())]


def trained(dataset, output, *flags, **settings):
    """The last checkpoint."""
    return Path(succeeds(*train_line(dataset, output, **settings), *flags)["checkpoint"])
