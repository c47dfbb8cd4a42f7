"""Restore Detail, Split Layers and Load Scenes as nodes."""

import numpy as np
import torch
from PIL import Image

from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from scenemate.models.imaging.pixels import blur
from scenemate.models.io.photo import Photo
from scenemate.models.io.writing import write_photo
from support.photos import backdrop
from support.setups import Setup
from support.trials import batch, psnr


def test_detail_is_restored_in_each_image_that_matches_and_the_layers_hold_it(host):
    setup, label, place = Setup(host), (4 * backdrop(200, 200, 3) - 1.5).clip(0, 1), Box(100, 50, 200, 200)
    view = np.pad(np.dstack([label, np.ones((200, 200))]), ((4, 4), (4, 4), (0, 0)))
    subject = setup.add("SceneMateSubjectFromImages", images__image_1=setup.give(batch(view)))[0]
    images, mask = np.stack([backdrop()] * 2), setup.give(box_mask((400, 300), [[place]]))
    images[0][place.slices], images[1][place.slices] = 0.8 * blur(label, 1.5), label[::-1]
    restored = setup.add(
        "SceneMateRestoreDetail", subject=subject, image=setup.give(torch.from_numpy(images)), mask=mask
    )
    layers = setup.add(
        "SceneMateSplitLayers",
        scene=setup.scene,
        image=restored[0],
        matte=mask,
        shadow=setup.give(torch.zeros(1, 300, 400)),
    )
    report = host.run(setup.graph.ending_in(restored[0])).shown("scenemate_report")
    assert ["from view 1" in report[-2], "unchanged" in report[-1]] == [True, True]
    result, top = (one.numpy() for one in setup.values(restored[0], layers[0]))
    assert psnr(result[0][place.slices], 0.8 * label) > psnr(images[0][place.slices], 0.8 * label) + 6
    assert np.array_equal(result[1], images[1]) and np.allclose(
        top[0][place.slices][..., :3], result[0][place.slices], atol=1e-5
    )


def test_each_scene_of_a_folder_gets_the_product_at_its_own_mask_or_the_box(host):
    folder, setup = host.input / "rooms", Setup(host)
    folder.mkdir()
    for name, size in (("hall.jpg", (400, 300)), ("Kitchen.png", (300, 500))):
        write_photo(folder / name, Photo.of(backdrop(*size)))
    Image.fromarray(box_mask((150, 250), [[Box(10, 20, 40, 40)]])[0].numpy() > 0).save(folder / "kitchen_MASK.png")
    scenes = setup.add("SceneMateLoadScenes", photos="rooms", left=50, top=50, width=25, height=40)
    pasted = setup.add("SceneMateInsert", subject=setup.subject, scene=scenes[0], mask=scenes[1], view=1)
    mattes, names = setup.values(pasted[1], scenes[2])
    found = [Box.around(matte[0].numpy() > 0.5) for matte in mattes]
    assert (
        names == ["hall", "Kitchen"]
        and found[0].iou(Box(200, 170, 100, 100)) > 0.9
        and found[1].iou(Box(20, 40, 80, 80)) > 0.9
    )

    assert scenes.key not in host.run(setup.graph.ending_in(scenes[2])).executed
    (folder / "kitchen_MASK.png").rename(folder / "cellar-mask.png")
    assert "the mask of no photo" in host.run(setup.graph.ending_in(scenes[2])).notes[0]
    outside = setup.add("SceneMateLoadScenes", photos="../..", left=0, top=0, width=9, height=9)
    assert "outside ComfyUI's" in setup.error(outside[2])
