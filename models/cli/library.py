"""`scenemate index`, `find` and `mine`."""

from dataclasses import astuple, replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from .extras import require
from .numbers import numbers
from .output import JsonOption, progress_bar, report, warn, write_picture

if TYPE_CHECKING:
    from ..recurrence import Catalogue
    from ..recurrence.mining import Recurrences

LibraryOption = Annotated[Path, typer.Option(help="The library's file.")]
EncoderOption = Annotated[
    Path | None, typer.Option(help="In place of the default: a transformers or timm folder, or the paper's file.")
]
RayOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Ray cluster, as in auto. The library is then a folder."),
]
Low = Annotated[float | None, typer.Option(min=-1, max=1, help="The least similarity. Default: the encoder's own.")]
High = Annotated[float | None, typer.Option(min=-1, max=1, help="The most. Default: the encoder's own.")]


class Engine(str, Enum):
    auto = "auto"
    exact = "exact"
    scann = "scann"


def index(
    photos: Annotated[list[Path], typer.Argument(help="Folders, searched at any depth.", metavar="PHOTOS")],
    library: LibraryOption,
    annotations: Annotated[Path | None, typer.Option(help="Boxes to use: COCO's .json or Open Images' .csv.")] = None,
    encoder: EncoderOption = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add folders of photos to a library, or bring it up to date with them."""
    from ..recurrence import Library, index_photos
    from ..recurrence.annotations import read_annotations
    from ..recurrence.scanning import check_exist
    from ..vision import open_encoder

    check_exist(photos)
    boxes = read_annotations(annotations) if annotations else None
    used = open_encoder(encoder) if encoder else None
    with progress_bar("Indexing") as progress:
        if ray:
            _connect(ray)
            from ..cluster.indexing import index_shards
            from ..cluster.shards import Shards

            changes = index_shards(Shards.open(library, used, create=True), photos, boxes, progress)
        else:
            changes = index_photos(Library.open(library, used, create=True), photos, boxes, progress=progress)
    for problem in changes.skipped:
        warn(f"Skipped: {problem}")
    counts = {name: getattr(changes, name) for name in ("added", "unchanged", "removed")}
    report(as_json, counts | {"skipped": len(changes.skipped)}, changes.summary())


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
    catalogue = _catalogue(library, encoder, low, None)

    from ..imaging.box import Box
    from ..imaging.reading import read_reduced
    from ..recurrence import Query, finding
    from ..recurrence.analysing import SIDE
    from ..recurrence.enriching import sheet_of
    from ..vision import Networks, make_subject, read_references

    used, networks = catalogue.library.encoder, Networks()
    if query.is_dir():
        sought = Query.of_subject(make_subject(read_references([query]), networks=networks), used, networks)
    else:
        sought = Query.of_photo(*read_reduced(query, SIDE), Box(*edges) if edges else None, used, networks)
    matches = finding.find(catalogue, sought, top).matches
    if sheet:
        write_picture(sheet, sheet_of(matches, used.name))
    lines = [f"{match.similarity:.3f}  {match.path}  {match.box}" for match in matches]
    report(
        as_json,
        [{"path": str(one.path), "box": astuple(one.box), "similarity": round(one.similarity, 4)} for one in matches],
        f"{len(matches)} recurrences, by {used.name}.",
        lines,
    )


def mine(
    library: LibraryOption,
    top: Annotated[int, typer.Option(min=1, max=100, help="The most neighbours of each object.")] = 5,
    low: Low = None,
    high: High = None,
    engine: Annotated[
        Engine, typer.Option(help="auto is exact for small libraries. scann is for Linux.")
    ] = Engine.auto,
    encoder: EncoderOption = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find every object's recurrences, and count them as ObjectMate's table does."""
    found = mined(library, encoder, low, high, ray, top, engine)
    counts, used, written = found.statistics(), found.catalogue.library.encoder, ""
    if ray:
        from ..cluster.mining import write_pairs

        write_pairs(found, library / "pairs.parquet")
        written = f" Wrote {library / 'pairs.parquet'}"
    table = [
        f"{'Images':>10} {'Objects':>10} {'With >=1 neighbour':>20} {'With >=3':>20}",
        f"{counts['images']:>10,} {counts['objects']:>10,} "
        f"{counts['with_1_neighbour']:>11,} ({counts['share_with_1']:6.1%}) "
        f"{counts['with_3_neighbours']:>11,} ({counts['share_with_3']:6.1%})",
    ]
    statistics = counts | {"encoder": used.name, "band": [used.band.low, used.band.high]}
    report(
        as_json,
        as_json and {"pairs": _photo_pairs(found), "statistics": statistics},
        f"{int((found.neighbours >= 0).sum())} pairs of objects in the band of {used.name}; {counts['copies']} copies "
        f"were left out.{written}",
        table,
    )


def mined(
    library: Path,
    encoder: Path | None,
    low: float | None,
    high: float | None,
    ray: str | None,
    top: int = 5,
    engine: Engine = Engine.auto,
) -> "Recurrences":
    with progress_bar("Mining") as progress:
        if ray:
            _connect(ray)
            from ..cluster.mining import ClusterSearcher
            from ..cluster.shards import Outline, Shards

            outline = Outline.read(_banded(Shards, library, encoder, low, high))
            catalogue, searcher = outline.catalogue, ClusterSearcher(outline, engine.value, progress)
        else:
            catalogue, searcher = _catalogue(library, encoder, low, high), None

        from ..recurrence import mining

        return mining.mine(catalogue, top, searcher or mining.LocalSearcher(catalogue, engine.value, progress))


def _photo_pairs(found: "Recurrences") -> list[dict[str, Any]]:
    paths = [found.catalogue.photos[picture][0] for picture in found.catalogue.pictures.tolist()]
    best = {(paths[a], paths[b]): similarity for a, b, similarity in sorted(found.pairs(), key=lambda pair: pair[2])}
    return [
        {"a": a, "b": b, "similarity": round(best[a, b], 4)} for a, b in sorted(best, key=lambda p: (p[0], -best[p]))
    ]


def _connect(address: str) -> None:
    require("ray")
    from ..cluster.tasks import connect

    connect(address)


def _banded(kind: Any, file: Path, encoder: Path | None, low: float | None, high: float | None) -> Any:
    """The library, opened with this band. A missing one is said before any work."""
    from ..vision import open_encoder

    library = kind.open(file, open_encoder(encoder) if encoder else None)
    banded = library.encoder.with_band(low, high)
    return replace(library, encoder=replace(banded, fitted=banded.band))


def _catalogue(file: Path, encoder: Path | None, low: float | None, high: float | None) -> "Catalogue":
    from ..recurrence import Library

    library = _banded(Library, file, encoder, low, high)

    from ..recurrence import Catalogue

    return Catalogue.read(library)
