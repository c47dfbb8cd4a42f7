"""A spreadsheet of jobs. Each row is read as a command line of `insert`, so the two cannot differ."""

import locale
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from enum import EnumMeta
from pathlib import Path, PureWindowsPath
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints
from unicodedata import normalize

import typer

from ..errors import InputError
from ..inference.batches import Row
from ..io.reading import readable
from ..io.tables import WORKBOOKS, Table, number_in, plain, read_table
from ..io.writing import FORMATS, LAYERED
from .commands.insert import order_of

OPTIONS = {name: get_args(hint) for name, hint in get_type_hints(order_of, include_extras=True).items()}
del OPTIONS["as_json"], OPTIONS["return"]
EDGES = "x", "y", "width", "height"  # a box in four columns
OTHER_NAMES = {
    "scene": ("scenefile", "scenepath", "background"),
    "reference": ("subject", "references", "product"),
    "output": ("outputname", "outputfile"),
    "box": ("boxes",),
    "width": ("w",),
    "height": ("h",),
    "lock_colour": ("lockcolor",),
}
ALIKE = 0.8  # a column's title that is this like an option's name is taken for a slip
INPUTS, OUTPUTS = ("scene", "reference", "mask", "protect", "depth"), ("output", "save_protect")
# Excel writes TRUE and FALSE in the language of its menus.
YES = (
    "1 x y yes on true ja oui sí si sim tak wahr vrai verdadero vero verdadeiro waar prawda pravda sant sand sann tosi "
)
YES += "igaz doğru истина істина αληθές"
NO = "0 - n no off false nein non não nie nee falsch faux falso onwaar fałsz nepravda falskt falsk usann epätosi hamis "
NO += "yanl\u0131ş ложь хибність ψευδές"
# Plain "CSV" is in the code page of the Windows that saved it, and does not say which.
CODE_PAGES = [f"cp{number}" for number in (1252, 1250, 1251, 932, 936, 949, 950, 1253, 1254, 1255, 1256, 1257, 874)]
EXCEL_ERROR = re.compile(r"#(N/[AD]|NV|[^\W\d][\w/]*[!?])", re.IGNORECASE)
NO_FILE_NAME = re.compile(r'[<>:"|?*\x00-\x1f]|^\.|[ .]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE)


def read_jobs(file: Path, folder: Path) -> tuple[list[Row], list[str]]:
    """The rows, with their outputs in `folder`, and what the user should know of how the file was read."""
    app = typer.Typer(add_completion=False)
    app.command()(order_of)
    command = typer.main.get_command(app)
    columns = {name: (plain(name), *OTHER_NAMES.get(name, ())) for name in (*OPTIONS, *EDGES)}
    with readable(file):
        home = file.absolute().parent.resolve()
    table, remarks = _table(file, columns, home)
    if not table.rows:
        raise InputError(f"{file} has no rows below its header.")
    absent = {one: name for name, spellings in columns.items() if name not in table.rows[0][1] for one in spellings}
    for title in table.others:
        for close in get_close_matches(plain(title), absent, 1, ALIKE):
            raise InputError(f"{file} has a column '{title}'. If you mean {absent[close]}, correct it; or rename it.")
    if table.others:
        remarks.append(f"These columns are no options of insert, and were passed over: {', '.join(table.others)}.")

    rows, names = [], Counter[str]()
    for number, cells, flaw in table.rows:
        try:
            if flaw:
                raise InputError(f"It {flaw}")
            words = list(_words(_completed(cells, names), home, folder))
            rows.append(Row(number, command.main(words, standalone_mode=False)))
        except Exception as error:
            if not (isinstance(error, InputError) or hasattr(error, "format_message")):
                raise
            rows.append(Row(number, None, getattr(error, "format_message", error.__str__)()))
    return rows, remarks


def _table(file: Path, columns: Mapping[str, tuple[str, ...]], home: Path) -> tuple[Table, list[str]]:
    """In UTF-8 or UTF-16; or else in the code page in which most of the files that it names exist."""
    optional = columns.keys() - {"scene", "reference"}
    with readable(file), file.open("rb") as stream:
        data = b"" if file.suffix.lower() in WORKBOOKS else stream.read()
    with suppress(UnicodeError):
        data.decode(encoding := "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        return read_table(file, columns, optional, encoding), []
    tables = {}
    for page in dict.fromkeys([locale.getpreferredencoding(False), *CODE_PAGES]):
        with suppress(UnicodeError):
            data.decode(page)
            tables[page] = read_table(file, columns, optional, page)

    def files_found(page: str) -> int:
        cells = {row.get(name, "") for _, row, _ in tables[page].rows for name in INPUTS}
        return sum(os.path.exists(_input(one, home)) for cell in cells for one in _several(cell))  # noqa: PTH110

    if not tables:
        raise InputError(f"{file} is no spreadsheet that can be read. Save it again as .xlsx or as 'CSV UTF-8'.")
    page = max(tables, key=files_found)
    remark = f"{file.name} was read in the code page {page}. If names look wrong, save it as .xlsx or as 'CSV UTF-8'."
    return tables[page], [remark]


def _completed(cells: Mapping[str, str], names: Counter[str]) -> dict[str, str]:
    """Without the empty cells; with the box in one cell, and with a name and an ending for the output."""
    cells = {name: cell for name, cell in cells.items() if cell}
    for name, cell in cells.items():
        if EXCEL_ERROR.fullmatch(cell):
            raise InputError(f"It has the error {cell} for {name}. Mend the formula.")
    for name, title in (("scene", "scene"), ("reference", "subject")):
        if not _several(cells.get(name, "")):
            raise InputError(f"It has no {title}.")
    if edges := [number_in(cells.pop(name), name, "It", whole=True) for name in EDGES if name in cells]:
        if len(edges) < len(EDGES) or None in edges or "box" in cells:
            raise InputError("Fill in either box, or all of x, y, width and height.")
        cells["box"] = " ".join(f"{edge:f}" for edge in edges)
    scene, subject = (PureWindowsPath(_several(cells[name])[0]) for name in ("scene", "reference"))
    if "output" not in cells:
        names[(stem := f"{scene.stem}-{subject.stem}").lower()] += 1
        cells["output"] = stem + f"-{names[stem.lower()]}" * (names[stem.lower()] > 1)
    ending = PureWindowsPath(cells["output"]).suffix.lower()
    if ending not in FORMATS | LAYERED and not (len(ending) in (4, 5) and ending[1:].isalpha()):
        own = scene.suffix.lower()
        cells["output"] += own if own in FORMATS else ".png" if own in (".bmp", ".gif") else ".jpg"
    return cells


def _words(cells: Mapping[str, str], home: Path, folder: Path) -> Iterator[str]:
    for name, cell in cells.items():
        hint, option = OPTIONS[name][0], f"--{name.replace('_', '-')}"
        kind = get_args(hint)[0] if isinstance(hint, UnionType) else hint  # without its `| None`
        if name == "scene":
            yield str(_input(cell, home))
        elif kind is bool:
            if cell.lower() not in (YES + " " + NO).split():
                raise InputError(f"It has '{cell}' for {name}. Write yes or no.")
            yield from [option] * (cell.lower() in YES.split())
        else:
            parts = _several(cell) if get_origin(kind) is list else [cell]
            values = (_value(name, one, kind, home, folder) for one in parts)
            yield from (f"{option}={value}" for value in values if value is not None)


def _value(name: str, cell: str, kind: Any, home: Path, folder: Path) -> object:
    if name in INPUTS:
        return _input(cell, home)
    if name in OUTPUTS:
        parts = re.split(r"[/\\]", re.sub(r"^\.[/\\]", "", cell))
        if not all(part and not NO_FILE_NAME.search(part) for part in parts):
            raise InputError(
                f"'{cell}' is no name inside the output folder. Give a plain one, such as red/kitchen.jpg."
            )
        return folder.joinpath(*parts)
    if name in ("model", "base"):  # or a name on the hub
        return _input(cell, home) if os.path.exists(_input(cell, home)) else cell  # noqa: PTH110
    if kind in (int, float) and not cell.isdecimal():  # a seed has more digits than a float
        number = number_in(cell, name, "It", whole=kind is int)
        return int(number) if number is not None and number.is_integer() else number
    if "X,Y" in (OPTIONS[name][1].metavar or "") and re.fullmatch(r"[-\d.]+(e\+?\d+)?", cell, re.IGNORECASE):
        raise InputError(f"It has the one number {cell} for {name}. Put spaces between its numbers, not commas.")
    return cell.lower() if isinstance(kind, EnumMeta) else cell


def _several(cell: str) -> list[str]:
    return [one.strip() for one in re.split(r"[|\r\n]", cell) if one.strip()]


def _input(cell: str, home: Path) -> Path:
    """From the spreadsheet's folder, or in full as Windows copies it. macOS stores accents in its own way."""
    name = cell.strip('"').replace("\\", "/").replace("\0", "")
    spellings = (home / one for one in (name, *(normalize(form, name) for form in ("NFC", "NFD", "NFKC"))))
    return next(filter(os.path.exists, spellings), home / name)
