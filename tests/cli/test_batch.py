import csv
import json
import os
from pathlib import Path
from unicodedata import normalize

import openpyxl
import pytest

from scenemate.models.inference import workshop
from scenemate.models.io import writing
from scenemate.models.io.photo import Photo
from scenemate.models.io.reading import read_photo
from scenemate.models.io.writing import write_photo
from support.cli import command, refusal, succeeds
from support.photos import backdrop, save_ball

HEADER = ["Scene", "Subject", "Box", "Shadow", "Mirror", "Output name"]


@pytest.fixture(autouse=True)
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_ball(tmp_path / "job" / "ball.png")
    save_ball(tmp_path / "job" / "egg.png", (80, 120))
    write_photo(Path("job/room.jpg"), Photo.of(backdrop(200, 150)))


def sheet(rows, header=HEADER, encoding="utf-8", delimiter=","):
    with Path("job/jobs.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([header, *rows])


def row(output, box="60,50,40,40", subject="ball.png", scene="room.jpg"):
    return [scene, subject, box, "", "", output]


def run(*options, jobs="job/jobs.csv"):
    status, out, _ = command("batch", jobs, "--output=out", "--json", *options)
    rows = json.loads(out)["rows"]
    assert status == any(one["error"] for one in rows)
    return [one["error"] or one["state"] for one in rows]


@pytest.mark.parametrize(
    ("name", "encoding", "delimiter", "half", "yes"),
    [
        ("room", "utf-8-sig", ",", "0.5", "TRUE"),
        ("Küche", "cp1252", ";", "0,5", "WAHR"),
        ("łazienka", "cp1250", ";", "50%", "PRAWDA"),
        ("кухня", "cp1251", ";", "0,5", "ИСТИНА"),
        ("台所", "cp932", ",", "0.5", "TRUE"),
        ("café", "utf-16", "\t", "0,5", "VRAI"),
        ("台所", None, None, 0.5, True),
    ],
)
def test_a_row_as_excel_saves_it_anywhere_gives_what_insert_gives(name, encoding, delimiter, half, yes):
    Path("job/shoot").mkdir()
    scene = Path("job/room.jpg").rename(f"job/shoot/{name}.jpg")
    cells = [
        normalize("NFD" if encoding == "utf-16" else "NFC", f"shoot\\{name}.jpg"),
        "ball.png",
        "60 50 40 40 | 120,60,30,30",
        half,
        yes,
        name,
    ]
    if encoding:
        sheet([[""] * 6, cells], encoding=encoding, delimiter=delimiter)
    else:
        book = openpyxl.Workbook()
        for line in (["Spring catalogue"], HEADER, cells):
            book.active.append(line)
        book.save("job/jobs.xlsx")
    assert run(jobs="job/jobs.csv" if encoding else "job/jobs.xlsx") == ["made"]
    options = "--box=60,50,40,40", "--box=120,60,30,30", "--shadow=0.5", "--mirror"
    succeeds("insert", scene, "--reference=job/ball.png", *options, "--output=one.jpg")
    assert Path(f"out/{name}.jpg").read_bytes() == Path("one.jpg").read_bytes()


def test_bad_rows_are_named_before_the_start_and_the_rest_is_made():
    Path("job/cut.jpg").write_bytes(Path("job/room.jpg").read_bytes()[:2000])
    bad = {
        "gone.jpg": row("b", scene="gone.jpg"),
        "no subject": row("c", subject=""),
        "200×150": row("d", box="900,0,9,9"),
        "Put spaces": row("e", box="60504040"),
        "Row 2 writes": row("A.jpg"),
        "format": row("f.heic"),
        "yes or no": ["room.jpg", "ball.png", "9,9,9,9", "", "perhaps", "g"],
        "--shadow": ["room.jpg", "ball.png", "9,9,9,9", "7", "", "h"],
        "#N/A for shadow": ["room.jpg", "ball.png", "9,9,9,9", "#N/A", "", "l"],
        "more cells": [*row("i"), "stray"],
    }
    sheet([row("a"), *bad.values(), row("j", scene="cut.jpg"), row("red/k.psd"), row("")])
    found = run("--check")
    assert all(words in error for words, error in zip(bad, found[1:], strict=False)) and not Path("out").exists()
    *same, damaged, layered, unnamed = run()
    assert same == ["made", *found[1:-3]] and "cut.jpg is damaged" in damaged and layered == unnamed == "made"
    files = {file.as_posix()[4:] for file in Path("out").rglob("*.*") if "/." not in file.as_posix()}
    assert files == {"a.jpg", "red/k.psd", "room-ball.jpg", "contact-sheet.jpg", "failed-rows.txt"}
    assert Path("out/failed-rows.txt").read_text(encoding="utf-8").count("\nRow ") == len(bad)
    assert read_photo(Path("out/contact-sheet.jpg")).size[0] > 3 * 360


def test_a_row_cannot_write_outside_the_output_folder_or_over_an_input(tmp_path):
    Path("out").mkdir()
    Path("out/link").symlink_to(tmp_path / "job", target_is_directory=True)
    names = ["../a.jpg", "..\\a.jpg", f"{tmp_path}/a.jpg", "C:a.jpg", "x/../../a.jpg", "link/a.jpg", "NUL.jpg"]
    sheet([*map(row, names), [*row("b"), "../b.png"]], [*HEADER, "save-protect"])
    before = set(tmp_path.rglob("*.*g"))
    assert all("output folder" in error for error in run()) and set(tmp_path.rglob("*.*g")) == before
    sheet([row("egg.png"), row("c", subject="egg.png")])
    assert "is an input" in command("batch", "job/jobs.csv", "--output=job", "--overwrite")[2]


def test_each_subject_is_cut_out_once(monkeypatch):
    cut, real = [], workshop.subject_of
    monkeypatch.setattr(workshop, "subject_of", lambda some, *a, **k: cut.append(some[0].label) or real(some, *a, **k))
    sheet([row(number, subject=("ball.png", "egg.png")[number % 2]) for number in range(4)])
    assert run() == ["made"] * 4 and cut == ["ball.png", "egg.png"]


def test_a_second_run_makes_only_what_is_missing_or_changed_and_spares_what_was_retouched(monkeypatch):
    sheet([row(name) for name in "abcd"])
    real = writing._encode

    def killed(file, photo, name):
        if Path("out/b.jpg").exists() and photo.size == (200, 150) and len(list(Path("out").glob(".*/*.jpg"))) == 2:
            file.write(b"half")
            raise KeyboardInterrupt
        real(file, photo, name)

    with monkeypatch.context() as patch:
        patch.setattr(writing, "_encode", killed)
        assert command("batch", "job/jobs.csv", "--output=out")[0] == 130
    assert {file.name for file in Path("out").iterdir() if file.is_file()} == {"a.jpg", "b.jpg"}
    (scratch := Path("out", f".{'0' * 32}.part")).touch()
    assert run() == ["kept", "kept", "made", "made"] and not scratch.exists()

    for name in "bc":
        Path(f"out/{name}.jpg").write_bytes(b"retouched")
    Path("out/e.jpg").write_bytes(b"mine")
    sheet([row("a", "9,9,50,50"), row("b"), row("c", "9,9,50,50"), row("d"), row("e")])
    moved, retouched, both, same, foreign = run()
    assert (moved, retouched, same) == ("made", "kept", "kept") and "--overwrite" in both and "--overwrite" in foreign
    assert Path("out/c.jpg").read_bytes() == b"retouched"
    os.utime("job/ball.png", (0, 0))
    assert run("--overwrite") == ["made"] * 5


def test_a_box_may_have_four_columns_and_a_misspelt_column_is_not_passed_over():
    header = ["scene", "subject", "x", "y", "width", "height", "SKU"]
    sheet([["room.jpg", "ball.png", 60, 50, 40, 40, "A-17"], ["room.jpg", "ball.png", 60, 50, "", 40]], header)
    made, partial = run()
    assert made == "made" and "all of x, y" in partial
    sheet([row("a")], [*header, "reflexion"])
    assert "reflection" in refusal("batch", "job/jobs.csv", "--output=out")
