"""Pages that are one file each: their pictures are inside, and all text in them stays text."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image, ImageDraw

from ..imaging.box import Box
from ..io.documents import write_text
from ..io.reading import read_reduced
from .samples import Evaluation, Sample

ROWS = 200  # samples whose pictures a report shows, evenly spread
THUMBNAIL = 256


def embedded(file: Path, side: int, box: Box | None = None) -> str:
    """Encoded anew, so that nothing of the file tells what made it."""
    pixels, size = read_reduced(file, side)
    image, data = Image.fromarray(pixels), BytesIO()
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    if box:
        ImageDraw.Draw(image).rectangle(box.rescaled(size, image.size).edges, outline="#4af", width=2)
    image.save(data, "JPEG", quality=90)
    return "data:image/jpeg;base64," + b64encode(data.getvalue()).decode()


def write_page(path: Path, template: str, **values: Any) -> None:
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True)
    write_text(path, pages.get_template(template).render(**values))


def write_report(evaluation: Evaluation, report: dict[str, Any]) -> None:
    results = {method: evaluation.results(method) for method in report["methods"]}

    def row(sample: Sample) -> dict[str, Any]:
        given = [(evaluation.file(name), None) for name in sample.references[:3]]
        given += [(evaluation.file(sample.scene), sample.place)] if sample.scene else []  # type: ignore[list-item]
        return {
            "sample": sample,
            "given": [embedded(file, THUMBNAIL if box else THUMBNAIL // 3, box) for file, box in given],
            "truth": sample.has_truth and embedded(evaluation.file(sample.real), THUMBNAIL),
            "results": {
                name: embedded(own[sample.name], THUMBNAIL) for name, own in results.items() if sample.name in own
            },
        }

    shown = evaluation.samples[:: -(-len(evaluation.samples) // ROWS)]
    write_page(evaluation.folder / "report.html", "report.html", report=report, samples=list(map(row, shown)))
