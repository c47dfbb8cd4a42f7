"""The datasets that the proof models learn from."""

from collections.abc import Iterable
from pathlib import Path

from ..datasets.examples import Dataset, Example, write_dataset
from ..datasets.held_out import held_out_groups
from .figures import rendered_people
from .vases import SHOTS, rendered_examples


def objects_dataset(folder: Path, count: int, held_out: float, seed: int) -> Dataset:
    groups = held_out_groups(list(range(count)) * SHOTS, held_out, seed)
    return _written(folder, rendered_examples(count, seed), groups, seed, faces=False)


def figures_dataset(folder: Path, count: int, held_out: float, seed: int) -> Dataset:
    groups = held_out_groups(range(count), held_out, seed)
    return _written(folder, rendered_people(count, seed), groups, seed, faces=True)


def _written(folder: Path, examples: Iterable[Example], held_out: set[int], seed: int, faces: bool) -> Dataset:
    made = dict.fromkeys(("source", "backgrounds", "captions"), "rendered")
    return write_dataset(folder, examples, held_out, made | {"seed": seed, "faces": faces})
