import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from PIL import Image

from scenemate.models.errors import InputError
from scenemate.models.imaging.box import Box
from scenemate.models.networks.backbones import Backbone
from scenemate.models.recurrence import Catalogue, Library, Query, find, forget_photos, index_photos, mine
from scenemate.models.recurrence.store.annotations import read_annotations
from support import indexer
from support.cli import refusal, succeeds
from support.indexer import TINY, annotate, save_noise
from support.photos import published

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links and limits")


@pytest.fixture
def photos(tmp_path):
    for seed, name in enumerate(["a.png", "b.png", "2026/c.png", "2026/été 1.png"]):
        save_noise(tmp_path / "photos" / name, seed)
    return tmp_path / "photos"


@pytest.fixture
def library(tmp_path, photos):
    opened = Library.open(tmp_path / "library", TINY, create=True)
    assert counts(opened, photos) == (4, 0, 0, 0)
    return opened


def counts(library, folder):
    changes = index_photos(library, [folder], annotate(folder))
    return changes.added, changes.unchanged, changes.removed, len(changes.skipped)


def names(library):
    catalogue = Catalogue.read(library)
    return sorted(catalogue.path(index).name for index in range(len(catalogue.vectors)))[::2]


def blind(library):
    """The library with an encoder that fails if it is run."""
    return replace(library, encoder=replace(TINY, source=Backbone(4, None)))


def test_moved_renamed_touched_and_duplicated_photos_are_not_looked_at_again(library, photos):
    (photos / "a.png").rename(photos / "2026" / "renamed.png")
    (photos / "b.png").touch()
    assert counts(blind(library), photos) == (0, 4, 0, 0)
    moved = photos.rename(photos.with_name("moved"))
    assert counts(blind(library), moved) == (0, 4, 0, 0)
    shutil.copy(moved / "b.png", moved / "b again.png")
    assert counts(blind(library), moved) == (1, 4, 0, 0)
    assert names(library) == ["b.png", "c.png", "renamed.png", "été 1.png"]
    assert all(path.startswith(str(moved)) for path in library.photos())


def test_changed_and_deleted_photos_are_followed_and_leave_nothing_behind(library, photos):
    before = Catalogue.read(library, [photos / "a.png"]).vectors
    save_noise(photos / "a.png", 99)
    shutil.rmtree(photos / "2026")
    assert counts(library, photos) == (1, 1, 2, 0)
    assert not torch.equal(before, Catalogue.read(library, [photos / "a.png"]).vectors)
    with library.reading() as database:
        assert [database.execute(f"SELECT count(*) FROM {t}").fetchone() for t in ("objects", "thumbnails")] == [
            (4,),
            (2,),
        ]


def test_unreadable_files_are_listed_each_time_until_they_are_mended(library, photos):
    (photos / "cut.png").write_bytes((photos / "a.png").read_bytes()[:200])
    (photos / "phone.heic").write_bytes(b"\0\0\0\x18ftypheic")
    for passed_over in ("notes.txt", "._a.png"):
        (photos / passed_over).write_text("no photo")
    for _ in range(2):
        skipped = index_photos(library, [photos], annotate(photos)).skipped
        assert len(skipped) == 2 and str(photos / "cut.png") in skipped[0] and "phone.heic" in skipped[1]
    save_noise(photos / "cut.png", 7)
    assert counts(library, photos) == (1, 4, 0, 1)


def test_a_drive_that_is_not_mounted_empties_nothing(library, photos):
    away = photos.rename(photos.with_name("away"))
    with pytest.raises(InputError, match="connect"):
        index_photos(library, [photos])
    photos.mkdir()  # the bare mount point
    assert index_photos(library, [photos]).away == 4 and len(names(library)) == 4
    photos.rmdir()
    assert counts(blind(library), away.rename(photos)) == (0, 4, 0, 0)


@posix
def test_a_linked_drive_is_followed_once_and_kept_while_it_is_away(library, photos, tmp_path):
    (photos / "2026").rename(tmp_path / "drive")
    (photos / "2026").symlink_to(tmp_path / "drive")
    (tmp_path / "drive" / "loop").symlink_to(photos)
    assert index_photos(blind(library), [photos]).unchanged == 4
    (tmp_path / "drive").rename(tmp_path / "unplugged")
    changes = index_photos(library, [photos])
    assert (changes.removed, changes.away, len(names(library))) == (0, 2, 4)


def test_an_emptied_folder_is_forgotten(library, photos):
    for file in photos.rglob("*.png"):
        file.unlink()
    changes = index_photos(library, [photos])
    assert (changes.removed, changes.away, library.photos()) == (4, 0, {})
    with pytest.raises(InputError, match=r"no photo that can be read in .*photos"):
        Catalogue.read(library, [photos])


@pytest.mark.parametrize("is_deleted", [True, False], ids=["deleted", "emptied"])
def test_a_folder_that_was_indexed_by_itself_is_followed_from_the_one_above(library, photos, is_deleted):
    assert index_photos(library, [photos / "2026"]).unchanged == 2
    for file in (photos / "2026").iterdir():
        file.unlink()
    if is_deleted:
        (photos / "2026").rmdir()
    changes = index_photos(library, [photos])
    assert (changes.removed, changes.away, names(library)) == (2, 0, ["a.png", "b.png"])


