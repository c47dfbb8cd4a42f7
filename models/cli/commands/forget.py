"""`scenemate forget`."""

from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ..library_options import EncoderOption, LibraryOption
from ..output import JsonOption, report


def forget(
    library: LibraryOption,
    photos: Annotated[
        list[Path] | None, typer.Argument(help="Photos or folders, which need not exist any more.", metavar="PHOTOS")
    ] = None,
    missing: Annotated[
        bool, typer.Option("--missing", help="Only those that are not on the disk now, even if their drive is away.")
    ] = False,
    encoder: EncoderOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take photos out of a library. The files themselves are not touched."""
    if not photos and not missing:
        raise InputError("Name the photos or folders to forget, or give --missing.")

    from ...recurrence import Library, forget_photos
    from ...vision import open_encoder

    count = forget_photos(Library.open(library, open_encoder(encoder) if encoder else None), photos or (), missing)
    if photos and not count and not missing:
        raise InputError(f"The library {library} holds no photo in {photos[0]}. Check the path.")
    report(as_json, {"removed": count}, f"Forgot {count} photos.")
