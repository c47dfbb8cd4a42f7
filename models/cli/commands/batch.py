"""`scenemate batch`."""

from pathlib import Path
from typing import Annotated

import typer

from ..output import JsonOption, Overwrite, report, warn


def batch(
    jobs: Annotated[
        Path, typer.Argument(help="A spreadsheet with a row for each picture: .csv or .xlsx.", metavar="JOBS")
    ],
    output: Annotated[Path, typer.Option(metavar="FOLDER", help="Gets the pictures and a contact sheet.")],
    check: Annotated[bool, typer.Option("--check", help="Only check the rows, and write nothing.")] = False,
    overwrite: Overwrite = False,
    as_json: JsonOption = False,
) -> None:
    """Do an `insert` for each row of a spreadsheet. Its columns are scene, subject, output and the options of insert.

    Run it again to go on after an interruption, or to redo the rows that you changed.
    """
    from ...inference.batches import checked, run_batch
    from ...io.progress import progress_bar
    from ..job_sheet import read_jobs

    rows, remarks = read_jobs(jobs, output)
    rows = checked(rows, output, jobs, overwrite)
    refused = [row for row in rows if row.error]
    for line in (*remarks, *(f"{row.place}: {row.error}" for row in refused)):
        warn(line)
    sheets: list[Path] = []
    if not check:
        with progress_bar("Inserting") as progress:
            rows, sheets = run_batch(rows, output, progress)
    for row in (row for row in rows if row not in refused):
        for note in (*row.notes, *filter(None, [row.error])):
            warn(f"{row.place}: {note}")

    failed, kept = [row.number for row in rows if row.error], sum(row.state == "kept" for row in rows)
    count = len(rows) - len(failed) - kept
    sentence = f"{count} of {len(rows)} rows are ready." if check else f"Made {count} of {len(rows)} pictures."
    sentence += f" {kept} were done before." * bool(kept)
    sentence += f" These rows failed: {', '.join(map(str, failed))}." * bool(failed)
    sentence += "".join(f" See {sheet}" for sheet in sheets[:1])
    described = [
        {
            "row": row.number,
            "state": "failed" if row.error else row.state,
            "output": row.order and str(row.order.output),
            "error": row.error or None,
            "notes": row.notes,
        }
        for row in rows
    ]
    report(as_json, {"output": str(output), "rows": described, "contact_sheets": list(map(str, sheets))}, sentence)
    if failed:
        raise typer.Exit(1)
