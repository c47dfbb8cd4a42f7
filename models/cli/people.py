"""What `scenemate dataset` does for people."""

from pathlib import Path
from typing import Any

from .output import report

DOWNLOAD = (
    "img2dataset {} --input_format parquet --url_col url --caption_col caption --image_size 512 "
    "--resize_mode keep_ratio --output_folder photos"
)


def filtered_list(source: Path, output: Path, as_json: bool) -> None:
    from ..training.files import new_folder
    from ..training.people import plot_filters
    from ..training.people_list import filter_list

    with new_folder(output) as unfinished:
        counts = filter_list(source, unfinished / "list.parquet")
        plot_filters(counts, unfinished / "filters.png")
    file = output / "list.parquet"
    sentence = (
        f"{min(counts.values())} of {counts['listed']} rows pass. Download them, and give that folder as --people:"
    )
    report(as_json, {"output": str(file), "rows": counts}, sentence + "\n" + DOWNLOAD.format(f'"{file}"'))


def people_dataset(
    folder: Path, output: Path, captioner: str | None, held_out: float, seed: int, skipped: list[str]
) -> Any:
    from ..training.captions import load_captioner
    from ..training.examples import Share, write_dataset
    from ..training.people import Statistics, people_examples
    from ..vision import Networks

    networks, statistics = Networks(), Statistics()
    examples = people_examples(folder, networks, load_captioner(captioner) if captioner else None, statistics, skipped)
    made = {"source": folder.resolve().name, "backgrounds": "none", "captions": captioner or "text files"}
    dataset = write_dataset(output, examples, Share(held_out, seed), made | {"seed": seed, "faces": True})
    statistics.write(output)
    return dataset
