"""The default encoder, with real weights, on subjects that its band was not fitted on."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from scenemate.models.imaging.box import Box
from scenemate.models.imaging.copies import Thumbnail, is_copy
from scenemate.models.io.reading import read_photo, read_reduced
from scenemate.models.recurrence import Catalogue, Library, Query, find, index_photos, mine
from scenemate.models.recurrence.identity_score import Judge
from scenemate.models.recurrence.ranking import best_first
from scenemate.models.vision import Reference, make_subject
from scenemate.models.vision.embedding.encoder import DEFAULT
from support import retrieval
from support.cli import typed

SUBJECTS = ("bear_plushie", "grey_sloth_plushie", "dog", "can")  # the first two lie on the same grounds


@pytest.fixture(scope="module")
def shoot(data, networks, tmp_path_factory):
    """A folder of subjects, one of copies, and a library of both."""
    base = tmp_path_factory.mktemp("shoot")
    for name in SUBJECTS:
        shutil.copytree(data / "subjects" / name, base / "photos" / name, ignore=shutil.ignore_patterns("0[034].*"))
    shutil.copy(data / "subjects" / "dog" / "03.jpg", base / "photos" / "dog")
    retrieval.write_copies(base / "photos" / "dog" / "01.jpg", base / "copies" / "dog", np.random.default_rng(0))
    index_photos(Library.open(base / "library", create=True), [base / "photos", base / "copies"], networks=networks)
    return base


@pytest.fixture
def scenemate(shoot, monkeypatch):
    monkeypatch.chdir(shoot)
    return typed


def test_find_gives_all_other_views_and_nothing_when_there_are_none(shoot):
    subjects = [shoot / "photos" / name for name in SUBJECTS]
    assert retrieval.search_figures(Library.open(shoot / "library"), subjects, subjects).tolist() == [1, 1, 1]


def test_mine_pairs_only_true_views_and_keeps_the_largest_of_the_copies(shoot):
    mined = mine(Catalogue.read(Library.open(shoot / "library")))
    assert retrieval.mining_figures(mined, [shoot / "photos" / name for name in SUBJECTS]) == (1, 1, 0)
    assert all(mined.catalogue.path(a).is_relative_to(shoot / "photos") for a, _, _ in mined.pairs())


def test_the_commands_print_their_documents(scenemate, shoot):
    status, out, err = scenemate("find copies/dog/01_mirrored.jpg --library library")
    assert (status, out, err.count("\n")) == (2, "", 1)
    _, out, err = scenemate("find --library library --json --sheet sheet.png", "copies/dog/01 cropped.jpg")
    assert sorted(one["path"] for one in json.loads(out)) == [str(shoot / f"photos/dog/0{n}.jpg") for n in (2, 3)]
    assert DEFAULT.name in err and read_photo(shoot / "sheet.png").pixels.shape[1] > 512

    document = json.loads(scenemate("mine --library library --json")[1])
    assert len(document["pairs"]) == 16 and all(one["a"] != one["b"] for one in document["pairs"])
    assert (document["statistics"]["images"], document["statistics"]["copies"]) == (10, 3)

    fitted = json.loads(scenemate("calibrate photos --library library --json")[1])
    assert fitted["precision"] == 1 and fitted["recall"] > 0.8 and (shoot / fitted["plot"]).exists()
    assert "a folder for each of two or more" in scenemate("calibrate photos/dog --library library")[2]


def test_a_box_says_which_object_of_a_turned_photo_is_meant(shoot, data, networks, tmp_path):
    both = Image.new("RGB", (3072, 1536))
    for left, name in ((0, "can"), (1536, "bear_plushie")):
        both.paste(Image.open(data / "subjects" / name / "00.jpg").resize((1536, 1536)), (left, 0))
    exif = Image.Exif()
    exif[274] = 6
    both.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "both.jpg", exif=exif)
    image, size = read_reduced(tmp_path / "both.jpg", 640)
    assert size == (3072, 1536) and image.shape[1] < 3072
    catalogue = Catalogue.read(Library.open(shoot / "library"))
    for box, name in ((Box(500, 240, 620, 1120), "can"), (Box(2090, 280, 560, 600), "bear_plushie")):
        matches = find(catalogue, Query.of_photo(image, size, box, DEFAULT, networks)).matches
        assert {match.path.parent.name for match in matches} == {name}


def test_score_prefers_a_true_photo_to_a_recoloured_copy_and_to_a_look_alike(scenemate, shoot, data):
    reference = shoot / "photos" / "bear_plushie" / "01.jpg"
    Image.fromarray(retrieval.hue_shifted(read_photo(reference).srgb(), 60)).save(shoot / "recoloured.jpg")
    files = ["recoloured.jpg", "photos/bear_plushie/02.jpg", "photos/grey_sloth_plushie/01.jpg"]
    _, out, err = scenemate(f"score --json --reference {reference}", *files)
    copy, true, kin = json.loads(out)
    assert [one["path"] for one in (copy, true, kin)] == files and DEFAULT.name in err
    assert true["identity"] > max(copy["identity"], kin["identity"]) + 0.1


def test_a_subject_is_located_among_others_and_within_a_wide_placement(data, networks):
    tiles = [np.asarray(Image.open(data / "subjects" / name / "01.jpg").resize((256, 256))) for name in SUBJECTS]
    mosaic = np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])
    view = read_photo(data / "subjects" / "can" / "00.jpg").srgb()
    matte = np.zeros(view.shape[:2], np.float32)
    matte[170:900, 350:740] = 1
    judge, can = Judge(make_subject([Reference.of("can", view, matte)]), DEFAULT, networks), Box(256, 256, 256, 256)
    for placements in ((), [Box(0, 256, 512, 256)]):
        found = judge.score(mosaic, (512, 512), None, placements)
        assert found.score > 0.8 and (found.box & can).area > 0.9 * found.box.area
    assert judge.score(mosaic, (512, 512), None, [can, Box(0, 0, 256, 256)]).score < 0.5


def test_another_pose_before_the_same_background_is_no_copy(data):
    first, second = (read_reduced(data / "subjects" / "red_cartoon" / f"0{n}.jpg", 256)[0] for n in (0, 1))
    box = Box(70, 50, 120, 180)
    assert not is_copy(Thumbnail.of(first), box, Thumbnail.of(second), box)
    assert is_copy(Thumbnail.of(first), box, Thumbnail.of(first[20:, :30:-1]), Box(66, 30, 120, 180))


def test_each_place_is_sorted_by_itself():
    assert best_first([0.1, 0.9, 0.5, 0.2, 0.3, 0.4], places=2) == [2, 1, 4, 5, 0, 3]
