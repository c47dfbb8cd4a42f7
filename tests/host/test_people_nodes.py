"""A person as the subject of the nodes, on real photos."""

import shutil

import pytest
import torch

from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from scenemate.models.io.reading import read_photo
from support.setups import Setup

pytestmark = pytest.mark.addme
FACE, COAT, PLACE = Box(345, 188, 21, 21), Box(350, 225, 12, 30), Box(335, 170, 150, 190)


@pytest.fixture
def street(host, data, networks):
    """A portrait as the subject, and a placement that overlaps a man in the street."""
    shutil.copy(data / "portraits" / "01.jpg", host.input / "portrait.jpg")
    setup, scene = Setup(host), read_photo(data / "scenes" / "000000252219.jpg").tensor()
    setup.subject = setup.add("SceneMateLoadReferences", photos="portrait.jpg", kind="person")[0]
    setup.scene, setup.mask = setup.give(scene), setup.give(box_mask((640, 428), [[PLACE]]))
    return setup, lambda image, box: torch.equal(image[0][box.slices], scene[0][box.slices])


def test_a_bystanders_face_comes_back_bit_identical_unless_that_is_turned_off(street):
    setup, is_same = street
    other = setup.give([[{"x": COAT.x, "y": COAT.y, "width": COAT.width, "height": COAT.height, "label": "face"}]])
    options = {}, {"stand": "behind"}, {"stand": "over faces too"}, {"faces": other}
    results = setup.values(*(setup.insert(steps=1, **one)[0] for one in options))
    kept = [(is_same(image, FACE), is_same(image, COAT)) for image in results]
    assert kept == [(True, False), (True, True), (False, False), (False, True)]
    assert not any(is_same(image, Box(420, 260, 40, 40)) for image in results)


def test_pick_best_goes_by_the_face(street, data):
    setup, _ = street
    portrait, dog = (
        read_photo(data / name).tensor()[:, :800, :600] for name in ("portraits/02.jpg", "subjects/dog2/01.jpg")
    )
    picked = setup.add("SceneMatePickBest", subject=setup.subject, image=setup.give(torch.cat([dog, portrait])))
    best, report = setup.values(picked[0], picked[2])
    assert torch.equal(best, portrait) and "face" in report.lower()
