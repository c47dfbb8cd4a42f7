"""Which of the band's pairs are sure, on made-up vectors with the similarities that real things have."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from scenemate.models.errors import InputError
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.copies import Thumbnail
from scenemate.models.recurrence import Catalogue, Library, Query, find, mine
from scenemate.models.recurrence.added_views import most_different
from scenemate.models.recurrence.finding import Found, Match
from scenemate.models.recurrence.store.library import File, Picture
from scenemate.models.recurrence.verdicts import overruled, photo_names
from scenemate.models.recurrence.verification import Suspects
from scenemate.models.vision.embedding.encoder import DEFAULT
from scenemate.models.vision.embedding.patches import Patches, agreement, packed_patches

random = np.random.default_rng(0)


def near(centre, similarity, count):
    """Unit vectors that have about this similarity with each other, and its root with `centre`."""
    noise = random.standard_normal((count, len(centre))) / len(centre) ** 0.5
    vectors = similarity**0.5 * centre + (1 - similarity) ** 0.5 * noise
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def kind():
    return near(np.zeros(2048), 0, 1)[0]


def catalogue_of(folder, things, side=300, patches=None):
    """A photo for each vector, in a folder of its thing's name."""
    library = Library.open(folder / "library", create=True)
    for name, vectors in things.items():
        for number, vector in enumerate(vectors):
            thumbnail = Thumbnail.of(random.integers(0, 256, (12, 16, 3), np.uint8)).jpeg
            rows, own = [(0, 0, side, side, "", 1.0, vector.astype("<f2").tobytes())], (patches or {}).get(name, b"")
            path = str(folder / name / f"{number}.jpg")
            library.add(File(path, "", ""), path, "", Picture((400, 300), thumbnail, rows, patches=[own]))
    return Catalogue.read(library)


def sought(catalogue, vector, top=10, patches=b""):
    """The things of the sure matches, and of the doubtful ones."""
    found = find(catalogue, Query(torch.tensor(vector[None]).float(), [None], patches=[patches]), top)
    return tuple([one.path.parent.name for one in some] for some in (found.matches, found.doubtful))


def paired(catalogue):
    return [{catalogue.path(a).parent.name, catalogue.path(b).parent.name} for a, b, _ in mine(catalogue).pairs()]


@pytest.mark.parametrize("own", [4, 0], ids=["with the true one", "without it"])
def test_another_model_of_sneaker_is_doubtful(tmp_path, own):
    ours, theirs = (near(model, 0.92, 5) for model in near(kind(), 0.79 / 0.92, 2))
    assert (ours @ theirs.T).min() > 0.75 and (ours @ theirs.T).max() < 0.81
    catalogue = catalogue_of(tmp_path, {"ours": ours[1 : 1 + own], "theirs": theirs})
    assert sought(catalogue, ours[0]) == (["ours"] * own, ["theirs"] * 5)
    assert [len(pair) for pair in paired(catalogue)] == [1] * (20 + own * (own - 1))


def test_the_gap_below_its_own_views_keeps_a_look_alike_out_though_its_patches_fit(tmp_path):
    ours, theirs = (near(model, 0.94, 4) for model in near(kind(), 0.79 / 0.94, 2))
    features, grey = random.standard_normal((60, 384)), np.full((60, 3), 0.5)
    own, other = (packed_patches(features + 0.55 * random.standard_normal((60, 384)), grey, np.ones(60)) for _ in "ab")
    assert 0.55 < agreement(Patches.unpacked(own), Patches.unpacked(other)) < 0.65
    patches = {"ours": own, "theirs": other}
    assert sought(catalogue_of(tmp_path, {"theirs": theirs[:1]}, patches=patches), ours[0], patches=own)[0] == [
        "theirs"
    ]
    catalogue = catalogue_of(tmp_path, {"ours": ours[1:]}, patches=patches)
    assert sought(catalogue, ours[0], patches=own) == (["ours"] * 3, ["theirs"])


def test_patches_that_do_not_match_make_a_similar_object_doubtful(tmp_path):
    query, other = near(kind(), 0.88, 2)
    own, unlike = (packed_patches(random.standard_normal((60, 384)), np.ones((60, 3)), np.ones(60)) for _ in "ab")
    catalogue = catalogue_of(tmp_path, {"other": [other]}, patches={"other": own})
    assert sought(catalogue, query, patches=own) == (["other"], [])
    assert sought(catalogue, query, patches=unlike) == ([], ["other"])