def found_with(catalogue, name):
    """The matches of the first object in that photo."""
    index = next(n for n in range(len(catalogue.vectors)) if catalogue.path(n).name == name)
    return [(one.path.name, one.is_away) for one in find(catalogue, Query(catalogue.vectors[[index]], [None])).matches]


def test_a_search_drops_a_deleted_photo_at_once_and_marks_one_whose_drive_is_away(library, photos):
    catalogue = Catalogue.read(library)
    assert found_with(catalogue, "c.png") == [("c.png", False)]
    shutil.rmtree(photos / "2026")
    assert found_with(catalogue, "c.png") == []
    photos.rename(photos.with_name("unmounted"))
    photos.mkdir()
    assert found_with(catalogue, "a.png") == [("a.png", True)]


def test_a_photo_that_is_gone_hides_neither_its_duplicate_nor_its_smaller_copy(library, photos, tmp_path):
    (other := tmp_path / "a folder with a longer name").mkdir()
    shutil.copy(photos / "a.png", other / "again.png")
    Image.open(photos / "b.png").save(other / "saved.png", compress_level=0)
    counts(library, other)
    before = Catalogue.read(library)
    photos.rename(photos.with_name("unmounted"))
    photos.mkdir()
    assert found_with(before, "a.png") == [("again.png", False)]
    assert found_with(before, "b.png") == [("saved.png", False)]
    mined = mine(Catalogue.read(library))
    assert {other / "again.png", other / "saved.png"} < {Path(mined.catalogue.photos[n][0]) for n in mined.originals}


def test_photos_are_forgotten_by_name_or_when_missing_and_leave_no_trace(library, photos):
    thumbnail = Catalogue.read(library, [photos / "a.png"]).thumbnail(0).jpeg
    assert thumbnail[-200:] in library.file.read_bytes()
    assert forget_photos(library, [photos / "a.png"]) == 1 and (photos / "a.png").exists()
    assert thumbnail[-200:] not in library.file.read_bytes()
    with closing(sqlite3.connect(library.file)) as database, database:
        database.execute("UPDATE about SET fingerprint = 'scenemate-1'")
    (photos / "b.png").unlink()
    assert "or give --missing" in refusal("forget", "--library", library.file)
    assert "holds no photo in" in refusal("forget", photos / "20", "--library", library.file)
    assert succeeds("forget", "--missing", "--library", library.file) == {"removed": 1}
    assert succeeds("forget", photos / "2026", "--library", library.file) == {"removed": 2}


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE objects SET vector = substr(vector, 3) WHERE rowid = 2",
        "UPDATE objects SET vector = zeroblob(length(vector)) WHERE rowid = 2",
        "DROP TABLE thumbnails",
        "DELETE FROM thumbnails WHERE picture = 1",
        "a page of the objects",
    ],
)
def test_indexing_notices_a_damaged_library(library, photos, damage):
    with closing(sqlite3.connect(library.file)) as database, database:
        page = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'objects'").fetchone()[0]
        if damage[0].isupper():
            database.execute(damage)
    if damage[0].islower():
        with library.file.open("r+b") as stream:
            stream.seek(4096 * (page - 1))
            stream.write(bytes(4096))
    with pytest.raises(InputError, match="damaged"):
        index_photos(library, [photos])


def test_a_library_that_was_deleted_is_said_to_be_gone_and_is_not_made_again(library):
    catalogue = Catalogue.read(library)
    library.file.unlink()
    with pytest.raises(InputError, match="There is no library"):
        catalogue.thumbnail(0)
    assert not library.file.exists()


def test_another_folder_is_added_beside_the_first(library, tmp_path):
    save_noise(tmp_path / "photos 2" / "d.png", 9)
    assert counts(library, tmp_path / "photos 2") == (1, 0, 0, 0) and len(names(library)) == 5


def test_cancelling_keeps_what_was_done(photos, tmp_path):
    def cancel(done, total):
        if done == 2:
            raise KeyboardInterrupt

    library = Library.open(tmp_path / "library", TINY, create=True)
    with pytest.raises(KeyboardInterrupt):
        index_photos(library, [photos], annotate(photos), progress=cancel)
    assert counts(library, photos) == (2, 2, 0, 0)


@posix
def test_a_full_disk_a_kill_and_two_indexers_at_once_leave_a_whole_library(tmp_path):
    folder, file = tmp_path / "photos", tmp_path / "library"
    for seed in range(240):
        save_noise(folder / f"{seed}.png", seed)
    annotate(folder)

    def start(*limit):
        command = [sys.executable, indexer.__file__, folder, file, *limit]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def checked():
        with closing(sqlite3.connect(file)) as database:
            assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        catalogue = Catalogue.read(Library.open(file, TINY))
        assert len(catalogue.vectors) == 2 * catalogue.files
        return catalogue.files

    assert "the disk has room" in start("80000").communicate()[0]
    assert 0 < (first := checked()) < 100
    with start() as doomed, start() as other:
        next(line for line in doomed.stdout if int(line) > 20)
        doomed.kill()
        assert "Error" not in other.communicate()[0]
    assert first < checked() == 240


