"""`scenemate index`."""

from pathlib import Path
from typing import Annotated

import typer

from ...io.progress import progress_bar
from ..library_options import EncoderOption, LibraryOption, RayOption, join_cluster
from ..output import JsonOption, report, warn


def index(
    photos: Annotated[list[Path], typer.Argument(help="Folders, searched at any depth.", metavar="PHOTOS")],
    library: LibraryOption,
    annotations: Annotated[Path | None, typer.Option(help="Boxes to use: COCO's .json or Open Images' .csv.")] = None,
    encoder: EncoderOption = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add folders of photos to a library, or bring it up to date with them."""
    from ...recurrence import Library, index_photos
    from ...recurrence.store.annotations import read_annotations
    from ...recurrence.store.scanning import check_exist
    from ...vision import open_encoder

    check_exist(photos)
    boxes = read_annotations(annotations) if annotations else None
    used = open_encoder(encoder) if encoder else None
    with progress_bar("Indexing") as progress:
        if ray:
            join_cluster(ray)
            from ...cluster.sharded_indexing import index_shards
            from ...cluster.shards import Shards

            changes = index_shards(Shards.open(library, used, create=True), photos, boxes, progress)
        else:
            changes = index_photos(Library.open(library, used, create=True), photos, boxes, progress=progress)
    for problem in changes.skipped:
        warn(f"Skipped: {problem}")
    counts = {name: getattr(changes, name) for name in ("added", "unchanged", "removed")}
    report(as_json, counts | {"skipped": len(changes.skipped)}, changes.summary())
