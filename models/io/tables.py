"""Lists as spreadsheets save them: with any usual separator, a title above the header, and decimal commas."""

import csv
import math
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from ..errors import InputError

SEPARATORS = ",;\t|"
TITLE_LINES = 20  # the header is looked for among this many

Columns = Mapping[str, Sequence[str]]  # each column's spellings, in lower-case letters and digits alone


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
    try:
        with file.open(encoding="utf-8-sig", newline="") as stream:
            starts = [
                (next(csv.reader([line], delimiter=separator), []), number, separator)
                for number, line in enumerate(islice(stream, TITLE_LINES))
                for separator in SEPARATORS
            ]
            header, number, separator = max(starts, key=lambda one: len(_found(one[0], columns)), default=([], 0, ","))
            places = match_columns(header, columns, optional, file)
            stream.seek(0)
            reader = csv.reader(
                islice(stream, number + 1, None), delimiter=separator, skipinitialspace=True, strict=True
            )
            for cells in reader:
                place = f"Line {number + 1 + reader.line_num} of {file}"
                if any(cell.strip() for cell in cells[len(header) :]):
                    raise InputError(
                        f"{place} has more cells than the header. Put quotes around a cell with a '{separator}'."
                    )
                if any(cell.strip() for cell in cells) and cells != header:
                    yield place, {name: "".join(cells[index : index + 1]).strip() for name, index in places.items()}
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    except (UnicodeError, csv.Error) as error:
        raise InputError(f"{file} is no CSV file in UTF-8 ({error}). Save it again as 'CSV UTF-8'.") from None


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
    plain = [re.sub(r"[\W_]", "", title.lower()) for title in header]
    spelled = {name: next((one for one in spellings if one in plain), None) for name, spellings in columns.items()}
    return {name: [n for n, title in enumerate(plain) if title == one] for name, one in spelled.items() if one}
