"""A training example, and the folder of Parquet files that holds a set of them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from heapq import nsmallest
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from ..arrays import size_of, to_bytes, to_float
from ..errors import InputError
from ..imaging.box import Box
from ..imaging.contact_sheet import contact_sheet
from ..io.atomic import new_folder, whole_file
from ..io.documents import Format
from ..io.photo import Photo
from ..io.writing import OPTIONS, write_photo
from ..vision.subject import Subject, View

FORMAT = Format("a dataset", 1, "Make one with `scenemate dataset`.")
DESCRIPTION = "dataset.json"
UNFINISHED = "unfinished"  # the folder of records that a dataset has while it is being made
SIDES = TRAIN, HELD_OUT = "train", "held-out"
OPTIONAL = "references", "background", "caption"
ROW_GROUP = 64  # examples in memory at a time
SHEET_ROWS = 12
SCHEMA = pa.schema(
    {
        "group": pa.int64(),
        "source": pa.string(),
        "target": pa.binary(),
        "box": pa.list_(pa.int32()),
        "references": pa.list_(pa.binary()),
        "background": pa.binary(),
        "caption": pa.string(),
        "name": pa.string(),
    }
)


@dataclass(frozen=True, eq=False)
class Example:
    group: int  # examples that share an object share a group, and a group lies on one side of the split
    source: str  # the photo that it came from
    target: np.ndarray  # H×W×3: the scene with the object
    box: Box
    references: tuple[np.ndarray, ...]  # RGBA cut-outs of the object from other photos, or of a person's face; or none
    background: np.ndarray | None  # the scene without it
    caption: str = ""
    name: str = ""  # the detector's or the annotation's label, for the sheet

    @property
    def subject(self) -> Subject:
        """With no name, as sampling makes one: a label is often wrong, or is a code such as /m/02p5f1q."""
        views = (
            View(np.ascontiguousarray(one[..., :3]), np.ascontiguousarray(one[..., 3]), Box(0, 0, *size_of(one)))
            for one in self.references
        )
        return Subject(tuple(views))


@dataclass(frozen=True)
class Dataset:
    folder: Path
    counts: dict[str, int]  # of examples, by side
    complete: dict[str, int]  # how many have references, a background, a caption
    made: dict[str, Any]  # where its parts came from
    fingerprint: str

    @staticmethod
    def open(folder: Path) -> "Dataset":
        if not (folder / DESCRIPTION).is_file():
            if (folder / UNFINISHED).is_dir():
                raise InputError(f"{folder} is unfinished. Repeat its `scenemate dataset` command, which goes on.")
            raise InputError(f"{folder} is no whole dataset: it has no {DESCRIPTION}. {FORMAT.advice}")
        stated = FORMAT.read(folder / DESCRIPTION)
        del stated[FORMAT.key]
        with FORMAT.expected(folder):
            dataset = Dataset(folder, **stated)
            rows = {
                side: sum(pq.read_metadata(file).num_rows for file in dataset.files(side)) for side in (TRAIN, HELD_OUT)
            }
        if rows != dataset.counts:
            raise InputError(
                f"The Parquet files in {folder} are not those that {DESCRIPTION} describes. Make it again."
            )
        return dataset

    def files(self, side: str) -> list[Path]:
        return sorted(self.folder.glob(f"{side}-*.parquet"))

    def examples(self, side: str, wanted: Callable[[int], bool] = lambda _: True) -> Iterator[tuple[int, Example]]:
        """Each with its number. Only the wanted ones are decoded."""
        rows = (row for path in self.files(side) for row in rows_of(path))
        return ((number, _example(row)) for number, row in enumerate(rows) if wanted(number))


def rows_of(path: Path) -> Iterator[dict[str, Any]]:
    with pq.ParquetFile(path) as file:
        yield from (row for batch in file.iter_batches(ROW_GROUP) for row in batch.to_pylist())


@dataclass
class Part:
    """What one writer put into its two files."""

    number: int
    counts: Counter[str] = field(default_factory=Counter)  # by side, and by what the examples have
    digest: str = ""
    skipped: list[str] = field(default_factory=list)  # why anything was passed over
    statistics: dict[str, Any] = field(default_factory=dict)  # of the photos that it was made from


def part_file(folder: Path, side: str, number: int) -> Path:
    return folder / f"{side}-{number:06d}.parquet"


def write_dataset(folder: Path, examples: Iterable[Example], held_out: Container[int], made: dict[str, Any]) -> Dataset:
    """Whole or not at all."""
    with new_folder(folder) as unfinished:
        finish_dataset(unfinished, [write_part(unfinished, 0, examples, held_out)], made)
    return Dataset.open(folder)


def write_part(folder: Path, number: int, examples: Iterable[Example], held_out: Container[int]) -> Part:
    waiting: dict[str, list[dict[str, Any]]] = {TRAIN: [], HELD_OUT: []}
    part, digest = Part(number), hashlib.sha256()
    with ExitStack() as files:
        paths = {side: files.enter_context(whole_file(part_file(folder, side, number))) for side in waiting}
        writers = {side: files.enter_context(pq.ParquetWriter(path, SCHEMA)) for side, path in paths.items()}

        def flush(side: str) -> None:
            writers[side].write_table(pa.Table.from_pylist(waiting[side], SCHEMA))
            waiting[side].clear()

        for example in examples:
            side, row = HELD_OUT if example.group in held_out else TRAIN, _row(example)
            waiting[side].append(row)
            part.counts.update([side, *(name for name in OPTIONAL if row[name])])
            digest.update(repr((side, row)).encode())
            if len(waiting[side]) == ROW_GROUP:
                flush(side)
        for side in waiting:
            flush(side)
    return replace(part, digest=digest.hexdigest())


def finish_dataset(folder: Path, parts: Sequence[Part], made: dict[str, Any]) -> None:
    """Its description, and a contact sheet of examples from as many groups as can be."""
    counts = sum((part.counts for part in parts), Counter[str]())
    stated = {
        "counts": {side: counts[side] for side in (TRAIN, HELD_OUT)},
        "complete": {name: counts[name] for name in OPTIONAL},
        "made": made,
        "fingerprint": hashlib.sha256("".join(part.digest for part in parts).encode()).hexdigest()[:16],
    }
    filled = [part_file(folder, side, part.number) for part in parts for side in SIDES if part.counts[side]]
    shown = _most_varied(filled[:: max(len(filled) // SHEET_ROWS, 1)])
    write_photo(folder / "sheet.png", Photo(_sheet(shown, made["backgrounds"])))
    FORMAT.write(folder / DESCRIPTION, stated)


def _most_varied(files: Sequence[Path]) -> Iterator[Example]:
    seen, places = Counter[int](), []
    for file in files:
        for index, group in enumerate(pq.read_table(file, columns=["group"])["group"].to_pylist()):
            places.append((seen[group], index, file))
            seen[group] += 1
    for file in files:
        if chosen := {index for _, index, own in nsmallest(SHEET_ROWS, places) if own == file}:
            rows = islice(rows_of(file), max(chosen) + 1)
            yield from (_example(row) for index, row in enumerate(rows) if index in chosen)


def _sheet(examples: Iterable[Example], backgrounds: str) -> np.ndarray:
    tiles, nothing = [], (np.zeros((1, 1, 4), np.float32), "")
    for example in examples:
        inner, boxed = example.box.slices, example.target.copy()
        boxed[example.box.grown(max(boxed.shape) / 150).clipped(size_of(boxed)).slices] = 1, 0, 0
        boxed[inner] = example.target[inner]
        tiles.append((boxed, (example.caption or example.name or "target")[:30]))
        tiles.append(nothing if example.background is None else (example.background, backgrounds[:30]))
        tiles += [*((one, "reference") for one in example.references), nothing, nothing, nothing][:3]
    return contact_sheet(tiles, (240, 180), 5)


def _row(example: Example) -> dict[str, Any]:
    return vars(example) | {
        "target": packed(example.target, "JPEG"),
        "box": [example.box.x, example.box.y, *example.box.size],
        "references": [packed(one, "PNG") for one in example.references],
        "background": None if example.background is None else packed(example.background, "JPEG"),
    }


def _example(row: dict[str, Any]) -> Example:
    decoded: dict[str, Any] = {
        "target": unpacked(row["target"]),
        "box": Box(*row["box"]),
        "references": tuple(map(unpacked, row["references"])),
        "background": unpacked(row["background"]) if row["background"] else None,
    }
    return Example(**row | decoded)


def packed(image: np.ndarray, kind: str) -> bytes:
    file = BytesIO()
    Image.fromarray(to_bytes(image)).save(file, kind, **OPTIONS[kind])
    return file.getvalue()


def unpacked(data: bytes) -> np.ndarray:
    return to_float(np.asarray(Image.open(BytesIO(data), formats=("JPEG", "PNG"))))
