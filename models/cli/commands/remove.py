"""`scenemate remove`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import placement_options, protect_options, subject_options
from ..extras import require
from ..output import JsonOption, report


def remove(
    scene: Annotated[Path, typer.Argument(help="The photo to take something out of.", metavar="SCENE")],
    model: Annotated[str, typer.Option(help=subject_options.MODEL_HELP)],
    output: subject_options.LayeredOutput,
    box: placement_options.Boxes = None,
    mask: placement_options.Mask = None,
    protect: protect_options.Protect = None,
    base: subject_options.BaseOption = None,
    prompt: Annotated[str, typer.Option(help="For klein, added to its instruction: 'It is a red car'.")] = "",
    replace_prompt: subject_options.ReplacePrompt = False,
    reach: placement_options.Reach = 0.5,
    resolution: subject_options.Resolution = 0,
    softness: subject_options.Softness = 0.3,
    seed: subject_options.Seed = 0,
    steps: subject_options.Steps = 0,
    text_guidance: subject_options.TextGuidance = None,
    as_json: JsonOption = False,
) -> None:
    """Take an object and its shadow out of a scene, with a removal checkpoint or FLUX.2 klein."""
    require("train")
    boxes = placement_options.boxes_or_mask(box, mask)

    from ...generation.plan import Request
    from ...inference.jobs import JobOptions, Sampling
    from ...inference.orders import Front, Order
    from ...inference.workshop import Workshop

    options = JobOptions(
        task="removal",
        request=Request(prompt, replace_prompt),
        reach=reach,
        resolution=resolution,
        sampling=Sampling(seed, steps, text_guidance),
        softness=softness,
    )
    order = Order(scene, output, boxes, mask, Front(protect), model=(model, base), options=options)
    order.check()
    outcome = Workshop().carry_out(order)
    report(as_json, {"output": str(output), "recipe": outcome.recipe}, " ".join([*outcome.notes, f"Wrote {output}"]))
