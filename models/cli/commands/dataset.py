"""`scenemate dataset`."""

from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ..extras import require
from ..library_options import EncoderOption, High, Low, RayOption, join_cluster, mined
from ..output import JsonOption, report

FEW = 1000  # examples; the paper's smallest set, COCO's, has about 17,000 objects with three references
DOWNLOAD = (
    "img2dataset {} --input_format parquet --url_col url --caption_col caption --image_size 512 "
    "--resize_mode keep_ratio --output_folder photos"
)
BACKGROUNDS = "pairs, a removal checkpoint, a folder that another tool filled, classical (for dry runs) or none"


def dataset(
    output: Annotated[Path, typer.Option(help="A new folder for the dataset, or that of an unfinished one.")],
    library: Annotated[Path | None, typer.Option(help="From `scenemate index`.")] = None,
    backgrounds: Annotated[str | None, typer.Option(help=f"The scenes without their objects: {BACKGROUNDS}.")] = None,
    base: Annotated[str | None, typer.Option(help="The removal checkpoint's base model, if it has moved.")] = None,
    captioner: Annotated[str | None, typer.Option(help="A BLIP model, for photos with no .txt beside them.")] = None,
    min_references: Annotated[
        int, typer.Option(min=0, max=3, help="Leave out objects with fewer. 0 takes all, with none, to train removal.")
    ] = 1,
    low: Low = None,
    high: High = None,
    encoder: EncoderOption = None,
    held_out: Annotated[float, typer.Option(min=0, max=0.5, help="The share that is not trained on.")] = 0.02,
    export: Annotated[
        bool, typer.Option("--export", help="Write photos and masks for another tool to make the backgrounds from.")
    ] = False,
    rendered: Annotated[int, typer.Option(min=0, help="In place of a library: this many made-up objects.")] = 0,
    people_list: Annotated[
        Path | None,
        typer.Option("--list", help="For AddMe: filter this Parquet or CSV list of photos, for img2dataset."),
    ] = None,
    people: Annotated[
        Path | None, typer.Option(help="For AddMe: img2dataset's output, or any folder of photos.")
    ] = None,
    figures: Annotated[int, typer.Option(min=0, help="For AddMe: this many made-up people.")] = 0,
    seed: Annotated[int, typer.Option(min=0, help="For the split, and for made-up objects.")] = 0,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn a library's recurrences, or photos of people, into training examples."""
    if sum(map(bool, (library, rendered, people_list, people, figures))) != 1:
        raise InputError("Give one of --library FILE, --people FOLDER, --list FILE, --rendered N and --figures N.")
    if not library and (backgrounds or export or ray or (captioner and not people)):
        raise InputError(
            "--backgrounds, --export and --ray are for a library, and --captioner for photos. Leave them out."
        )
    if library and bool(backgrounds) == export:
        raise InputError(f"Give either --backgrounds ({BACKGROUNDS}), or --export to have another tool make them.")
    require("train")

    from ...datasets.backgrounds import CLASSICAL, Target, export_targets
    from ...datasets.examples import HELD_OUT, TRAIN
    from ...datasets.from_library import Makers, Recurring, Sources, library_dataset, recurring_objects
    from ...datasets.from_people import people_dataset
    from ...datasets.resuming import check_free
    from ...io.atomic import check_unused
    from ...io.disk_cache import DiskCache
    from ...networks import Networks
    from ...proof.rendered import figures_dataset, objects_dataset

    (check_free if people or backgrounds else check_unused)(output)
    if people_list:
        return _filtered(people_list, output, as_json)
    skipped: list[str] = []
    if people:
        result = people_dataset(people, output, captioner, held_out, seed, skipped)
    elif library:
        makers = Makers(Sources(backgrounds or "none", base, captioner), Networks(cache=DiskCache(None)))

        def search() -> list[Recurring]:
            return recurring_objects(mined(library, encoder, low, high, ray), min_references)

        if export:
            count = export_targets(output, (Target.read(one.path, one.box) for one in search()))
            advice = "Save each result under its image's name in one folder, and give that as --backgrounds."
            report(as_json, {"output": str(output), "images": count}, f"Wrote {count} images and masks. {advice}")
            return
        if ray:
            join_cluster(ray)
            from ...cluster.sharded_dataset import write_sharded_parts
        writer = write_sharded_parts if ray else None
        options = {"min-references": min_references, "low": low, "high": high, "encoder": encoder and encoder.name}
        result, skipped = library_dataset(output, library, search, options, makers, held_out, seed, writer)
    else:
        result = (figures_dataset if figures else objects_dataset)(output, figures or rendered, held_out, seed)

    counts, sheet = result.counts, output / "sheet.png"
    sentences = [f"Wrote {counts[TRAIN]} examples to train on and {counts[HELD_OUT]} held out. Look at {sheet}."]
    if skipped:
        sentences.append(f"{len(skipped)} were passed over, the first because: {skipped[0]}")
    if result.made["backgrounds"] == CLASSICAL:
        sentences.append("Classical inpainting leaves shadows and smears, so this is for a dry run only.")
    elif counts[TRAIN] < FEW:
        sentences.append("So few are enough to try training out, but not to learn subjects that are not among them.")
    document = {"output": str(output), "examples": counts, "with": result.complete, "skipped": skipped}
    report(as_json, document | {"backgrounds": result.made["backgrounds"], "sheet": str(sheet)}, " ".join(sentences))


def _filtered(source: Path, output: Path, as_json: bool) -> None:
    from ...datasets.photo_list import LIST, write_filtered

    counts, file = write_filtered(source, output), output / LIST
    sentence = (
        f"{min(counts.values())} of {counts['listed']} rows pass. Download them, and give that folder as --people:"
    )
    report(as_json, {"output": str(file), "rows": counts}, sentence + "\n" + DOWNLOAD.format(f'"{file}"'))
