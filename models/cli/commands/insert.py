"""`scenemate insert`."""

from enum import Enum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from ...errors import InputError
from .. import placement_options, protect_options, subject_options
from ..extras import require
from ..output import JsonOption, report, warn

PASTED = "Pasted with no diffusion model, so the subject keeps its pose."


class Pose(str, Enum):
    keep = "keep"
    free = "free"


class Stand(str, Enum):
    front = "front"
    behind = "behind"
    over = "over"


def order_of(
    scene: Annotated[Path, typer.Argument(help="The photo to put the subject in.", metavar="SCENE")],
    reference: subject_options.References,
    output: subject_options.LayeredOutput,
    box: placement_options.Boxes = None,
    mask: placement_options.Mask = None,
    protect: protect_options.Protect = None,
    behind: protect_options.Behind = None,
    not_behind: protect_options.NotBehind = None,
    depth: protect_options.Depth = None,
    near_is: protect_options.NearIs = protect_options.NearTone.auto,
    step_back: protect_options.StepBack = 0,
    save_protect: protect_options.SaveProtect = None,
    reference_box: subject_options.Boxing = None,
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
    different_things: subject_options.DifferentThings = False,
    stand: Annotated[
        Stand, typer.Option(help="For a person. In front, the others' faces stay; behind, all of the others does.")
    ] = Stand.front,
    pose: Annotated[
        Pose | None,
        typer.Option(help="For klein: finish a paste, or turn the subject. Default: by its kind, or a LoRA's own."),
    ] = None,
    reach: placement_options.Reach = 0.5,
    resolution: subject_options.Resolution = 0,
    max_views: subject_options.MaxViews = 3,
    view_megapixels: subject_options.ViewMegapixels = 0,
    replace_prompt: subject_options.ReplacePrompt = False,
    candidates: Annotated[int, typer.Option(min=1, max=64, help="Samples so many, and keeps the most faithful.")] = 1,
    softness: subject_options.Softness = 0.3,
    detail: Annotated[float, typer.Option(min=0, max=1, help="How much of the photo's own detail goes back.")] = 1,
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
) -> Any:  # an `Order`. typer looks the name up, and importing it would slow `--help`
    """Put the subject into a scene with a model; or, with none, paste it in the scene's light with a shadow."""
    aim, white_point = placement_options.point(shadow_to, "--shadow-to"), placement_options.point(white, "--white")
    if shadow_softness is not None and not aim:
        raise InputError("--shadow-softness is for an aimed shadow. Give --shadow-to X,Y too.")
    is_guided = (text_guidance, reference_guidance) != (None, None)
    if model:
        require("train")
    elif base or prompt or pose is Pose.free or steps or is_guided or candidates > 1:
        raise InputError(
            "A paste takes no base, prompt, free pose, steps, guidance or candidates. Give --model, or leave them out."
        )
    boxes = placement_options.boxes_or_mask(box, mask)

    from ...generation.plan import Request
    from ...imaging import Placement
    from ...inference.jobs import JobOptions, Sampling
    from ...inference.orders import Order
    from ...inference.steps import Company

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
    options = JobOptions(
        company=Company(stand.value),
        request=Request(prompt, replace_prompt, pose.value if pose else "auto", view, max_views, view_megapixels),
        placement=placement,
        reach=reach,
        resolution=resolution,
        sampling=Sampling(seed, steps, text_guidance, reference_guidance),
        candidates=candidates,
        softness=softness,
        detail=detail,
    )
    front = protect_options.front_of(protect, behind, not_behind, depth, near_is, step_back)
    marks = reference_box, reference_add, reference_remove
    subject = subject_options.subject_photos(reference, *marks, person, face, different_things)
    chosen = (model, base) if model else None
    return Order(scene, output, boxes, mask, front, subject, name, chosen, options, restore, layers, save_protect)


@wraps(order_of)  # its options are the command's, and the columns of a batch
def insert(**options: Any) -> None:
    order = order_of(**options)
    order.check()

    from ...inference.workshop import Workshop
    from ...vision.reference_photos import reference_files

    outcome = Workshop().carry_out(order)
    assert order.subject and outcome.subject
    for note in outcome.subject.notes:
        warn(note)
    files = list(reference_files(order.subject.paths))
    views = [
        {"path": str(file), "box": [one.box.x, one.box.y, *one.box.size]}
        for file, one in zip(files, outcome.subject.sketches, strict=True)
    ]
    used = [f"Used view {number}, {files[number - 1].name}." for number in outcome.views]
    report(
        options["as_json"],
        {"output": str(order.output), "recipe": outcome.recipe, "views": views, "used_views": outcome.views},
        " ".join([*[PASTED] * (not order.model), *used, *outcome.notes, f"Wrote {order.output}"]),
    )
