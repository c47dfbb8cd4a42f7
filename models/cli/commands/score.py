"""`scenemate score`."""

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ...io.progress import progress_bar
from ..library_options import EncoderOption
from ..numbers import numbers
from ..output import JsonOption, report
from ..subject_options import FaceNumber, Person, References, chosen_subject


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

    from ...imaging.box import Box
    from ...imaging.masks import read_mask
    from ...imaging.regions import find_regions
    from ...io.reading import check_exists, list_photos, read_reduced
    from ...networks import Networks
    from ...recurrence.face_score import judge_of
    from ...recurrence.identity_score import SIDE
    from ...vision import open_encoder, read_references

    files = [check_exists(file) for path in images for file in list_photos([path])]
    used, networks, placement = open_encoder(encoder), Networks(), read_mask(mask).numpy()[0] if mask else None
    judge, results = (
        judge_of(chosen_subject(read_references(reference), "", person, face, networks), used, networks),
        [],
    )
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
