"""Many orders into one folder. A record beside each result lets a later run go on, and keeps it from harming any."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..arrays import for_networks, to_float
from ..errors import InputError
from ..imaging.contact_sheet import contact_sheet
from ..io.atomic import SCRATCH, make_folder, writable
from ..io.documents import Format, write_text
from ..io.photo import Photo
from ..io.photo_names import stamp_of
from ..io.progress import Progress, silent
from ..io.reading import read_photo
from ..io.writing import write_photo
from .orders import Order
from .workshop import Workshop

RECORDS = ".scenemate-batch"  # a folder in the output folder
RECORD = Format("a batch's record", 1, "Delete it, and run the batch with --overwrite.")
SHEET, FAILURES = "contact-sheet", "failed-rows.txt"
TILE, COLUMNS, PAGE = (360, 270), 6, 60  # of a contact sheet; the last is its most pictures


@dataclass(frozen=True, eq=False)
class Row:
    number: int  # as the spreadsheet shows it
    order: Order | None  # none if it could not be understood
    error: str = ""
    state: Literal["ready", "made", "kept"] = "ready"
    notes: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        return f"Row {self.number}" + (f" ({self.order.output.name})" if self.order else "")


def checked(rows: Sequence[Row], folder: Path, spreadsheet: Path, overwrite: bool = False) -> list[Row]:
    """Each row with its error, if it has one that shows without doing the work; or marked as done before."""
    inputs, writers = {_key(spreadsheet)}, dict[str, int]()
    for order in filter(None, (row.order for row in rows)):
        inputs.add(_key(order.scene))
        with suppress(InputError, OSError):
            inputs.update(map(_key, order.inputs()))

    def check(row: Row, order: Order) -> Row:
        for file in order.outputs():
            _check_inside(file, folder)
            if _key(file) in inputs:
                raise InputError(f"The output {file} is an input of the batch, and would be lost. Give another name.")
            if writers.setdefault(_key(file), row.number) != row.number:
                raise InputError(f"Row {writers[_key(file)]} writes {file.name} too. Give each row its own output.")
        order.check()
        record, there = _record(order, folder), _stamps(order.outputs(), folder)
        if record.get("order") == _fingerprint(order, folder) and "files" in record and all(there.values()):
            return replace(row, state="kept", notes=tuple(record["notes"]))
        for name, stamp in there.items():
            # A record without files is that of a run that was killed while it wrote them.
            is_ours = (
                record.get("files", {}).get(name) == stamp if "files" in record else name in record.get("begun", ())
            )
            if stamp and not is_ours and not overwrite:
                raise InputError(f"{folder / name} is not as this batch made it, and would be lost. Give --overwrite.")
        return row

    results = []
    for row in rows:
        try:
            results.append(check(row, row.order) if row.order else row)
        except (InputError, OSError) as error:
            results.append(replace(row, error=str(error)))
    return results


def run_batch(rows: Sequence[Row], folder: Path, progress: Progress = silent) -> tuple[list[Row], list[Path]]:
    """The rows that `checked` gave, as they turned out, and the contact sheets."""
    due = {row: row.order for row in rows if row.order and not row.error and row.state == "ready"}
    make_folder(folder / RECORDS)
    _sweep({folder, folder / RECORDS, *(file.parent for order in due.values() for file in order.outputs())})
    workshop, results = Workshop(), {}

    def shared_work(row: Row) -> tuple[str, ...]:
        """Rows that share a model, a subject or a scene follow one another, so that each is loaded once."""
        return tuple(map(repr, (due[row].model, due[row].subject, due[row].scene)))

    for done, row in enumerate(sorted(due, key=shared_work)):
        progress(done, len(due), due[row].output.name)
        try:
            results[row] = replace(row, state="made", notes=_made(due[row], folder, workshop))
        except (InputError, OSError) as error:
            results[row] = replace(row, error=str(error))
    progress(len(due), len(due))
    rows = [results.get(row, row) for row in rows]
    failures = "".join(f"{row.place}: {row.error}\n" for row in rows if row.error)
    with writable(folder / FAILURES):
        write_text(folder / FAILURES, failures) if failures else (folder / FAILURES).unlink(missing_ok=True)
    return rows, _contact_sheets([row for row in rows if not row.error], folder)


def _made(order: Order, folder: Path, workshop: Workshop) -> tuple[str, ...]:
    record, files = _record_file(order, folder), order.outputs()
    fingerprint = _fingerprint(order, folder)  # before the work, so that a file that changes meanwhile counts as new
    for file in files:
        make_folder(file.parent)
    outcome = workshop.carry_out(order, lambda: RECORD.write(record, {"begun": list(_stamps(files, folder))}))
    notes = (*(outcome.subject.notes if outcome.subject else ()), *outcome.notes)
    write_photo(record.with_suffix(".jpg"), _thumbnail(outcome.photo))
    RECORD.write(record, {"order": fingerprint, "files": _stamps(files, folder), "notes": notes})
    return notes


def _check_inside(file: Path, folder: Path) -> None:
    """By where the name really leads, since a folder in it may be a link."""
    if not file.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{file} is outside the output folder. Give a plain name, such as red/kitchen.jpg.")
    if file.parent == folder and file.name.lower().startswith(SHEET):
        raise InputError(f"The name {file.name} is kept for the contact sheet. Give another.")


def _key(file: Path) -> str:
    """The same for all names of one file, also where upper and lower case are."""
    return str(file.resolve()).lower()


def _stamps(files: Iterable[Path], folder: Path) -> dict[str, str | None]:
    return {file.relative_to(folder).as_posix(): stamp_of(file.stat()) if file.exists() else None for file in files}


def _fingerprint(order: Order, folder: Path) -> str:
    """It changes with the row's options and with its files, and not with the folder that the command is run from."""
    models = [Path(name) for name in order.model or () if name and Path(name).is_file()]
    stamps = [(file.name, stamp_of(file.stat())) for file in (*order.inputs(), *models)]
    outputs = list(_stamps(order.outputs(), folder))
    text = repr((replace(order, output=Path(), save_protect=None), outputs, stamps))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _record_file(order: Order, folder: Path) -> Path:
    name = order.output.relative_to(folder).as_posix().lower().encode(errors="replace")
    return folder / RECORDS / f"{hashlib.sha256(name).hexdigest()[:24]}.json"


