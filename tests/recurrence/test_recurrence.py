"""The default encoder, with real weights, on subjects that its band was not fitted on."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from scenemate.models.imaging.box import Box
from scenemate.models.imaging.copies import Thumbnail, is_copy
from scenemate.models.io.reading import read_photo, read_reduced
from scenemate.models.recurrence import Catalogue, Library, index_photos, mine
from scenemate.models.recurrence.identity_score import Judge
from scenemate.models.recurrence.ranking import best_first
from scenemate.models.vision import Reference, make_subject
from scenemate.models.vision.embedding.encoder import DEFAULT
from support import retrieval
from support.cli import succeeds, typed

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


def test_find_gives_all_other_views_and_nothing_when_there_are_none(shoot):
    subjects = [shoot / "photos" / name for name in SUBJECTS]
    assert retrieval.search_figures(Library.open(shoot / "library"), subjects, subjects).tolist() == [1, 1, 1]


def test_mine_and_calibrate_pair_only_true_views_and_the_largest_of_the_copies_is_kept(shoot, tmp_path):
    mined = mine(Catalogue.read(Library.open(shoot / "library")))
    assert retrieval.mining_figures(mined, [shoot / "photos" / name for name in SUBJECTS]) == (1, 1, 0)
    assert all(mined.catalogue.path(a).is_relative_to(shoot / "photos") for a, _, _ in mined.pairs())
    fitted = succeeds("calibrate", shoot / "photos", "--library", shoot / "library", "--plot", tmp_path / "plot.png")
    assert fitted["precision"] == 1 and fitted["recall"] > 0.8


def test_score_prefers_a_true_photo_to_a_recoloured_copy_and_to_a_look_alike(shoot, monkeypatch):
    monkeypatch.chdir(shoot)
    reference = shoot / "photos" / "bear_plushie" / "01.jpg"
    Image.fromarray(retrieval.hue_shifted(read_photo(reference).srgb(), 60)).save(shoot / "recoloured.jpg")
    files = ["recoloured.jpg", "photos/bear_plushie/02.jpg", "photos/grey_sloth_plushie/01.jpg"]
    _, out, err = typed(f"score --json --reference {reference}", *files)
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
