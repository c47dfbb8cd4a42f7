"""`scenemate insert`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from .output import JsonOption, report


def insert(
    scene: Annotated[Path, typer.Argument(help="The photo to put the subject in.", metavar="SCENE")],
    reference: Annotated[list[Path], typer.Option(help="A photo of the subject, or a folder of them. Repeatable.")],
    output: Annotated[Path, typer.Option(help="The file to write: .png, .tif, .webp or .jpg.")],
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Where the subject goes, in pixels.")] = None,
    mask: Annotated[Path | None, typer.Option(help="Or a picture that is white where it goes.")] = None,
    protect: Annotated[Path | None, typer.Option(help="A picture that is white on what must not change.")] = None,
    reference_box: Annotated[
        list[str] | None, typer.Option(metavar="N:X,Y,W,H", help="Where the subject is in photo N. Repeatable.")
    ] = None,
    view: Annotated[int, typer.Option(min=0, help="The photo to paste, from 1. 0 takes the best fit.")] = 0,
    match_light: Annotated[float, typer.Option(min=0, max=1, help="How far it takes on the scene's light.")] = 1,
    shadow: Annotated[float, typer.Option(min=0, max=2, help="The strength of the contact shadow.")] = 1,
    as_json: JsonOption = False,
) -> None:
    """Paste the subject into a scene, in its light and with a contact shadow. No diffusion model is used."""
    if (box is None) == (mask is None):
        raise InputError("Say where the subject goes with either --box X,Y,W,H or --mask FILE.")
    place = box and _numbers(box, 4, "--box", "X,Y,W,H")
    corrections = [_numbers(text, 5, "--reference-box", "N:X,Y,W,H") for text in reference_box or ()]

    from ..generation.recipes.paste import paste
    from ..imaging import crop_window
    from ..imaging.box import Box
    from ..imaging.masks import box_mask, read_mask
    from ..imaging.pixels import size_of
    from ..imaging.reading import list_photos, read_photo
    from ..imaging.writing import check_destination, write_photo
    from ..vision import make_subject, read_references
    from ..vision.references import with_boxes

    files = list_photos(reference)
    for source in (scene, mask, protect, *files):
        if source and source.exists() and output.exists() and output.samefile(source):
            raise InputError(f"The output {output} is one of the inputs, and would be lost. Give it another name.")
    photo = read_photo(scene)
    check_destination(output, photo)
    placement = read_mask(mask) if mask else box_mask(size_of(photo.pixels), [[Box(*place or (0, 0, 0, 0))]])
    window = crop_window(photo.tensor(), placement, read_mask(protect) if protect else None)

    references = with_boxes(read_references(files), [(number, Box(*edges)) for number, *edges in corrections])
    subject = make_subject(references).recoloured(photo.from_srgb)
    result = paste(window, subject, view=view, match_light=match_light, shadow=shadow)
    write_photo(output, photo.with_pixels(result.image[0].numpy()))

    views = [
        {"path": str(file), "box": [one.box.x, one.box.y, *one.box.size]}
        for file, one in zip(files, subject.views, strict=True)
    ]
    report(
        as_json,
        {"output": str(output), "recipe": "paste", "views": views},
        " ".join(["Pasted with no diffusion model, so the subject keeps its pose.", *result.notes, f"Wrote {output}"]),
    )


def _numbers(text: str, count: int, option: str, form: str) -> list[int]:
    parts = re.split(r"[,;:\s]+", text.strip(" ()[]"))
    if len(parts) != count or not all(re.fullmatch(r"-?\d{1,9}(\.\d*)?", part) for part in parts):
        raise InputError(f"{option} is '{text}', but must be {count} numbers in the form {form}, in pixels.")
    return [round(float(part)) for part in parts]
