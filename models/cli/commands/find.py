"""`scenemate find`."""

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ..library_options import EncoderOption, LibraryOption, Low, banded_catalogue
from ..numbers import numbers
from ..output import JsonOption, report, unused


def find(
    query: Annotated[Path, typer.Argument(help="A photo of the object, or a folder of several.", metavar="QUERY")],
    library: LibraryOption,
    top: Annotated[int, typer.Option(min=1, max=10_000, help="The most photos to list.")] = 10,
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Which object of the photo is meant.")] = None,
    sheet: Annotated[Path | None, typer.Option(help="A new picture to show the matches in.")] = None,
    low: Low = None,
    encoder: EncoderOption = None,
    doubtful: Annotated[bool, typer.Option("--doubtful", help="List the doubtful matches too, last.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List the other photos that surely show an object, best first."""
    edges = numbers(box, 4, "--box", "X,Y,W,H") if box else None
    if edges and query.is_dir():
        raise InputError(f"--box is on one photo, but {query} is a folder.")
    catalogue = banded_catalogue(library, encoder, low, None)

    from ...imaging.box import Box
    from ...io.photo import Photo
    from ...io.reading import read_reduced
    from ...io.writing import write_photo
    from ...networks import Networks
    from ...recurrence import Query, finding
    from ...recurrence.added_views import sheet_of
    from ...recurrence.store.analysing import SIDE
    from ...vision import make_subject, read_references

    used, networks = catalogue.library.encoder, Networks()
    if query.is_dir():
        sought = Query.of_subject(make_subject(read_references([query]), networks=networks), used, networks)
    else:
        sought = Query.of_photo(*read_reduced(query, SIDE), Box(*edges) if edges else None, used, networks)
    found = finding.find(catalogue, sought, top)
    if sheet:
        write_photo(unused(sheet), Photo(sheet_of(found, used.name)))
    listed = [(one, "") for one in found.matches] + [(one, "  doubtful") for one in found.doubtful if doubtful]
    sentences = [f"{len(found.matches)} recurrences, by {used.name}."]
    if found.doubtful and not doubtful:
        sentences.append(f"{len(found.doubtful)} more are doubtful, and --doubtful lists them.")
    if away := sum(one.is_away for one, _ in listed):
        sentences.append(f"{away} are out of reach. Connect their drive, or use `scenemate forget --missing`.")
    report(
        as_json,
        [
            {"path": str(one.path), "box": astuple(one.box), "similarity": round(one.similarity, 4)}
            | ({"sure": not remark} if doubtful else {})
            for one, remark in listed
        ],
        " ".join(sentences),
        [f"{one.similarity:.3f}  {one.path}  {one.box}{remark}" for one, remark in listed],
    )
