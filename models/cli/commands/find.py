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
    as_json: JsonOption = False,
) -> None:
    """List the other photos that show an object, best first."""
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
    matches = finding.find(catalogue, sought, top).matches
    if sheet:
        write_photo(unused(sheet), Photo(sheet_of(matches, used.name)))
    lines = [f"{match.similarity:.3f}  {match.path}  {match.box}" for match in matches]
    report(
        as_json,
        [{"path": str(one.path), "box": astuple(one.box), "similarity": round(one.similarity, 4)} for one in matches],
        f"{len(matches)} recurrences, by {used.name}.",
        lines,
    )
