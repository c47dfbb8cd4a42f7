"""`scenemate score` and `calibrate`."""

from dataclasses import asdict, astuple
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from ..errors import InputError
from .library import EncoderOption
from .numbers import numbers
from .output import JsonOption, progress_bar, report, unused_name, warn, write_picture
from .sampling import FaceNumber, Person, References, subject_of


def score(
    images: Annotated[list[Path], typer.Argument(help="Pictures to score, or folders of them.", metavar="IMAGE...")],
    reference: References,
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Where the subject is in every picture.")] = None,
    mask: Annotated[Path | None, typer.Option(help="Or the placement: a picture that is white there.")] = None,
    person: Person = False,
    face: FaceNumber = 0,
    encoder: EncoderOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say how much each picture shows the subject itself. With no box or mask, it is looked for."""
    if box and mask:
        raise InputError("Give --box or --mask, or neither, but not both.")
    edges = numbers(box, 4, "--box", "X,Y,W,H") if box else None

    from ..imaging.box import Box
    from ..imaging.masks import read_mask
    from ..imaging.reading import check_exists, list_photos, read_reduced
    from ..imaging.regions import find_regions
    from ..recurrence.face_identity import judge_of
    from ..recurrence.identity import SIDE
    from ..vision import Networks, open_encoder, read_references

    files = [check_exists(file) for path in images for file in list_photos([path])]
    used, networks, placement = open_encoder(encoder), Networks(), read_mask(mask).numpy()[0] if mask else None
    judge, results = judge_of(subject_of(read_references(reference), "", person, face, networks), used, networks), []
    with progress_bar("Scoring") as progress:
        for done, file in enumerate(files):
            progress(done, len(files))
            image, size = read_reduced(file, SIDE)
            regions = [] if placement is None else [region.box for region in find_regions(placement, size)]
            results.append((file, judge.score(image, size, Box(*edges) if edges else None, regions)))
    report(
        as_json,
        [{"path": str(file), "identity": round(one.score, 4), "box": astuple(one.box)} for file, one in results],
        f"Identity by {results[0][1].encoder}.",
        [f"{one.score:.3f}  {file}  {one.box}" for file, one in results],
    )


def calibrate(
    photos: Annotated[Path, typer.Argument(help="A folder with a folder for each subject.", metavar="PHOTOS")],
    encoder: EncoderOption = None,
    plot: Annotated[Path | None, typer.Option(help="A new picture for the plot. Default: calibration.png.")] = None,
    precision: Annotated[float, typer.Option(min=0.5, max=1, help="The least share of pairs that are true.")] = 0.98,
    library: Annotated[Path | None, typer.Option(help="Keep the index here, so that the next run is quick.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Fit the band of similarities in which an encoder sees the same object."""
    from ..imaging.sheet import chart
    from ..recurrence import Catalogue, Library, calibration, index_photos
    from ..recurrence.scanning import check_exist
    from ..vision.encoder import open_encoder, save_band

    check_exist([photos])
    plot = plot or unused_name("calibration")
    used = open_encoder(encoder)
    with TemporaryDirectory() as scratch, progress_bar("Indexing") as progress:
        opened = Library.open(library or Path(scratch, "library"), used, create=True)
        for problem in index_photos(opened, [photos], progress=progress).skipped:
            warn(f"Skipped: {problem}")
        fitted = calibration.calibrate(Catalogue.read(opened, [photos]), photos, precision)
    band, (lows, precisions, recalls) = fitted.band, fitted.curve.T
    kept = f"Saved in {save_band(used, band)}." if encoder else "Pass it on with --low and --high, or on Load Encoder."
    result = f"{used.name}: {band.low} to {band.high}, precision {fitted.precision:.3f}, recall {fitted.recall:.3f}"
    lines = {"precision": precisions, "recall": recalls}
    write_picture(plot, chart(result, "the band's low end", lows, lines, [band.low, band.high]))
    figures = {"encoder": used.name, "precision": fitted.precision, "recall": fitted.recall, "plot": str(plot)}
    report(as_json, asdict(band) | figures, f"{result}. {kept} Wrote {plot}")
