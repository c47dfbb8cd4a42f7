"""A person as the subject of the nodes, on real photos."""

import cv2
import pytest
import torch

from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from scenemate.models.io.photo import Photo
from support.samples import admiral, astronaut, cat, group, saved
from support.setups import Setup

pytestmark = pytest.mark.addme
# The face is from her fringe to her chin, with none of the backdrop beside her jaw.
FACE, COAT, PLACE = Box(108, 37, 40, 58), Box(120, 160, 12, 30), Box(110, 30, 190, 250)


@pytest.fixture
def among_others(host, networks):
    """A portrait as the subject, and a placement that overlaps a woman in a group."""
    saved(host.input / "portrait.jpg", admiral())
    setup, scene = Setup(host), Photo(group()).tensor()
    setup.subject = setup.add("SceneMateLoadReferences", photos="portrait.jpg", kind="person")[0]
    setup.scene, setup.mask = setup.give(scene), setup.give(box_mask((768, 300), [[PLACE]]))
    return setup, lambda image, box: torch.equal(image[0][box.slices], scene[0][box.slices])


def test_a_bystanders_face_comes_back_bit_identical_unless_that_is_turned_off(among_others):
    setup, is_same = among_others
    other = setup.give([[{"x": COAT.x, "y": COAT.y, "width": COAT.width, "height": COAT.height, "label": "face"}]])
    options = {}, {"stand": "behind"}, {"stand": "over faces too"}, {"faces": other}
    results = setup.values(*(setup.insert(steps=1, **one)[0] for one in options))
    kept = [(is_same(image, FACE), is_same(image, COAT)) for image in results]
    # The other detector's face lies under the placement, so the subject stands behind all of her.
    assert kept == [(True, False), (True, True), (False, False), (True, True)]
    assert not any(is_same(image, Box(215, 60, 30, 40)) for image in results)


def test_pick_best_goes_by_the_face(among_others):
    setup, _ = among_others
    pictures = cat()[:, 100:400], astronaut()[:300, 80:380], cv2.resize(admiral()[:512, ::-1], (300, 300))
    images = torch.cat([Photo(one.copy()).tensor() for one in pictures])
    picked = setup.add("SceneMatePickBest", subject=setup.subject, image=setup.give(images))
    best, report = setup.values(picked[0], picked[2])
    assert torch.equal(best, images[2:]) and "face" in report.lower()


def test_stitch_protects_faces_though_it_is_given_crop_windows_own_window(among_others):
    setup, is_same = among_others
    setup.window = setup.add("SceneMateCropWindow", scene=setup.scene, mask=setup.mask, resolution=128)[0]
    made = setup.conditioning(steps=1)
    guider = setup.add("SceneMateDualGuider", model=made[0], positive=made[1], negative=made[2])[0]
    image = setup.add("VAEDecode", samples=setup.sample(guider, made[3], made[4]), vae=setup.models["vae"])[0]
    wrong, right = setup.values(
        *(setup.add("SceneMateStitch", window=one, image=image)[0] for one in (setup.window, made[5]))
    )
    assert torch.equal(wrong, right) and is_same(wrong, FACE) and not is_same(wrong, PLACE)