def _record(order: Order, folder: Path) -> dict[str, Any]:
    return RECORD.read(file) if (file := _record_file(order, folder)).exists() else {}


def _sweep(folders: Iterable[Path]) -> None:
    """Delete the scratch files of a run that was killed."""
    for folder in folders:
        with suppress(OSError):
            for file in (file for file in folder.iterdir() if SCRATCH.fullmatch(file.name)):
                file.unlink()


def _thumbnail(photo: Photo) -> Photo:
    step = max(max(photo.size) // (3 * TILE[0]), 1)
    small = replace(photo, pixels=np.ascontiguousarray(photo.pixels[::step, ::step]))
    return Photo(for_networks(small.srgb(), TILE[0]))


def _contact_sheets(rows: Sequence[Row], folder: Path) -> list[Path]:
    names = (folder / (f"{SHEET}-{page}.jpg" if page > 1 else f"{SHEET}.jpg") for page in count(1))
    sheets = []
    for start in range(0, len(rows), PAGE):
        tiles = []
        for row in rows[start : start + PAGE]:
            assert row.order
            with suppress(InputError):  # someone has tidied up
                small = read_photo(_record_file(row.order, folder).with_suffix(".jpg")).pixels
                tiles.append((to_float(small), f"{row.number}: {row.order.output.relative_to(folder).as_posix()}"))
        if tiles:
            sheets.append(next(names))
            write_photo(sheets[-1], Photo(contact_sheet(tiles, TILE, COLUMNS)))
    return sheets
