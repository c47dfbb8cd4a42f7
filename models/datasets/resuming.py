"""A dataset that takes hours is made part by part, and the same command goes on after an interruption."""

import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import InputError
from ..io.atomic import SCRATCH, check_unused, make_folder, whole_file
from ..io.documents import Format, read_text
from .examples import ROW_GROUP, SIDES, UNFINISHED, Part, part_file

FORMAT = Format("an unfinished dataset", 1, "Give another --output.")
ORDER, PLAN = "order.json", "plan.jsonl"
PART = ROW_GROUP  # objects or photos, and so the most work that an interruption loses
MIN_EXAMPLES = 4  # one object in four photos, which fills the grid once over


class TooFewError(InputError):
    """The finished parts hold next to nothing, so there is nothing to go on from."""


def check_free(folder: Path) -> None:
    if not (folder / UNFINISHED / ORDER).is_file():
        check_unused(folder)


@contextmanager
def resumable(folder: Path, order: dict[str, Any], plan: Callable[[], Iterable[Any]]) -> Iterator[list[Any]]:
    """Around the making of a dataset in `folder`. Gives the items of the plan, as JSON gives them back.

    `order` has the options that decide the dataset. The plan is made once and stored, since parts go by their numbers:
    a later search might find one more object, and so shift all the parts after it.
    """
    check_free(folder)
    work = folder / UNFINISHED
    if _has_parts(work):
        _check_order(folder, order)
    else:
        lines = [json.dumps(item) + "\n" for item in plan()]
        _discard(folder)
        make_folder(work)
        FORMAT.write(work / ORDER, {"order": order})
        with whole_file(work / PLAN) as file:
            file.write_text("".join(lines), encoding="utf-8")
    with FORMAT.expected(work / PLAN):
        items = [json.loads(line) for line in read_text(work / PLAN).splitlines()]
    try:
        yield items
    except BaseException as error:
        if isinstance(error, TooFewError) or not _has_parts(work):
            _discard(folder)
        raise
    _tidy(folder)


def part_once(folder: Path, number: int, write: Callable[[], Part]) -> Part:
    """The part as an earlier run left it, or else as `write` makes it."""
    receipt = folder / UNFINISHED / f"part-{number:06d}.json"
    with suppress(InputError, OSError, pa.ArrowException):  # it is missing, or a power cut has damaged it
        stated = FORMAT.read(receipt)["part"]
        part = Part(**stated | {"counts": Counter(stated["counts"])})
        if all(pq.read_metadata(part_file(folder, one, number)).num_rows == part.counts[one] for one in SIDES):
            return part
    part = write()
    FORMAT.write(receipt, {"part": vars(part)})
    return part


def _check_order(folder: Path, order: dict[str, Any]) -> None:
    with FORMAT.expected(folder / UNFINISHED / ORDER):
        was = FORMAT.read(folder / UNFINISHED / ORDER)["order"]
        changed = [f"--{name} was {was.get(name)}" for name in was | order if was.get(name) != order.get(name)]
    if changed:
        raise InputError(
            f"{folder} holds an unfinished dataset that was begun with other options: {'; '.join(changed)}. Repeat "
            "its command to finish it, or give another --output."
        )


def _has_parts(work: Path) -> bool:
    return any(work.glob("part-*.json"))


def _tidy(folder: Path) -> None:
    (folder / UNFINISHED / ORDER).unlink(missing_ok=True)  # first, since it is what makes the folder an unfinished one
    shutil.rmtree(folder / UNFINISHED, ignore_errors=True)
    for file in folder.glob(".*"):
        if SCRATCH.fullmatch(file.name):  # of a run that was killed
            file.unlink()


def _discard(folder: Path) -> None:
    """Only our own files, since the user may have put others there."""
    for side in SIDES:
        for file in folder.glob(f"{side}-{'[0-9]' * 6}.parquet"):
            file.unlink()
    _tidy(folder)
    with suppress(OSError):
        folder.rmdir()
