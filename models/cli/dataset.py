"""`scenemate dataset`."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from .extras import require_train
from .library import EncoderOption, Low, _catalogue
from .output import JsonOption, report

FEW = 1000  # examples; the paper's smallest set, COCO's, has about 17,000 objects with three references
BACKGROUNDS = "pairs, a removal checkpoint, a folder that another tool filled, classical (for dry runs) or none"


def dataset(
    output: Annotated[Path, typer.Option(help="A new folder for the dataset.")],
    library: Annotated[Path | None, typer.Option(help="From `scenemate index`.")] = None,
    backgrounds: Annotated[str | None, typer.Option(help=f"The scenes without their objects: {BACKGROUNDS}.")] = None,
    base: Annotated[str | None, typer.Option(help="The removal checkpoint's base model, if it has moved.")] = None,
    captioner: Annotated[str | None, typer.Option(help="A BLIP model, for photos with no .txt beside them.")] = None,
    min_references: Annotated[
        int, typer.Option(min=0, max=3, help="Leave out objects with fewer. 0 takes all, with none, to train removal.")
    ] = 1,
    low: Low = None,
    high: Annotated[float | None, typer.Option(min=-1, max=1, help="The most. Default: the encoder's own.")] = None,
    encoder: EncoderOption = None,
    held_out: Annotated[float, typer.Option(min=0, max=0.5, help="The share that is not trained on.")] = 0.02,
    export: Annotated[
        bool, typer.Option("--export", help="Write photos and masks for another tool to make the backgrounds from.")
    ] = False,
    rendered: Annotated[int, typer.Option(min=0, help="In place of a library: this many made-up objects.")] = 0,
    seed: Annotated[int, typer.Option(min=0, help="For the split, and for made-up objects.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Turn a library's recurrences into training examples."""
    if bool(library) == bool(rendered):
        raise InputError("Give either --library FILE, or --rendered N for made-up objects.")
    if rendered and (backgrounds or captioner or export):
        raise InputError("Rendered examples come with their backgrounds and captions. Leave those options out.")
    if library and bool(backgrounds) == export:
        raise InputError(f"Give either --backgrounds ({BACKGROUNDS}), or --export to have another tool make them.")
    require_train()

    from ..training.examples import HELD_OUT, TRAIN, held_out_groups, write_dataset
    from ..training.files import check_unused

    check_unused(output)
    skipped: list[str] = []
    if library:
        from ..recurrence import mine
        from ..training.backgrounds import CLASSICAL, Target, backgrounds_from, export_targets
        from ..training.captions import load_captioner
        from ..training.mined import cutter, mined_examples, recurring_objects

        source = backgrounds_from(backgrounds or "none", base)
        objects = recurring_objects(mine(_catalogue(library, encoder, low, high)), min_references)
        if export:
            count = export_targets(output, (Target.read(one.path, one.box) for one in objects))
            advice = "Save each result under its image's name in one folder, and give that as --backgrounds."
            report(as_json, {"output": str(output), "images": count}, f"Wrote {count} images and masks. {advice}")
            return
        examples = mined_examples(objects, source, cutter(), load_captioner(captioner) if captioner else None, skipped)
        groups, dry_run = [one.group for one in objects], source.label == CLASSICAL
        made = {"source": library.name, "backgrounds": source.label, "captions": captioner or "text files"}
    else:
        from ..training.things import SHOTS, rendered_examples

        examples, groups, dry_run = rendered_examples(rendered, seed), list(range(rendered)) * SHOTS, False
        made = dict.fromkeys(("source", "backgrounds", "captions"), "rendered")
    result = write_dataset(output, examples, held_out_groups(groups, held_out, seed), made | {"seed": seed})

    counts, sheet = result.counts, output / "sheet.png"
    sentences = [f"Wrote {counts[TRAIN]} examples to train on and {counts[HELD_OUT]} held out. Look at {sheet}."]
    if skipped:
        sentences.append(f"{len(skipped)} objects were passed over, the first because: {skipped[0]}")
    if dry_run:
        sentences.append("Classical inpainting leaves shadows and smears, so this is for a dry run only.")
    elif counts[TRAIN] < FEW:
        sentences.append("So few are enough to try training out, but not to learn objects that are not among them.")
    document = {"output": str(output), "examples": counts, "with": result.complete, "skipped": skipped}
    report(as_json, document | {"backgrounds": made["backgrounds"], "sheet": str(sheet)}, " ".join(sentences))
