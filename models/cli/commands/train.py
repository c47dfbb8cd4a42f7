"""`scenemate train`."""

from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from ..extras import require
from ..output import JsonOption, report

LAST_STEPS = 50  # over which the reported loss is averaged


def train(
    dataset: Annotated[Path, typer.Argument(help="A folder from `scenemate dataset`.", metavar="DATASET")],
    output: Annotated[Path, typer.Option(help="A new folder for checkpoints, sample sheets and the loss curve.")],
    preset: Annotated[
        str | None, typer.Option(help="Settings to start from: paper, 24gb, klein, addme or proof.")
    ] = None,
    settings: Annotated[Path | None, typer.Option(help="A TOML file of settings, which go over the preset's.")] = None,
    change: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="One setting, over both. Repeatable.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --output, if there is one.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Train an insertion, subject or removal model, or AddMe. For several GPUs, run it under `accelerate launch`."""
    require("train")

    from ...training.settings import read_settings

    chosen = read_settings(preset, settings, change or ())

    from ...training.start import run_training

    if finished := run_training(dataset, output, chosen, resume):
        run, losses = finished
        checkpoint, loss = run.checkpoint(len(losses)), fmean(losses[-LAST_STEPS:])
        report(
            as_json,
            {"checkpoint": str(checkpoint), "steps": len(losses), "loss": loss},
            f"Trained for {len(losses)} steps, to a loss of {loss:.4f}. Wrote {checkpoint}",
        )
