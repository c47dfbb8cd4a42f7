"""`scenemate evaluate`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ..extras import require
from ..library_options import EncoderOption
from ..output import JsonOption, report, with_interval
from ..subject_options import BaseOption, Seed

FROM = "A folder, or a name on the hub."


class Benchmark(str, Enum):
    insertion = "insertion"
    dreambench = "dreambench"
    addme = "addme"
    addme_masks = "addme-masks"


def evaluate(
    benchmark: Annotated[Benchmark, typer.Argument(help="ObjectMate's two, or AddMe's.", metavar="BENCHMARK")],
    data: Annotated[Path, typer.Argument(help="The benchmark's folder of photos.", metavar="DATA")],
    output: Annotated[Path, typer.Option(help="The evaluation's folder. Run again, it resumes and adds methods.")],
    model: Annotated[list[str] | None, typer.Option(help="paste, a checkpoint of ours, or klein. Repeatable.")] = None,
    base: BaseOption = None,
    workflow: Annotated[list[Path] | None, typer.Option(help="A workflow from Export (API). Repeatable.")] = None,
    server: Annotated[str | None, typer.Option(help="The ComfyUI that runs it, as in 127.0.0.1:8188.")] = None,
    results: Annotated[list[Path] | None, typer.Option(help="A folder of another tool's results. Repeatable.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="Take only the first so many samples. 0 is all.")] = 0,
    seed: Seed = 0,
    encoder: EncoderOption = None,
    clip: Annotated[str, typer.Option(help=FROM)] = "openai/clip-vit-base-patch32",
    dino: Annotated[str, typer.Option(help=FROM)] = "facebook/dino-vits16",
    detector: Annotated[str, typer.Option(help=f"Grounding DINO. {FROM}")] = "IDEA-Research/grounding-dino-tiny",
    inception: Annotated[str, typer.Option(help=f"In timm's format. {FROM}")] = "timm/inception_v3.tv_in1k",
    as_json: JsonOption = False,
) -> None:
    """Run methods on a paper's benchmark and score them. With no method, write the samples for another tool."""
    if bool(workflow) != bool(server):
        raise InputError("--workflow and --server go together. The benchmark's photos are uploaded to that server.")
    require("evaluate")

    from ...evaluation import methods
    from ...evaluation.metric_models import MetricModels
    from ...evaluation.metrics import Scorer
    from ...evaluation.pages import write_report
    from ...evaluation.protocols import prepared
    from ...evaluation.samples import FORMAT, SAMPLES
    from ...evaluation.scoring import report_of
    from ...evaluation.workflow import workflow_method
    from ...networks import Networks
    from ...vision import open_encoder

    used, networks = open_encoder(encoder), Networks()
    evaluation = prepared(benchmark.value, data, output, limit, networks)
    subjects = methods.subjects_of(evaluation, networks)
    chosen = [methods.finished_results(one) for one in results or ()]
    chosen += [workflow_method(one, str(server), evaluation) for one in workflow or ()]
    chosen += [methods.our_model(one, base, evaluation, subjects, networks) for one in model or ()]
    while chosen:  # each model is let go of before the next is loaded
        methods.run(chosen.pop(0), evaluation, seed)
    if not evaluation.methods():
        advice = "Save each result under its sample's name in one folder, and give that as --results."
        told = {"samples": len(evaluation.samples), "file": str(output / SAMPLES)}
        return report(as_json, told, f"{told['file']} lists {told['samples']} samples. {advice}")

    metric_models = MetricModels({"clip": clip, "dino": dino, "detector": detector, "inception": inception})
    document = report_of(Scorer(evaluation, metric_models, used, networks, subjects))
    FORMAT.write(output / "report.json", document)
    write_report(evaluation, document)
    rows = [
        f"{name}: {metric} {with_interval(one['mean'], one['interval'], '.4g')}, of {one['count']}"
        for name, own in document["methods"].items()
        for metric, one in own["means"].items()
    ]
    rows += [
        *document["remarks"],
        *(f"{metric} is by {name}." for metric, name in document["models"].items() if name != "pixels"),
    ]
    rows += [f"{metric}: not run. {reason}" for metric, reason in document["not_run"].items()]
    report(
        as_json,
        document,
        f"Compared on {document['compared']} of {document['samples']} samples. Wrote {output / 'report.html'}",
        rows,
    )
