"""The options of the commands that take a subject and may sample with a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError
from .numbers import numbers
from .output import warn

if TYPE_CHECKING:
    from ..inference.orders import SubjectPhotos
    from ..networks import Networks
    from ..vision import Reference, Subject

MODEL_HELP = (
    "A checkpoint from `scenemate train`, or FLUX.2 klein: a folder in diffusers' layout, or its name on the hub."
)

References = Annotated[list[Path], typer.Option(help="A photo of the subject, or a folder of them. Repeatable.")]
Boxing = Annotated[
    list[str] | None, typer.Option(metavar="N:X,Y,W,H", help="Where the subject is in photo N. Repeatable.")
]
Adding = Annotated[
    list[str] | None, typer.Option(metavar="N:X,Y", help="A pixel of photo N that belongs to the subject. Repeatable.")
]
Removing = Annotated[
    list[str] | None, typer.Option(metavar="N:X,Y", help="A pixel of photo N that does not. Repeatable.")
]
Output = Annotated[Path, typer.Option(help="The file to write: .png, .tif, .webp or .jpg.")]
LayeredOutput = Annotated[Path, typer.Option(help="The file to write: .png, .tif, .webp, .jpg, or .psd for layers.")]
DifferentThings = Annotated[
    bool, typer.Option("--different-things", help="The photos show different things. Each is cut out by itself.")
]
BaseOption = Annotated[str | None, typer.Option(help="Where a checkpoint's base model is, if not where it was.")]
Name = Annotated[str, typer.Option(help="What the subject is, for klein's prompt: 'red backpack'.")]
Person = Annotated[bool, typer.Option("--person", help="The subject is a person, known by the face.")]
FaceNumber = Annotated[
    int, typer.Option(min=0, help="In photos with several faces: which, from the left. 0 is the largest.")
]
ViewMegapixels = Annotated[
    float,
    typer.Option(min=0, max=8, help="For klein: of all views together. 0 is 1 for one view and 0.75 for several."),
]
MaxViews = Annotated[int, typer.Option(min=1, max=8, help="The most views that the model sees.")]
ReplacePrompt = Annotated[
    bool, typer.Option("--replace-prompt", help="Send the prompt alone, without the built-in instruction.")
]
Resolution = Annotated[int, typer.Option(min=0, max=4096, help="The window's side. 0 is the model's own.")]
Softness = Annotated[
    float, typer.Option(min=0, max=1, help="The outer share of the reach over which a model's change fades out.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**64 - 1, help="The same seed gives the same result.")]
Steps = Annotated[int, typer.Option(min=0, max=200, help="Sampling steps. 0 is the model's own number.")]
TextGuidance = Annotated[float | None, typer.Option(min=0, max=30, help="The usual cfg. Default: the model's own.")]
ReferenceGuidance = Annotated[
    float | None, typer.Option(min=0, max=10, help="Above 1, it pushes towards the subject. Default: the model's own.")
]


def chosen_subject(
    references: Sequence["Reference"], name: str, person: bool, face: int, networks: "Networks"
) -> "Subject":
    from ..vision.kinds import subject_of

    subject = subject_of(references, networks, "person" if person or face else "object", name, face)
    for note in subject.notes:
        warn(note)
    return subject


def subject_photos(
    paths: Sequence[Path],
    boxes: list[str] | None,
    adding: list[str] | None,
    removing: list[str] | None,
    person: bool,
    face: int,
    different_things: bool,
) -> "SubjectPhotos":
    from ..imaging.box import Box
    from ..inference.orders import SubjectPhotos
    from ..vision import Click

    if different_things and (person or face):
        raise InputError("--different-things cannot go with --person or --face. Leave one of them out.")
    corrections = (numbers(text, 5, "--reference-box", "N:X,Y,W,H") for text in boxes or ())
    clicks = (
        (number, Click(x, y, option == "--reference-add"))
        for texts, option in ((adding, "--reference-add"), (removing, "--reference-remove"))
        for number, x, y in (numbers(text, 3, option, "N:X,Y") for text in texts or ())
    )
    return SubjectPhotos(
        tuple(paths),
        tuple((number, Box(*edges)) for number, *edges in corrections),
        tuple(clicks),
        "different things" if different_things else "person" if person or face else "object",
        face,
    )