def test_a_crowd_of_one_kind_is_not_paired_but_a_thing_that_recurs_in_it_is(tmp_path):
    toilets = near(kind(), 0.84, 200)
    assert paired(catalogue_of(tmp_path, {"0": toilets[:1], "1": toilets[1:2]})) == [{"0", "1"}] * 2
    ours = near(toilets[-1], 0.97, 4)
    catalogue = catalogue_of(tmp_path, {str(n): toilets[n : n + 1] for n in range(2, 199)} | {"ours": ours[1:]})
    assert paired(catalogue) == [{"ours"}] * 6
    assert sought(catalogue, ours[0])[0] == ["ours"] * 3


def test_many_photos_of_one_thing_are_no_crowd_and_its_back_is_reached_by_way_of_its_sides(tmp_path):
    angles, (front, side) = np.linspace(0, 0.85, 40)[:, None], (kind(), kind())
    turntable = np.concatenate([near(one, 0.955, 1) for one in np.cos(angles) * front + np.sin(angles) * side])
    assert turntable[0] @ turntable[-1] < DEFAULT.band.low
    assert sought(catalogue_of(tmp_path, {"ours": turntable[1:]}), turntable[0], 50) == (["ours"] * 39, [])


@pytest.mark.parametrize(("side", "is_sure"), [(300, False), (70, True), (40, False)])
def test_blur_is_allowed_for_unless_too_little_is_left_to_tell_by(tmp_path, side, is_sure):
    query, other = near(kind(), 0.72, 2)
    catalogue = catalogue_of(tmp_path, {"small": [other]}, side)
    found = find(catalogue, Query(torch.tensor(query[None]).float(), [None]))
    assert bool(found.matches) == is_sure
    if is_sure:  # but it is no view, unless the artist asks for it
        assert (most_different(catalogue, found, 3), most_different(catalogue, found, 3, found.matches)) == (
            [],
            found.matches,
        )


def test_setting_the_low_end_keeps_the_margin_for_creatures():
    assert DEFAULT.with_band(DEFAULT.band.low, None).band == DEFAULT.band
    assert DEFAULT.with_band(0.8, 0.9).band == replace(DEFAULT.band, low=0.8, high=0.9)


def test_the_artist_overrules_by_a_photos_name():
    paths = [Path("/in/a.jpg"), Path("/in/old/a.jpg"), Path("/in/b.jpg"), Path("/shoot/b.jpg")]
    a, old, b, other = matches = [Match(n, path, Box(0, 0, 9, 9), 0.9 - n / 20) for n, path in enumerate(paths)]
    names = dict(zip(matches, photo_names(paths, [Path("/in"), Path("/shoot")]), strict=True))
    assert list(names.values()) == ["a.jpg", "old/a.jpg", "/in/b.jpg", "/shoot/b.jpg"]
    found = Found([a], None, [old, b, other])
    changed, accepted, unknown = overruled(found, names, ' "OLD\\a.jpg" \r\n\ngone.jpg', "a.jpg\nshoot/b.jpg")
    assert (changed.matches, changed.doubtful, accepted, unknown) == ([old], [b], [old], ["gone.jpg"])
    for accept, reject, message in (("b.jpg", "", "could be"), ("a.jpg", "/in/a.jpg", "both accepted and rejected")):
        with pytest.raises(InputError, match=message):
            overruled(found, names, accept, reject)


def test_mining_keeps_the_doubtful_pairs_and_those_above_the_band_for_the_split(tmp_path):
    ours, theirs = (near(model, 0.92, 4) for model in near(kind(), 0.79 / 0.92, 2))
    mined = mine(catalogue_of(tmp_path, {"ours": ours, "theirs": theirs, "burst": near(kind(), 0.995, 2)}))
    names = [mined.catalogue.path(number).parent.name for number in range(10)]
    sure, alike = ({"+".join(sorted({names[a], names[b]})) for a, b, *_ in one} for one in (mined.pairs(), mined.alike))
    assert sure == {"ours", "theirs"} and alike - sure == {"ours+theirs", "burst"}


def test_a_small_animal_that_the_detector_missed_gets_less_allowance_beside_another_animal():
    sizes, prominence = np.array([(600, 600), (70, 70), (70, 70), (600, 600)]), np.array([1, 0, 1, 1])
    suspects = Suspects.of(np.arange(4), sizes, prominence, ["cat", "", "dog", "vase"])
    missed, detected, product = suspects.allowance(np.array([(0, 1), (0, 2), (3, 1)]))
    assert 0 < missed == detected < 0.6 * product
