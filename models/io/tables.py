"""Lists as spreadsheets save them: with any usual separator, a title above the header, and decimal commas."""

import csv
import math
import re
import warnings
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..errors import InputError

SEPARATORS = ",;\t|"
TITLE_LINES = 20  # the header is looked for among this many
WORKBOOKS = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"  # the last three only to be refused in plain words
TOO_MANY = "has more cells than the header. Put quotes around a cell that holds the separator."

Columns = Mapping[str, Sequence[str]]  # each column's spellings, in lower-case letters and digits alone
Line = tuple[int, list[str]]  # its number, and its cells
Cells = tuple[int, dict[str, str], str]  # a row's number, its cell in each column, and what is wrong with it


@dataclass(frozen=True)
class Table:
    rows: list[Cells]
    others: list[str]  # the titles of the columns that were not asked for


def match_columns(header: Sequence[str], columns: Columns, optional: Container[str], file: Path) -> dict[str, int]:
    found = _found(header, columns)
    if missing := [name for name in columns if name not in found and name not in optional]:
        raise InputError(f"{file} has no column {missing[0]}. It has: {', '.join(header)[:200] or 'none'}.")
    for name, places in found.items():
        if len(places) > 1:
            raise InputError(
                f"{file} has {len(places)} columns for {name}: {', '.join(header[n] for n in places)}. Keep one."
            )
    return {name: places[0] for name, places in found.items()}


def read_rows(file: Path, columns: Columns, optional: Container[str] = ()) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row that is not empty, with its place for messages."""
    for number, cells, flaw in _named(_csv_lines(file, columns, "utf-8-sig"), columns, optional, file):
        place = f"Line {number} of {file}"
        if flaw:
            raise InputError(f"{place} {flaw}")
        yield place, cells


def read_table(file: Path, columns: Columns, optional: Container[str], encoding: str) -> Table:
    """A whole CSV file, or the sheet of a workbook that has most of the columns."""
    is_workbook = file.suffix.lower() in WORKBOOKS
    lines = _sheet_lines(file, columns) if is_workbook else list(_csv_lines(file, columns, encoding, by_row=True))
    rows = list(_named(iter(lines), columns, optional, file))
    used = [places[0] for places in _found(lines[0][1], columns).values()]
    return Table(rows, [title.strip() for place, title in enumerate(lines[0][1]) if plain(title) and place not in used])


def _named(lines: Iterator[Line], columns: Columns, optional: Container[str], file: Path) -> Iterator[Cells]:
    _, header = next(lines)
    places = match_columns(header, columns, optional, file)
    for number, cells in lines:
        if any(cell.strip() for cell in cells) and cells != header:
            flaw = TOO_MANY * any(cell.strip() for cell in cells[len(header) :])
            yield number, {name: "".join(cells[index : index + 1]).strip() for name, index in places.items()}, flaw


def _csv_lines(file: Path, columns: Columns, encoding: str, by_row: bool = False) -> Iterator[Line]:
    """The header and what follows, numbered as an editor does it or `by_row`, where a cell may have several lines."""
    try:
        with file.open(encoding=encoding, newline="") as stream:
            starts = [
                (next(csv.reader([line], delimiter=separator), []), number, separator)
                for number, line in enumerate(islice(stream, TITLE_LINES), 1)
                for separator in SEPARATORS
            ]
            header, number, separator = max(starts, key=lambda one: len(_found(one[0], columns)), default=([], 0, ","))
            yield number, header
            stream.seek(0)
            reader = csv.reader(islice(stream, number, None), delimiter=separator, skipinitialspace=True, strict=True)
            for row, cells in enumerate(reader, 1):
                yield number + (row if by_row else reader.line_num), cells
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    except (UnicodeError, csv.Error) as error:
        raise InputError(f"{file} is no CSV file in UTF-8 ({error}). Save it again as 'CSV UTF-8'.") from None


def _sheet_lines(file: Path, columns: Columns) -> list[Line]:
    import openpyxl

    try:
        with warnings.catch_warnings(), file.open("rb") as stream:
            warnings.simplefilter("ignore")  # of styles and other features that it passes over
            sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
            for one in sheets:
                one.reset_dimensions()  # some programs state them wrongly
            texts = [[list(map(_text, row)) for row in one.values] for one in sheets]
    except Exception as error:  # a damaged one fails in many ways
        raise InputError(f"{file} cannot be read ({error}). Save it again as .xlsx or as 'CSV UTF-8'.") from None
    starts = [(sheet, top) for sheet in texts for top in range(min(len(sheet), TITLE_LINES))]
    found = [len(_found(sheet[top], columns)) for sheet, top in starts]
    sheet, top = starts[found.index(max(found))] if starts else ([[]], 0)
    return list(enumerate(sheet[top:], top + 1))


def _text(cell: object) -> str:
    return "" if cell is None else str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def plain(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


def number_in(cell: str, name: str, place: str, whole: bool = False) -> float | None:
    """None for an empty cell. Before three digits of a `whole` number, a point or a comma groups thousands."""
    if cell.lower() in ("", "nan", "na", "n/a", "null", "none", "#n/a"):
        return None
    text = re.sub(r"[.,'\s](?=\d{3}\b)", "", cell) if whole else cell
    try:
        number = float(text.removesuffix("%").replace(",", ".").replace("−", "-")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        number = math.inf
    if not math.isfinite(number):
        raise InputError(f"{place} has '{cell}' for {name}, which is no number.")
    return number


def _found(header: Sequence[str], columns: Columns) -> dict[str, list[int]]:
    """For each column, the places of its first spelling that the header has."""
    titles = [plain(title) for title in header]
    spelled = {name: next((one for one in spellings if one in titles), None) for name, spellings in columns.items()}
    return {name: [n for n, title in enumerate(titles) if title == one] for name, one in spelled.items() if one}
