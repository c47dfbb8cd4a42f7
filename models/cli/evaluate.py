"""`scenemate evaluate` and `study`."""

from enum import Enum
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from .extras import require
from .library import EncoderOption
from .output import JsonOption, report
from .sampling import BaseOption, Seed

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

    from ..evaluation import methods
    from ..evaluation.judges import Judges
    from ..evaluation.metrics import Scorer
    from ..evaluation.pages import write_report
    from ..evaluation.samples import SAMPLES, write_document
    from ..evaluation.scoring import report_of
    from ..evaluation.workflow import workflow_method
    from ..vision import Networks, open_encoder

    used, networks = open_encoder(encoder), Networks()
    evaluation = _prepared(benchmark.value, data, output, limit, networks)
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

    judges = Judges({"clip": clip, "dino": dino, "detector": detector, "inception": inception})
    document = report_of(Scorer(evaluation, judges, used, networks, subjects))
    write_document(output / "report.json", document)
    write_report(evaluation, document)
    rows = [
        f"{name}: {metric} {_stated(one['mean'], one['interval'], '.4g')}, of {one['count']}"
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


def study(
    evaluation: Annotated[Path, typer.Argument(help="A folder from `scenemate evaluate`.", metavar="EVALUATION")],
    output: Annotated[Path | None, typer.Option(help="A new .html file: the page to send to participants.")] = None,
    method: Annotated[list[str] | None, typer.Option(help="A method to compare. Repeatable. Default: all.")] = None,
    pairs: Annotated[int, typer.Option(min=1, max=2000, help="The most pairs in the page. Each person gets 25.")] = 100,
    answers: Annotated[list[Path] | None, typer.Option(help="Or answer files to count, or folders of them.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Write ObjectMate's questionnaire for an evaluation's results, or count its answers."""
    if bool(output) == bool(answers):
        raise InputError("Give either --output FILE to write the page, or --answers FOLDER to count what came back.")
    if output and output.exists():
        raise InputError(f"{output} exists, and would be lost. Give the page another name.")
    require("evaluate")

    from ..evaluation.samples import Evaluation
    from ..evaluation.study import tally, write_study

    opened = Evaluation.open(evaluation)
    if output:
        count = write_study(opened, method or (), output, pairs)
        return report(
            as_json,
            {"output": str(output), "pairs": count},
            f"Wrote {output}, with {count} pairs. Keep {evaluation}: it has the key.",
        )
    told = tally(
        opened, [file for one in answers or () for file in (sorted(one.glob("[!.]*.json")) if one.is_dir() else [one])]
    )
    rows = [
        f"{one['question']}: {one['method']} over {one['over']} {_stated(one['rate'], one['interval'], '.0%')}"
        for one in told["preferences"]
    ]
    rows += [
        f"{one['question']}: {one['metric']} agrees {_stated(one['rate'], one['interval'], '.0%')}"
        for one in told["agreement"]
    ]
    report(as_json, told, f"From {told['participants']} {'SIMULATED ' * told['simulated']}participants.", rows)


def _prepared(benchmark: str, data: Path, output: Path, limit: int, networks: Any) -> Any:
    from ..evaluation.protocols import PROTOCOLS, Preparation
    from ..evaluation.samples import SAMPLES, Evaluation
    from ..training.files import new_folder

    about = {"benchmark": benchmark, "data": str(data.resolve()), "limit": limit}
    if (output / SAMPLES).exists():
        evaluation = Evaluation.open(output)
        if changed := [key for key in about if evaluation.about[key] != about[key]]:
            raise InputError(
                f"{output} holds an evaluation whose {changed[0]} is {evaluation.about[changed[0]]}. Give another "
                "--output."
            )
        return evaluation
    if output.resolve().is_relative_to(data.resolve()):
        raise InputError(f"{output} lies in {data}, where it would be taken for a subject. Give another --output.")
    with new_folder(output) as unfinished:
        work = Preparation(data.resolve(), unfinished, networks)
        if not (samples := list(islice(PROTOCOLS[benchmark](work), limit or None))):
            raise InputError(f"{data} gave no sample. {' '.join(work.remarks)}")
        Evaluation(unfinished, about | {"remarks": sorted(work.remarks)}, samples).save()
    return Evaluation.open(output)


def _stated(value: float, interval: Any, form: str) -> str:
    return f"{value:{form}}" + (f" ({interval[0]:{form}} to {interval[1]:{form}})" if interval else "")
