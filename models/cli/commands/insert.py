"""`scenemate insert`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from .. import placement_options, protect_options, subject_options
from ..extras import require
from ..numbers import numbers
from ..output import JsonOption, report

PASTED = "Pasted with no diffusion model, so the subject keeps its pose."


class Pose(str, Enum):
    keep = "keep"
    free = "free"


class Stand(str, Enum):
    front = "front"
    behind = "behind"
    over = "over"


def insert(
    scene: Annotated[Path, typer.Argument(help="The photo to put the subject in.", metavar="SCENE")],
    reference: subject_options.References,
    output: subject_options.Output,
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Where the subject goes, in pixels.")] = None,
    mask: Annotated[Path | None, typer.Option(help="Or a picture that is white where it goes.")] = None,
    protect: protect_options.Protect = None,
    behind: protect_options.Behind = None,
    not_behind: protect_options.NotBehind = None,
    depth: protect_options.Depth = None,
    near_is: protect_options.NearIs = protect_options.NearTone.auto,
    step_back: protect_options.StepBack = 0,
    save_protect: protect_options.SaveProtect = None,
    reference_box: Annotated[
        list[str] | None, typer.Option(metavar="N:X,Y,W,H", help="Where the subject is in photo N. Repeatable.")
    ] = None,
    reference_add: subject_options.Adding = None,
    reference_remove: subject_options.Removing = None,
    view: Annotated[int, typer.Option(min=0, help="The photo to paste, from 1. 0 takes the one that suits.")] = 0,
    match_light: Annotated[float, typer.Option(min=0, max=1, help="How far it takes on the scene's light.")] = 1,
    shadow: Annotated[float, typer.Option(min=0, max=2, help="The strength of the shadow.")] = 1,
    shadow_to: placement_options.ShadowTo = None,
    shadow_softness: placement_options.ShadowSoftness = None,
    reflection: placement_options.Reflection = 0,
    rotate: placement_options.Rotate = 0,
    mirror: placement_options.Mirror = False,
    white: placement_options.White = None,
    exposure: placement_options.Exposure = 0,
    warmth: placement_options.Warmth = 0,
    lock_colour: placement_options.LockColour = False,
    model: Annotated[str | None, typer.Option(help=f"{subject_options.MODEL_HELP} Without one, it pastes.")] = None,
    base: subject_options.BaseOption = None,
    prompt: Annotated[
        str, typer.Option(help="For klein, added to its instruction; for AddMe, the clothes and action.")
    ] = "",
    name: subject_options.Name = "",
    person: subject_options.Person = False,
    face: subject_options.FaceNumber = 0,
    stand: Annotated[
        Stand, typer.Option(help="For a person. In front, the others' faces stay; behind, all of the others does.")
    ] = Stand.front,
    pose: Annotated[
        Pose | None,
        typer.Option(help="For klein: finish a paste, or turn the subject. Default: by its kind, or a LoRA's own."),
    ] = None,
    resolution: Annotated[int, typer.Option(min=0, help="The window's side. 0 is the model's own.")] = 0,
    view_megapixels: subject_options.ViewMegapixels = 0,
    seed: subject_options.Seed = 0,
    steps: subject_options.Steps = 0,
    text_guidance: subject_options.TextGuidance = None,
    reference_guidance: subject_options.ReferenceGuidance = None,
    restore: Annotated[
        bool, typer.Option("--restore", help="After a model: put the references' lettering back.")
    ] = False,
    layers: Annotated[
        bool, typer.Option("--layers", help="Also write its -subject, -shadow and -effects.png.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Put the subject into a scene with a model; or, with none, paste it in the scene's light with a shadow."""
    if (box is None) == (mask is None):
        raise InputError("Say where the subject goes with either --box X,Y,W,H or --mask FILE.")
    place = box and numbers(box, 4, "--box", "X,Y,W,H")
    aim, white_point = placement_options.point(shadow_to, "--shadow-to"), placement_options.point(white, "--white")
    if shadow_softness is not None and not aim:
        raise InputError("--shadow-softness is for an aimed shadow. Give --shadow-to X,Y too.")
    corrections = [numbers(text, 5, "--reference-box", "N:X,Y,W,H") for text in reference_box or ()]
    if model:
        require("train")
    elif base or prompt or pose is Pose.free or steps or (text_guidance, reference_guidance) != (None, None):
        raise InputError(
            "A paste takes no base, prompt, free pose, steps or guidance. Give --model, or leave them out."
        )

    from ...arrays import size_of, to_bytes
    from ...generation.plan import Request
    from ...imaging import Placement, crop_window
    from ...imaging.box import Box
    from ...imaging.masks import box_mask, read_mask
    from ...imaging.split_layers import split_layers
    from ...inference.jobs import Job, Sampling, inserted
    from ...inference.steps import Company, next_protect
    from ...io.photo import Photo
    from ...io.reading import list_photos, read_photo
    from ...io.writing import check_destination, write_photo
    from ...networks import Networks
    from ...vision import read_references
    from ...vision.reference_photos import with_boxes, with_clicks
    from ...vision.restore.detail import restore_in_place

    files = list_photos(reference)
    layer_files = [output.with_name(f"{output.stem}-{part}.png") for part in ("subject", "shadow", "effects") if layers]
    for file in (output, *layer_files, *filter(None, [save_protect])):
        subject_options.check_not_an_input(file, (scene, mask, protect, depth, *files))
    photo = read_photo(scene)
    check_destination(output, photo)
    if save_protect:
        check_destination(save_protect, Photo(photo.pixels[..., :1]))
        if save_protect.resolve() == output.resolve():
            raise InputError("--save-protect and --output name the same file. Give the mask another name.")
    placement = Placement(
        turn=rotate,
        mirror=mirror,
        shadow=shadow,
        shadow_to=aim,
        shadow_softness=Placement.shadow_softness if shadow_softness is None else shadow_softness,
        reflection=reflection,
        match_light=match_light,
        white=white_point,
        exposure=exposure,
        warmth=warmth,
        lock_colour=lock_colour,
    )
    where = read_mask(mask) if mask else box_mask(size_of(photo.pixels), [[Box(*place or (0, 0, 0, 0))]])
    place_in_scene = photo.tensor(), where, read_mask(protect, white_marks=True) if protect else None
    # A placement that cannot work is said before any network is loaded.
    crop_window(*place_in_scene, placement=placement)

    references = with_boxes(read_references(files), [(number, Box(*edges)) for number, *edges in corrections])
    references = with_clicks(references, subject_options.reference_clicks(reference_add, reference_remove))
    networks = Networks()
    protected = protect_options.in_front(*place_in_scene, behind, not_behind, depth, near_is, step_back, networks)
    subject = subject_options.chosen_subject(references, name, person, face, networks).recoloured(photo.from_srgb)

    diffusion = None
    if model:
        from ...inference.checkpoints import load_model

        diffusion = load_model(model, base)
    job = Job(
        *place_in_scene[:2],
        protected,
        company=Company(stand.value),
        request=Request(prompt, pose=pose.value if pose else "auto", view=view, view_megapixels=view_megapixels),
        placement=placement,
        resolution=resolution,
        sampling=Sampling(seed, steps, text_guidance, reference_guidance),
    )
    result, window = inserted(job, subject, diffusion, networks)
    notes: tuple[str, ...]
    recipe, notes = (diffusion.preset.recipe, ()) if diffusion else ("paste", (PASTED,))
    used = [int(view) for view in result.views if view.isdigit()]
    notes += tuple(f"Used view {number}, {files[number - 1].name}." for number in used)
    image = result.image[0].numpy()
    if restore:
        places = [region.box for crop in window.crops for region in crop.regions]
        notes += tuple(restore_in_place(image, places, subject, result.matte[0].numpy()))
    write_photo(output, photo.with_pixels(image))
    if save_protect:
        write_photo(save_protect, Photo(to_bytes(next_protect(window, result)[0].numpy())[..., None]))
    if layers:
        split = split_layers(place_in_scene[0], result.image, result.matte, result.shadow)
        for file, layer in zip(layer_files, (split.subject, split.shadow, split.effects), strict=True):
            write_photo(file, photo.with_pixels(layer[0].numpy().clip(0, 1)))

    views = [
        {"path": str(file), "box": [one.box.x, one.box.y, *one.box.size]}
        for file, one in zip(files, subject.sketches, strict=True)
    ]
    report(
        as_json,
        {"output": str(output), "recipe": recipe, "views": views, "used_views": used},
        " ".join([*notes, *result.notes, f"Wrote {output}"]),
    )
