"""`scenemate study`."""

from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ..extras import require
from ..output import JsonOption, report, with_interval


def study(
    evaluation: Annotated[Path, typer.Argument(help="A folder from `scenemate evaluate`.", metavar="EVALUATION")],
    output: Annotated[Path | None, typer.Option(help="A new .html file: the page to send to participants.")] = None,
    method: Annotated[list[str] | None, typer.Option(help="A method to compare. Repeatable. Default: all.")] = None,
    pairs: Annotated[int, typer.Option(min=1, max=2000, help="The most pairs in the page. Each person gets 25.")] = 100,
    answers: Annotated[list[Path] | None, typer.Option(help="Or answer files to count, or folders of them.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Write ObjectMate's questionnaire for an evaluation's results, or count its answers."""
    if bool(output) == bool(answers):
        raise InputError("Give either --output FILE to write the page, or --answers FOLDER to count what came back.")
    if output and output.exists():
        raise InputError(f"{output} exists, and would be lost. Give the page another name.")
    require("evaluate")

    from ...evaluation.samples import Evaluation
    from ...evaluation.user_study import tally, write_study

    opened = Evaluation.open(evaluation)
    if output:
        count = write_study(opened, method or (), output, pairs)
        return report(
            as_json,
            {"output": str(output), "pairs": count},
            f"Wrote {output}, with {count} pairs. Keep {evaluation}: it has the key.",
        )
    told = tally(
        opened, [file for one in answers or () for file in (sorted(one.glob("[!.]*.json")) if one.is_dir() else [one])]
    )
    rows = [
        f"{one['question']}: {one['method']} over {one['over']} {with_interval(one['rate'], one['interval'], '.0%')}"
        for one in told["preferences"]
    ]
    rows += [
        f"{one['question']}: {one['metric']} agrees {with_interval(one['rate'], one['interval'], '.0%')}"
        for one in told["agreement"]
    ]
    report(as_json, told, f"From {told['participants']} {'SIMULATED ' * told['simulated']}participants.", rows)
