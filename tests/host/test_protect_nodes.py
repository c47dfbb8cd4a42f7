"""Things In Front, chains of insertions, and clicks on a reference, as nodes."""

import numpy as np
import torch

from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from support.photos import ball
from support.setups import SCENE, Setup
from support.trials import batch


def test_in_a_chain_the_third_keeps_clear_of_the_first_and_of_what_stood_in_front(host):
    setup, post = Setup(host), Box(120, 0, 10, 300)
    images, protect = [setup.scene], setup.give(box_mask((400, 300), [[post]]))
    for box in (Box(20, 150, 80, 80), Box(300, 150, 80, 80), Box(60, 140, 100, 100)):
        mask = setup.give(box_mask((400, 300), [[box]]))
        made = setup.add("SceneMateInsert", subject=setup.subject, scene=images[-1], mask=mask, protect=protect)
        images, protect = [*images, made[0]], made[3]
    changed = torch.ne(*setup.values(*images[2:]))[0].any(dim=2)
    assert [bool(changed[190, x]) for x in (80, 110, 125, 140)] == [False, True, False, True]


def test_things_in_front_takes_a_depth_map_and_a_click_and_names_a_mistyped_one(host, networks):
    setup, scene = Setup(host), SCENE.clone()
    scene[:, 60:260, 40:90], scene[:, 100:280, 200:230] = torch.tensor([0.9, 0.8, 0.1]), 0.05
    depth = torch.linspace(0, 1, 300)[:, None, None].repeat(1, 400, 3)[None]
    depth[:, 100:280, 200:230] = depth[:, 280, 0, 0]
    given = {"scene": setup.give(scene), "depth": setup.give(depth), "mask": setup.mask}
    (protect,) = setup.values(setup.add("SceneMateThingsInFront", clicks="+65,150", **given)[0])
    assert [round(float(protect[0, y, x])) for x, y in ((65, 80), (215, 150), (160, 150), (160, 290))] == [1, 1, 0, 0]
    assert "'65;150' is not a click" in setup.error(setup.add("SceneMateThingsInFront", clicks="65;150", **given)[0])


def test_a_click_on_the_subject_node_removes_a_part_and_its_outline_is_kept_in_the_user_folder(host, networks):
    setup, both = Setup(host), np.hstack([ball(), ball(size=(90, 120))])
    subject = setup.add("SceneMateSubjectFromImages", images__image_1=setup.give(batch(both)), clicks="1: -165,60")
    (matte,) = setup.values(setup.add("SceneMatePreviewSubject", subject=subject[0])[2])
    assert 90 < matte.shape[2] < 105
    assert list((host.base / "user" / "__scenemate" / "outlines").glob("*.npz"))
