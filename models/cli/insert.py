"""`scenemate insert`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from . import sampling
from .extras import require_train
from .numbers import numbers
from .output import JsonOption, report


class Pose(str, Enum):
    keep = "keep"
    free = "free"


class Stand(str, Enum):
    front = "front"
    behind = "behind"
    over = "over"


def insert(
    scene: Annotated[Path, typer.Argument(help="The photo to put the subject in.", metavar="SCENE")],
    reference: sampling.References,
    output: sampling.Output,
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Where the subject goes, in pixels.")] = None,
    mask: Annotated[Path | None, typer.Option(help="Or a picture that is white where it goes.")] = None,
    protect: Annotated[Path | None, typer.Option(help="A picture that is white on what must not change.")] = None,
    reference_box: Annotated[
        list[str] | None, typer.Option(metavar="N:X,Y,W,H", help="Where the subject is in photo N. Repeatable.")
    ] = None,
    view: Annotated[int, typer.Option(min=0, help="The photo to paste, from 1. 0 takes the best fit.")] = 0,
    match_light: Annotated[float, typer.Option(min=0, max=1, help="How far it takes on the scene's light.")] = 1,
    shadow: Annotated[float, typer.Option(min=0, max=2, help="The strength of the contact shadow.")] = 1,
    model: Annotated[str | None, typer.Option(help=f"{sampling.MODEL_HELP} Without one, it pastes.")] = None,
    base: sampling.BaseOption = None,
    prompt: Annotated[
        str, typer.Option(help="For klein, added to its instruction; for AddMe, the clothes and action.")
    ] = "",
    name: sampling.Name = "",
    person: sampling.Person = False,
    face: sampling.FaceNumber = 0,
    stand: Annotated[
        Stand, typer.Option(help="For a person. In front, the others' faces stay; behind, all of the others does.")
    ] = Stand.front,
    pose: Annotated[
        Pose | None,
        typer.Option(help="For klein: finish a paste, or turn the subject. Default: by its kind, or a LoRA's own."),
    ] = None,
    resolution: Annotated[int, typer.Option(min=0, help="The window's side. 0 is the model's own.")] = 0,
    view_megapixels: sampling.ViewMegapixels = 0,
    seed: sampling.Seed = 0,
    steps: sampling.Steps = 0,
    text_guidance: sampling.TextGuidance = None,
    reference_guidance: sampling.ReferenceGuidance = None,
    as_json: JsonOption = False,
) -> None:
    """Put the subject into a scene with a model; or, with none, paste it in the scene's light with a shadow."""
    if (box is None) == (mask is None):
        raise InputError("Say where the subject goes with either --box X,Y,W,H or --mask FILE.")
    place = box and numbers(box, 4, "--box", "X,Y,W,H")
    corrections = [numbers(text, 5, "--reference-box", "N:X,Y,W,H") for text in reference_box or ()]
    if model:
        require_train()
    elif base or prompt or pose is Pose.free or steps or (text_guidance, reference_guidance) != (None, None):
        raise InputError(
            "A paste takes no base, prompt, free pose, steps or guidance. Give --model, or leave them out."
        )

    from ..generation.plan import Request
    from ..generation.recipes import plan_insertion
    from ..generation.recipes.paste import paste
    from ..imaging import Window, crop_window, stitch
    from ..imaging.box import Box
    from ..imaging.masks import box_mask, read_mask
    from ..imaging.pixels import size_of
    from ..imaging.reading import list_photos, read_photo
    from ..imaging.writing import check_destination, write_photo
    from ..vision import Networks, read_references
    from ..vision.bystanders import with_bystanders
    from ..vision.references import with_boxes

    files = list_photos(reference)
    sampling.check_not_an_input(output, (scene, mask, protect, *files))
    photo = read_photo(scene)
    check_destination(output, photo)
    placement = read_mask(mask) if mask else box_mask(size_of(photo.pixels), [[Box(*place or (0, 0, 0, 0))]])
    place_in_scene = photo.tensor(), placement, read_mask(protect) if protect else None
    window = crop_window(*place_in_scene)

    references = with_boxes(read_references(files), [(number, Box(*edges)) for number, *edges in corrections])
    networks = Networks()
    subject = sampling.subject_of(references, name, person, face, networks).recoloured(photo.from_srgb)

    def guarded(window: Window) -> tuple[Window, tuple[str, ...]]:
        is_guarded = subject.is_person and stand is not Stand.over
        return with_bystanders(window, networks, stand is Stand.behind) if is_guarded else (window, ())

    if model:
        from ..training.loading import load_network
        from ..training.network import sample

        network = load_network(model, base)
        preset, card = network.preset, network.card
        request = Request(
            prompt,
            pose=pose.value if pose else card.pose if card.lora else "auto",
            view=view,
            view_megapixels=view_megapixels,
        )
        window, notes = guarded(
            crop_window(*place_in_scene, resolution=resolution or preset.resolution, square=preset.square)
        )
        plan = plan_insertion(preset, subject, window, request)
        result = stitch(plan.window or window, sample(network, plan, seed, steps, text_guidance, reference_guidance))
        recipe, notes = str(preset.recipe), notes + plan.notes
    else:
        window, notes = guarded(window)
        result = paste(window, subject, view=view, match_light=match_light, shadow=shadow)
        recipe, notes = "paste", (*notes, "Pasted with no diffusion model, so the subject keeps its pose.")
    write_photo(output, photo.with_pixels(result.image[0].numpy()))

    views = [
        {"path": str(file), "box": [one.box.x, one.box.y, *one.box.size]}
        for file, one in zip(files, subject.views, strict=True)
    ]
    report(
        as_json,
        {"output": str(output), "recipe": recipe, "views": views},
        " ".join([*notes, *result.notes, f"Wrote {output}"]),
    )
