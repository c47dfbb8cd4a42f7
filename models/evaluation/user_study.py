"""ObjectMate's user study: a page of forced choices, and what its answers say of the methods and of the metrics."""

import random
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..io.atomic import make_folder
from .formulas import interval
from .pages import embedded, write_page
from .samples import FORMAT, Evaluation

EACH = 25  # pairs for a participant, as in the paper
SIDE = 640
REALISM = {"realism": "Which picture is more realistic?"}
PROMPT = {"prompt": "Which picture fits the prompt better?"}
IDENTITY = {"identity": "In which picture is the subject more like the references?"}


@dataclass(frozen=True)
class Choice:
    participant: str
    sample: str
    question: str
    preferred: str
    other: str


def write_study(evaluation: Evaluation, methods: Sequence[str], page: Path, most: int) -> int:
    """Returns the number of pairs. Which method made which picture stays in the evaluation's folder."""
    known = evaluation.methods()
    methods = list(dict.fromkeys(methods)) or known
    if len(methods) < 2 or not set(methods) <= set(known):
        raise InputError(f"A study compares two or more of the evaluation's methods, which are: {', '.join(known)}.")
    results, chance = {method: evaluation.results(method) for method in methods}, random.SystemRandom()
    pairs = [
        (sample, chance.sample(two, 2))
        for sample in evaluation.samples
        for two in combinations(methods, 2)
        if all(sample.name in results[method] for method in two)
    ]
    if not pairs:
        raise InputError("No two of these methods have a result for the same sample.")
    pairs, pictures = chance.sample(pairs, min(most, len(pairs))), dict[tuple[Path, int], int]()

    def number(file: Path, side: int) -> int:
        return pictures.setdefault((file, side), len(pictures))

    shown = [
        {
            "prompt": sample.prompt,
            "references": [number(evaluation.file(name), SIDE // 2) for name in sample.photos[:3]],
            "results": [number(results[method][sample.name], SIDE) for method in two],
        }
        for sample, two in pairs
    ]
    name, questions = secrets.token_hex(6), (REALISM if evaluation.samples[0].scene else PROMPT) | IDENTITY
    make_folder(evaluation.folder / "studies")
    key = {"questions": list(questions), "pairs": [[sample.name, *two] for sample, two in pairs]}
    FORMAT.write(evaluation.folder / "studies" / f"{name}.json", key)
    study = {
        "version": FORMAT.version,
        "name": name,
        "each": EACH,
        "pairs": shown,
        "pictures": [embedded(*one) for one in pictures],
    }
    write_page(page, "study.html", study=study, questions=questions)
    return len(pairs)


def tally(evaluation: Evaluation, files: Sequence[Path]) -> dict[str, Any]:
    """Preference rates, and how often each metric prefers what a participant did. A tie counts half."""
    documents = {
        (one.get("study"), one.get("participant")): (file, one) for file in files for one in [FORMAT.read(file)]
    }
    kinds = {bool(one.get("simulated")) for _, one in documents.values()}
    if len(kinds) != 1:
        mixed = ", ".join(file.name for file, one in documents.values() if one.get("simulated"))
        raise InputError(
            f"Simulated answers are among people's: {mixed}. Take them out." if kinds else "There are no answers."
        )
    choices = [choice for file, one in documents.values() for choice in _choices(evaluation, file, one)]
    scores = {name: one["scores"] for name, one in FORMAT.read(evaluation.folder / "report.json")["methods"].items()}
    preferred, agreed = (defaultdict[tuple[str, ...], list[tuple[float, str]]](list) for _ in range(2))
    for one in choices:
        first, second = sorted((one.preferred, one.other))
        preferred[one.question, first, second].append((one.preferred == first, one.participant))
        ours, theirs = (scores.get(method, {}).get(one.sample, {}) for method in (one.preferred, one.other))
        for metric in (name for name in ours if ours[name] is not None and theirs.get(name) is not None):
            agreed[one.question, metric].append(((np.sign(ours[metric] - theirs[metric]) + 1) / 2, one.participant))
    return {
        "participants": len(documents),
        "simulated": kinds.pop(),
        "preferences": [
            dict(zip(("question", "method", "over"), key, strict=True)) | _rate(one)
            for key, one in sorted(preferred.items())
        ],
        "agreement": [
            dict(zip(("question", "metric"), key, strict=True)) | _rate(one) for key, one in sorted(agreed.items())
        ],
    }


def _choices(evaluation: Evaluation, file: Path, document: dict[str, Any]) -> Iterator[Choice]:
    keys = {path.stem: path for path in evaluation.folder.glob("studies/*.json")}
    if str(document.get("study")) not in keys:
        raise InputError(f"{file} answers no study of {evaluation.folder}.")
    key = FORMAT.read(keys[document["study"]])
    pairs = dict(enumerate(key["pairs"]))
    try:
        for answer in {one["pair"]: one for one in document["answers"]}.values():
            sample, *methods = pairs[answer["pair"]]
            for question in key["questions"]:
                preferred, other = {0: methods, 1: methods[::-1]}[answer["choices"][question]]
                yield Choice(str(document["participant"]), sample, question, preferred, other)
    except (KeyError, TypeError):
        raise InputError(f"{file} is damaged. Ask for it again, or take it out.") from None


def _rate(outcomes: Sequence[tuple[float, str]]) -> dict[str, Any]:
    values, participants = [float(value) for value, _ in outcomes], [name for _, name in outcomes]
    return {"rate": float(np.mean(values)), "interval": interval(values, participants), "count": len(values)}
