"""Every metric of every result, kept so that none is worked out twice, and their means."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..errors import InputError
from ..io.atomic import make_folder
from ..io.photo_names import stamp_of
from ..io.progress import progress_bar
from . import formulas
from .metrics import FID, METRICS, Result, Scorer
from .samples import FORMAT, Evaluation, Sample

Scores = dict[str, dict[str, Any]]  # by sample, then by metric


def report_of(scorer: Scorer) -> dict[str, Any]:
    """Methods are compared on the samples that all of them have."""
    evaluation = scorer.evaluation
    applying = {name: one for name, one in METRICS.items() if one.applies(evaluation.samples[0])}
    sources = {role: scorer.source(role) for role in dict.fromkeys(one.role for one in applying.values())}
    models = {name: source for name, one in applying.items() if (source := sources[one.role])}
    scores = {method: _scores(scorer, method, models) for method in evaluation.methods() if evaluation.results(method)}
    shared = [one for one in evaluation.samples if all(one.name in own for own in scores.values())]
    if not shared:
        raise InputError(
            f"The methods in {evaluation.folder / 'results'} have no sample in common. Finish or delete one."
        )
    variants = {
        name: [one for one in shared if one.variant == name]
        for name in dict.fromkeys(one.variant for one in shared)
        if name
    }
    return {
        **evaluation.about,
        "samples": len(evaluation.samples),
        "compared": len(shared),
        "models": models,
        "not_run": {
            name: scorer.metric_models.missing[one.role] for name, one in applying.items() if name not in models
        },
        "methods": {
            method: {
                "results": len(own),
                "means": _means(scorer, own, shared, models),
                "variants": {name: _means(scorer, own, some, models) for name, some in variants.items()},
                "scores": {name: {key: value for key, value in one.items() if key != FID} for name, one in own.items()},
            }
            for method, own in scores.items()
        },
    }


def _scores(scorer: Scorer, method: str, models: dict[str, str]) -> Scores:
    evaluation: Evaluation = scorer.evaluation
    folder, files, scores = evaluation.folder / "scores" / method, evaluation.results(method), {}
    make_folder(folder)
    with progress_bar(f"Scoring {method}") as progress:
        for sample in (one for one in evaluation.samples if one.name in files):
            result, record = Result(scorer, sample, files[sample.name]), folder / f"{sample.name}.json"
            earlier, stamp = FORMAT.read(record) if record.exists() else {}, stamp_of(result.file.stat())
            known = earlier["scores"] if earlier.get("result") == stamp else {}
            if wanted := [name for name, model in models.items() if known.get(name, [None])[0] != model]:
                known |= {name: [models[name], _finite(METRICS[name].measure(result), name, result)] for name in wanted}
                FORMAT.write(record, {"result": stamp, "scores": known})
            scores[sample.name] = {name: known[name][1] for name in models}
            progress(len(scores), len(files))
    return scores


def _finite(value: Any, name: str, result: Result) -> Any:
    if value is not None and not math.isfinite(np.sum(value)):
        raise InputError(f"{name} of {result.file} is not a number. Its model's weights may be damaged.")
    return value


def _means(scorer: Scorer, scores: Scores, samples: Sequence[Sample], models: dict[str, str]) -> dict[str, Any]:
    means: dict[str, Any] = {}
    for name in models:
        scored = [one for one in samples if scores[one.name][name] is not None]
        values = [scores[one.name][name] for one in scored]
        if name != FID and values:
            interval = formulas.interval(values, [one.subject for one in scored])
            means[name] = {"mean": float(np.mean(values)), "interval": interval, "count": len(values)}
        elif name == FID and min(len(values), len(real := scorer.real("clip"))) > 1:
            means[name] = {
                "mean": formulas.frechet_distance(torch.tensor(values), real),
                "interval": None,
                "count": len(values),
            }
    return means
