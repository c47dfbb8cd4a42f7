"""`scenemate generate`."""

from typing import Annotated

import typer

from . import sampling
from .extras import require
from .output import JsonOption, report

Side = Annotated[int, typer.Option(min=0, max=4096, help="In pixels, rounded down to 16. 0 is the model's own.")]


def generate(
    prompt: Annotated[str, typer.Argument(help="The scene to show the subject in.", metavar="PROMPT")],
    reference: sampling.References,
    model: Annotated[str, typer.Option(help=sampling.MODEL_HELP)],
    output: sampling.Output,
    base: sampling.BaseOption = None,
    name: sampling.Name = "",
    person: sampling.Person = False,
    face: sampling.FaceNumber = 0,
    width: Side = 0,
    height: Side = 0,
    view_megapixels: sampling.ViewMegapixels = 0,
    seed: sampling.Seed = 0,
    steps: sampling.Steps = 0,
    text_guidance: sampling.TextGuidance = None,
    reference_guidance: sampling.ReferenceGuidance = None,
    as_json: JsonOption = False,
) -> None:
    """Make a new picture of the subject from a prompt."""
    require("train")

    import numpy as np

    from ..generation.plan import Request
    from ..generation.recipes import plan_generation
    from ..imaging.photo import Photo
    from ..imaging.reading import list_photos
    from ..imaging.writing import check_destination, write_photo
    from ..training.loading import load_network
    from ..training.network import sample
    from ..vision import Networks, read_references

    files, blank = list_photos(reference), Photo(np.zeros((1, 1, 3), np.uint8))
    sampling.check_not_an_input(output, files)
    check_destination(output, blank)
    subject = sampling.subject_of(read_references(files), name, person, face, Networks())
    network = load_network(model, base)
    preset, request = network.preset, Request(prompt, view_megapixels=view_megapixels)
    plan = plan_generation(preset, subject, preset.picture_size(width, height), request)
    image = sample(network, plan, seed, steps, text_guidance, reference_guidance)
    write_photo(output, Photo.of(image[0].numpy()))
    report(as_json, {"output": str(output), "recipe": preset.recipe}, " ".join([*plan.notes, f"Wrote {output}"]))
