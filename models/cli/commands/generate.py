"""`scenemate generate`."""

from typing import Annotated

import typer

from .. import subject_options
from ..extras import require
from ..output import JsonOption, report

Side = Annotated[int, typer.Option(min=0, max=4096, help="In pixels, rounded down to 16. 0 is the model's own.")]


def generate(
    prompt: Annotated[str, typer.Argument(help="The scene to show the subject in.", metavar="PROMPT")],
    reference: subject_options.References,
    model: Annotated[str, typer.Option(help=subject_options.MODEL_HELP)],
    output: subject_options.Output,
    base: subject_options.BaseOption = None,
    name: subject_options.Name = "",
    person: subject_options.Person = False,
    face: subject_options.FaceNumber = 0,
    width: Side = 0,
    height: Side = 0,
    view_megapixels: subject_options.ViewMegapixels = 0,
    seed: subject_options.Seed = 0,
    steps: subject_options.Steps = 0,
    text_guidance: subject_options.TextGuidance = None,
    reference_guidance: subject_options.ReferenceGuidance = None,
    as_json: JsonOption = False,
) -> None:
    """Make a new picture of the subject from a prompt."""
    require("train")

    import numpy as np

    from ...generation.plan import Request
    from ...inference.checkpoints import load_model
    from ...inference.jobs import Sampling, generated
    from ...io.photo import Photo
    from ...io.reading import list_photos
    from ...io.writing import check_destination, check_not_an_input, write_photo
    from ...networks import Networks
    from ...vision import read_references

    files, blank = list_photos(reference), Photo(np.zeros((1, 1, 3), np.uint8))
    check_not_an_input(output, files)
    check_destination(output, blank)
    subject = subject_options.chosen_subject(read_references(files), name, person, face, Networks())
    diffusion = load_model(model, base)
    request, sampling = (
        Request(prompt, view_megapixels=view_megapixels),
        Sampling(seed, steps, text_guidance, reference_guidance),
    )
    image, notes = generated(subject, diffusion, request, sampling, width, height)
    write_photo(output, Photo.of(image[0].numpy()))
    report(as_json, {"output": str(output), "recipe": diffusion.preset.recipe}, " ".join([*notes, f"Wrote {output}"]))
