"""`scenemate mine`."""

from typing import Annotated

import typer

from ..library_options import EncoderOption, Engine, High, LibraryOption, Low, RayOption, mined
from ..output import JsonOption, report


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
        from ...cluster.sharded_mining import write_pairs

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
        as_json and {"pairs": found.photo_pairs(), "statistics": statistics},
        f"{int((found.neighbours >= 0).sum())} sure pairs of objects, by {used.name}. {found.doubtful} doubtful pairs "
        f"and {counts['copies']} copies were left out.{written}",
        table,
    )
