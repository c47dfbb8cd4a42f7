"""`scenemate cutout`."""

from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from .. import subject_options
from ..output import JsonOption, Overwrite, report, warn


def cutout(
    photos: Annotated[
        list[Path], typer.Argument(help="Photos of one subject, or folders of them.", metavar="PHOTOS...")
    ],
    output: Annotated[Path, typer.Option(metavar="FOLDER", help="Gets a PNG for each photo, under the photo's name.")],
    reference_box: subject_options.Boxing = None,
    reference_add: subject_options.Adding = None,
    reference_remove: subject_options.Removing = None,
    person: subject_options.Person = False,
    face: subject_options.FaceNumber = 0,
    different_things: subject_options.DifferentThings = False,
    overwrite: Overwrite = False,
    as_json: JsonOption = False,
) -> None:
    """Cut the subject out of its photos, and save each cut-out with a transparent background."""
    marks = reference_box, reference_add, reference_remove
    wanted = subject_options.subject_photos(photos, *marks, person, face, different_things)

    import numpy as np

    from ...imaging.shoot import distinct_names
    from ...inference.workshop import Workshop
    from ...io.atomic import make_folder
    from ...io.photo import Photo
    from ...io.progress import progress_bar
    from ...io.writing import check_not_an_input, write_photo
    from ...vision.reference_photos import reference_files

    sources, inputs = list(reference_files(photos)), wanted.files()
    files = [output / f"{name}.png" for name in distinct_names(sources)]
    for file in files:
        check_not_an_input(file, inputs)
        if file.exists() and not overwrite:
            raise InputError(f"{file} exists, and would be lost. Give another folder, or --overwrite.")
    with progress_bar("Outlining") as progress:
        subject = Workshop().subject(wanted, progress)
    for note in subject.notes:
        warn(note)
    views = []
    with progress_bar("Cutting out") as progress:
        for source, file, view in zip(sources, files, subject.each_view(), strict=True):
            make_folder(file.parent)
            # What is wholly transparent would still show the photo's backdrop to whoever looks.
            write_photo(file, Photo.of(np.dstack([view.image * (view.matte[..., None] > 0.5 / 255), view.matte])))
            views.append({"path": str(source), "box": [view.box.x, view.box.y, *view.box.size], "output": str(file)})
            progress(len(views), len(files))
    report(as_json, {"output": str(output), "views": views}, f"Wrote {len(files)} cut-outs into {output}")
