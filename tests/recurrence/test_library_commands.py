"""`find`, `mine`, `calibrate` and `score` with the default encoder, on sample photos."""

import json

import numpy as np
import pytest
from PIL import Image

from scenemate.models.imaging.box import Box
from scenemate.models.io.reading import read_photo, read_reduced
from scenemate.models.recurrence import Catalogue, Library, Query, find, index_photos
from scenemate.models.vision.embedding.encoder import DEFAULT
from support.cli import typed
from support.retrieval import write_copies
from support.samples import cut_out, save_shots, saved, shot


@pytest.fixture(scope="module")
def shoot(networks, tmp_path_factory):
    """A folder of subjects, one of copies, and a library of both."""
    base = tmp_path_factory.mktemp("shoot")
    save_shots(base / "photos" / "cup", "cup", 3)
    save_shots(base / "photos" / "cat", "cat", 2)
    write_copies(base / "photos" / "cup" / "01.jpg", base / "copies", np.random.default_rng(0))
    index_photos(Library.open(base / "library", create=True), [base / "photos", base / "copies"], networks=networks)
    return base


def test_the_commands_print_their_documents(shoot, monkeypatch):
    monkeypatch.chdir(shoot)
    status, out, err = typed("find copies/01_mirrored.jpg --library library")
    assert (status, out, err.count("\n")) == (2, "", 1)
    _, out, err = typed("find --library library --json --sheet sheet.png", "copies/01 cropped.jpg")
    assert sorted(one["path"] for one in json.loads(out)) == [str(shoot / f"photos/cup/0{n}.jpg") for n in (0, 2)]
    assert DEFAULT.name in err and read_photo(shoot / "sheet.png").pixels.shape[1] > 512

    document = json.loads(typed("mine --library library --json")[1])
    assert len(document["pairs"]) == 8 and all(one["a"] != one["b"] for one in document["pairs"])
    assert (document["statistics"]["images"], document["statistics"]["copies"]) == (5, 3)

    fitted = json.loads(typed("calibrate photos --library library --json")[1])
    assert fitted["precision"] == 1 and fitted["recall"] > 0.8 and (shoot / fitted["plot"]).exists()
    assert "a folder for each of two or more" in typed("calibrate photos/cup --library library")[2]

    saved(shoot / "cup.png", cut_out("cup"))
    files = ["photos/cat/01.jpg", "photos/cup/01.jpg"]
    _, out, err = typed("score --json --reference cup.png", *files)
    other, same = json.loads(out)
    assert [other["path"], same["path"]] == files and same["identity"] > other["identity"] + 0.3 and DEFAULT.name in err


def test_a_box_says_which_object_of_a_turned_photo_is_meant(shoot, networks, tmp_path):
    both, exif = Image.fromarray(np.hstack([shot("cup", 3), shot("cat", 3)])).resize((4000, 1500)), Image.Exif()
    exif[274] = 6
    both.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "both.jpg", exif=exif)
    image, size = read_reduced(tmp_path / "both.jpg", 640)
    assert size == (4000, 1500) and image.shape[1] < 4000
    catalogue = Catalogue.read(Library.open(shoot / "library"), [shoot / "photos"])
    for box, name in ((Box(760, 330, 725, 905), "cup"), (Box(2590, 130, 1080, 1045), "cat")):
        matches = find(catalogue, Query.of_photo(image, size, box, DEFAULT, networks)).matches
        assert {match.path.parent.name for match in matches} == {name}
