"""`scenemate calibrate`."""

from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from ...io.progress import progress_bar
from ..library_options import EncoderOption
from ..output import JsonOption, report, unused, unused_name, warn


def calibrate(
    photos: Annotated[Path, typer.Argument(help="A folder with a folder for each subject.", metavar="PHOTOS")],
    encoder: EncoderOption = None,
    plot: Annotated[Path | None, typer.Option(help="A new picture for the plot. Default: calibration.png.")] = None,
    precision: Annotated[float, typer.Option(min=0.5, max=1, help="The least share of pairs that are true.")] = 0.98,
    library: Annotated[Path | None, typer.Option(help="Keep the index here, so that the next run is quick.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Fit the band of similarities in which an encoder sees the same object."""
    from ...recurrence import Catalogue, Library, calibration, index_photos
    from ...recurrence.store.scanning import check_exist
    from ...vision.embedding.encoder import open_encoder, save_band

    check_exist([photos])
    plot = plot or unused_name("calibration")
    used = open_encoder(encoder)
    with TemporaryDirectory() as scratch, progress_bar("Indexing") as progress:
        opened = Library.open(library or Path(scratch, "library"), used, create=True)
        for problem in index_photos(opened, [photos], progress=progress).skipped:
            warn(f"Skipped: {problem}")
        fitted = calibration.calibrate(Catalogue.read(opened, [photos]), photos, precision)
    band = fitted.band
    kept = f"Saved in {save_band(used, band)}." if encoder else "Pass it on with --low and --high, or on Load Encoder."
    result = f"{used.name}: {band.low} to {band.high}, precision {fitted.precision:.3f}, recall {fitted.recall:.3f}"
    fitted.plot(unused(plot), result)
    figures = {"encoder": used.name, "precision": fitted.precision, "recall": fitted.recall, "plot": str(plot)}
    report(as_json, asdict(band) | figures, f"{result}. {kept} Wrote {plot}")
