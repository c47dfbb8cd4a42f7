"""`find`, `mine`, `calibrate` and `score` with the default encoder, on sample photos."""

import json

import numpy as np
import pytest
from PIL import Image
from skimage.data import page

from scenemate.models.imaging.box import Box
from scenemate.models.io.reading import read_photo, read_reduced
from scenemate.models.recurrence import Catalogue, Library, Query, find, index_photos
from scenemate.models.recurrence.identity_score import Judge
from scenemate.models.recurrence.store.analysing import analysed
from scenemate.models.vision import Reference, make_subject
from scenemate.models.vision.embedding.encoder import DEFAULT
from scenemate.models.vision.embedding.patches import Patches, agreement
from support.cli import typed
from support.lettering import spoiled
from support.retrieval import hue_shifted, pasted, query_from, write_copies
from support.samples import cut_out, launch_pad, save_shots, saved, shot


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


def test_a_photo_and_its_copies_are_one_match_and_the_largest_stands_for_them(shoot):
    catalogue = Catalogue.read(Library.open(shoot / "library"))
    found = find(catalogue, query_from(catalogue, shoot / "photos" / "cup" / "00.jpg"))
    assert sorted(one.path.stem[:2] for one in found.matches) == ["01", "02"] and not found.doubtful
    assert {Image.open(one.path).size for one in found.matches} == {(400, 300)}


def test_photos_in_a_batch_give_the_objects_that_they_give_one_by_one(shoot, networks, tmp_path):
    (tmp_path / "broken.jpg").write_text("no picture")
    tall = saved(tmp_path / "tall.jpg", np.rot90(shot("cup", 0)))
    files = [shoot / "photos" / "cat" / "00.jpg", tmp_path / "broken.jpg", tall, shoot / "photos" / "cup" / "02.jpg"]
    cat, broken, turned, cup = analysed([(file, None) for file in files], DEFAULT, networks, at_once=4)
    assert "damaged" in broken.problem and turned.size == (300, 400)
    for file, picture in ((files[0], cat), (files[3], cup)):
        alone, (*box, _, _, vector) = Catalogue.read(Library.open(shoot / "library"), [file]), picture.objects[0]
        assert Box(*box).iou(alone.box(0)) > 0.9 and np.frombuffer(vector, "<f2") @ alone.vectors[0].numpy() > 0.97
        assert agreement(*map(Patches.unpacked, [picture.patches[0], *alone.patches([0])])) > 0.8


def test_a_thing_at_an_eighth_of_a_scenes_side_is_found(shoot, networks, tmp_path):
    scene, box = pasted(cut_out("cup"), launch_pad((960, 640)), np.random.default_rng(0))
    scene.save(tmp_path / "scene.jpg", quality=92)
    index_photos(library := Library.open(tmp_path / "library", create=True), [tmp_path], networks=networks)
    query = query_from(Catalogue.read(Library.open(shoot / "library")), shoot / "photos" / "cup" / "00.jpg")
    (match,) = find(Catalogue.read(library), query).matches
    assert match.box.iou(box) > 0.4


def test_the_exact_label_outranks_a_mirrored_and_a_scrambled_one(networks):
    print_ = np.dstack([page()[:130, :260]] * 3) * np.float32((1, 0.8, 0.3))
    label = np.uint8(np.dstack([print_, np.full(print_.shape[:2], 255)]))
    judge = Judge(make_subject([Reference.of("label", label)], networks=networks), DEFAULT, networks)
    scene, box = launch_pad(), Box(200, 150, 300, 170)
    scene[box.slices] = Image.fromarray(label[..., :3]).resize(box.size).rotate(4, fillcolor=(200, 160, 60))
    exact = judge.score(scene, (640, 427), box).score
    for picture in spoiled(scene, Box(220, 160, 260, 60)).values():
        assert exact > judge.score(picture, (640, 427), box).score + 0.003
    assert judge.score(hue_shifted(scene, 120), (640, 427), box).score < exact - 0.3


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