def test_wrong_libraries_are_named_and_left_as_they_are(library, photos, tmp_path):
    with pytest.raises(InputError, match=r"made with the encoder 4×4 .* SceneMate"):
        Library.open(library.file)
    with pytest.raises(InputError, match="is empty"):
        Catalogue.read(Library.open(tmp_path / "new", create=True))
    with closing(sqlite3.connect(tmp_path / "foreign")) as database:
        database.execute("CREATE TABLE notes (text)")
    with closing(sqlite3.connect(shutil.copy(library.file, tmp_path / "newer"))) as database:
        database.execute("PRAGMA user_version = 3")
    for file, message in (("foreign", "another program"), ("newer", "format 3"), ("photos/a.png", "no SceneMate")):
        before = (tmp_path / file).read_bytes()
        with pytest.raises(InputError, match=message):
            Library.open(tmp_path / file, TINY, create=True)
        assert (tmp_path / file).read_bytes() == before


@pytest.mark.parametrize("value", [0, float("nan")])
def test_an_encoder_that_gives_no_direction_is_stopped(photos, tmp_path, value):
    broken = replace(TINY, source=Backbone(4, lambda images: torch.full((len(images), 3), value)))
    with pytest.raises(InputError, match="NaN or all zeros"):
        counts(Library.open(tmp_path / "library", broken, create=True), photos)


def test_indexing_unchanged_photos_does_not_even_import_torch(library, photos):
    with closing(sqlite3.connect(library.file)) as database, database:
        database.execute("UPDATE about SET fingerprint = 'scenemate-1'")
    command = ["-X", "importtime", "-m", "scenemate.models.cli", "index", photos, "--library", library.file, "--json"]
    run = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    assert json.loads(run.stdout) == {"added": 0, "unchanged": 4, "removed": 0, "skipped": 0}
    assert "torch" not in run.stderr and "sqlite3" in run.stderr


HEADER = "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsGroupOf\n"
ROWS = "a,x,/m/0bt9lr,1,0.5,1,0.1,0.9,0\na,x,/m/crowd,1,0,1,0,1,1\n"


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS,
        "\ufeffBoxes\r\n" + (HEADER + "\n" + ROWS).replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    ],
    ids=["clean", "from a spreadsheet"],
)
def test_open_images_boxes_replace_those_of_an_earlier_run(library, photos, tmp_path, text):
    (tmp_path / "boxes.csv").write_bytes(text.encode())
    assert index_photos(library, [photos], read_annotations(tmp_path / "boxes.csv")).added == 1
    catalogue = Catalogue.read(library, [photos / "a.png"])
    assert (catalogue.box(0), catalogue.labels) == (Box(40, 6, 40, 48), ("dog",))


def test_annotations_that_do_not_fit_say_why(library, photos, tmp_path):
    file = tmp_path / "boxes.csv"
    for text, message in (
        (HEADER + "a,x,y,1,20,60,5,50,0", r"Line 2 of .* needs .* from 0 to 1"),
        (HEADER + ROWS.replace("a,", "zebra,"), "none of these photos.*zebra"),
        ("name,left,top", "no column imageid"),
    ):
        file.write_text(text)
        with pytest.raises(InputError, match=message):
            index_photos(library, [photos], read_annotations(file))
    Image.new("RGB", (60, 80)).save(photos / "a.png")
    assert "rotation" in index_photos(library, [photos], annotate(photos)).skipped[0]


def test_cocos_numbers_may_be_text(tmp_path):
    boxes = [{"image_id": "1", "bbox": ["0", "0", "40", "30"], "iscrowd": flag} for flag in "01"]
    images = [{"id": "1", "file_name": "a.png", "width": "80", "height": "60"}]
    (tmp_path / "boxes.json").write_text(json.dumps({"images": images, "annotations": boxes}))
    assert read_annotations(tmp_path / "boxes.json").by_name["a.png"].objects == [((0, 0, 0.5, 0.5), "")]


def test_cocos_format_gives_its_boxes_and_classes(library, photos, tmp_path):
    document = {
        "images": [{"id": 122745, "file_name": "a.png", "width": 80, "height": 60}],
        "annotations": [{"image_id": 122745, "category_id": 13, "bbox": [21.0, 5.0, 40.0, 30.0], "iscrowd": 0}],
        "categories": [{"id": 1, "name": "person"}, {"id": 13, "name": "stop sign"}],
    }
    (tmp_path / "instances.json").write_text(json.dumps(document))
    cases = [(tmp_path / "instances.json", photos / "a.png", 21)]
    cases += [(file, file.with_name("000000122745.jpg"), 216) for file in published("scenes/instances.json")]
    for file, photo, left in cases:
        index_photos(library, [photo.parent], read_annotations(file))
        catalogue = Catalogue.read(library, [photo])
        assert catalogue.labels == ("stop sign",) and catalogue.box(0).x == left
