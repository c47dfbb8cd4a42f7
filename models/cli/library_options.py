"""The options of the commands that use a library, and the library that they mean."""

from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..io.progress import progress_bar
from .extras import require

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
            join_cluster(ray)
            from ..cluster.sharded_indexing import renew_shards
            from ..cluster.sharded_mining import ClusterSearcher
            from ..cluster.shards import Contents, Shards

            renew_shards(shards := _banded(Shards, library, encoder, low, high), progress)
            contents = Contents.read(shards)
            catalogue, searcher = contents.catalogue, ClusterSearcher(contents, engine.value, progress)
        else:
            catalogue, searcher = banded_catalogue(library, encoder, low, high), None

        from ..recurrence import mining

        return mining.mine(catalogue, top, searcher or mining.LocalSearcher(catalogue, engine.value, progress))


def join_cluster(address: str) -> None:
    require("ray")
    from ..cluster.ray_jobs import connect

    connect(address)


def _banded(kind: Any, file: Path, encoder: Path | None, low: float | None, high: float | None) -> Any:
    """The library, opened with this band. A missing one is said before any work."""
    from ..vision import open_encoder

    library = kind.open(file, open_encoder(encoder) if encoder else None)
    banded = library.encoder.with_band(low, high)
    return replace(library, encoder=replace(banded, fitted=banded.band))


def banded_catalogue(file: Path, encoder: Path | None, low: float | None, high: float | None) -> "Catalogue":
    from ..recurrence import Library
    from ..recurrence.store.indexing import bring_up_to_date

    library = _banded(Library, file, encoder, low, high)
    with progress_bar("Bringing the library up to date, once") as progress:
        bring_up_to_date(library, progress=progress)

    from ..recurrence import Catalogue

    return Catalogue.read(library)
