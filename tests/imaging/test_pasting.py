import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

from scenemate.models.errors import InputError
from scenemate.models.generation.plan import Request
from scenemate.models.generation.presets import PRESETS
from scenemate.models.generation.recipes.paste import keeping, paste, pasted_window
from scenemate.models.imaging import Placement, crop_window
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from scenemate.models.imaging.pixels import blur
from scenemate.models.inference.steps import Company, planned
from scenemate.models.networks import Networks
from support.photos import backdrop, balls
from support.silhouettes import BOX, blocks, paper, placed, subject_of
from support.trials import batch

POST = subject_of(blocks((0, 0, 80, 120)))
FLAG = subject_of(blocks((0, 0, 20, 120), (0, 0, 80, 30)))
ROOM = data.stereo_motorcycle()[0][100:400, 150:550] / np.float32(255)


def colour_in(scene, subject=POST, **how):
    return 255 * placed(scene, subject, **how).image[0, 100:150, 180:220].mean((0, 1)).numpy()


def bounds(mask):
    return Box.around(mask[0].numpy() > 0.25)


def test_each_foot_has_contact_and_the_belly_and_a_handle_have_none():
    legs = (10, 0, 20, 240), (140, 0, 150, 240), (90, 0, 100, 222)  # the third stands further back
    handle = (150, 120, 200, 128), (192, 120, 200, 215), (165, 207, 200, 215)
    stool = subject_of(blocks((10, 0, 150, 130), *legs, *handle, size=(200, 240)))
    shadow = placed(paper(), stool, Box(110, 20, 190, 240)).shadow[0]
    assert min(shadow[260, 115], shadow[260, 245], shadow[242, 195]) > 0.35
    assert max(shadow[151, 155], shadow[236, 285]) < 0.15


def test_a_thin_hind_paw_that_lies_further_back_has_contact():
    dog = subject_of(blocks((60, 0, 160, 240), (0, 196, 60, 210), (0, 196, 25, 214), size=(160, 240)))
    assert placed(paper(), dog, Box(100, 20, 160, 240)).shadow[0, 234, 112] > 0.35


@pytest.mark.parametrize("tip", [(380, 210), (20, 170), (140, 285), (310, 150)])
def test_an_aimed_shadow_reaches_its_aim_far_beyond_the_usual_reach(tip):
    window = crop_window(batch(paper()), placement=Placement(BOX, shadow_to=tip))
    result = paste(window, POST)
    x, y = np.rint(0.9 * np.array(tip) + (20, 20)).astype(int)
    assert result.shadow[0, y, x] > 0.35
    assert result.shadow[0, 200 + np.sign(200 - y) * 25, 200 + np.sign(200 - x) * 90] < 0.05
    (crop,) = window.crops
    assert crop.frame & Box(x, y, 1, 1) == Box(x, y, 1, 1)
    assert not result.shadow[0].numpy()[crop.depth(Box(0, 0, 400, 300), (400, 300)) <= 0].any()


def test_an_aimed_shadow_is_sharp_at_the_feet_and_softer_far_off():
    def steepness(softness):
        shadow = placed(paper(), POST, Box(20, 80, 80, 120), shadow_to=(380, 190), shadow_softness=softness).shadow[0]
        return shadow.diff(dim=0).abs().amax(dim=0)[[110, 300]]

    (near, far), (_, sunny) = steepness(0.6), steepness(0)
    assert near > 2 * far and sunny > 2 * far


def test_a_reflection_has_the_subjects_colour_fades_and_is_no_part_of_the_matte():
    red = subject_of(blocks((0, 0, 80, 120)), colour=(0.9, 0.1, 0.1))
    result = placed(paper(0.1), red, reflection=1, shadow=0)
    near, middle, far = result.image[0, [203, 235, 275], 200, 0] - 0.1
    assert near > 0.4 > middle > far > 0.01 and result.image[0, 203, 200, 1] < 0.12
    assert bounds(result.matte) == BOX


def test_a_white_product_is_the_same_on_white_blue_mint_and_pink_paper():
    falloff = np.linspace(0.75, 1, 300, dtype=np.float32)[:, None, None]
    grain = np.random.default_rng(0).normal(0, 0.006, (300, 400, 1)).astype(np.float32)
    colours = (0.96, 0.96, 0.96), (0.25, 0.5, 0.85), (0.7, 0.82, 0.95), (0.65, 0.9, 0.78), (0.96, 0.72, 0.78)
    assert np.ptp([colour_in(paper(one) * falloff + grain) for one in colours], axis=0).max() < 2


def test_a_white_product_takes_on_a_bulbs_colour_and_deep_shade():
    day, shade = colour_in(ROOM), ROOM.copy()
    bulb = np.float32((0.9, 0.65, 0.35))
    assert np.allclose(colour_in(ROOM * bulb) / day, bulb, atol=0.1)
    shade[:, 100:300] *= 0.35
    assert (colour_in(shade) < 0.7 * day).all()


def test_a_white_product_turns_yellow_under_a_fluorescent_tube_but_not_green_on_a_lawn():
    tube = np.float32((0.95, 0.9, 0.48))
    assert np.allclose(colour_in(ROOM * tube) / colour_in(ROOM), tube, atol=0.1)
    lawn = data.grass()[:300, :400, None] / np.float32(255) * np.float32((0.55, 0.8, 0.25))
    assert np.ptp(colour_in(lawn)) < 8


def test_a_white_product_stays_white_on_teal_tiles():
    tiles = paper((0.3, 0.62, 0.64))
    tiles[::30], tiles[:, ::30], tiles[1::30], tiles[:, 1::30] = (0.85,) * 4
    assert np.ptp(colour_in(tiles)) < 8


def test_white_exposure_warmth_and_the_lock_steer_the_light():
    scene = ROOM.copy()
    scene[10:30, 10:30] = 0.6, 0.5, 0.3
    measured = colour_in(scene, white=(20, 20))
    assert np.allclose(measured, (153, 128, 77), atol=2)
    assert np.allclose(colour_in(scene, white=(20, 20), exposure=-1), measured * 0.5 ** (1 / 2.2), atol=2)
    assert np.allclose(colour_in(scene, white=(20, 20), lock_colour=True), 129, atol=2)
    warm, cool = (colour_in(paper(), warmth=one) for one in (0.5, -0.5))
    assert warm[0] > warm[2] + 25 and cool[2] > cool[0] + 25


@pytest.mark.parametrize("grain", [0, 0.01, 0.03])
def test_the_subject_gets_the_scenes_grain(grain):
    noise = np.random.default_rng(0).normal(0, grain, (300, 400, 1)).astype(np.float32)
    image = placed(paper(0.5) + noise, subject_of(blocks((0, 0, 80, 120)), colour=0.5)).image
    assert image[0, 90:150, 170:230].std() == pytest.approx(grain, rel=0.2, abs=0.001)


def test_the_subject_is_as_soft_as_the_scene_around_its_feet():
    def edge(scene):
        row = placed(scene, POST).matte[0, 140]
        return 1 / float(row.diff().max()) / np.sqrt(2 * np.pi)

    soft = blur(ROOM, 2)
    assert edge(ROOM) < 0.5 and edge(np.concatenate([soft[:170], ROOM[170:]])) < 0.5
    assert edge(np.concatenate([ROOM[:170], soft[170:]])) < 0.5  # as a polished floor mirrors a sharp room
    assert 1.4 < edge(soft) < 2.6


def test_the_subject_is_mirrored_and_turned_clockwise_inside_its_box():
    def matte(**how):
        return placed(paper(), FLAG, Box(140, 80, 120, 120), **how).matte[0]

    assert torch.allclose(matte(mirror=True), matte().flip(1), atol=1e-4)
    assert torch.allclose(matte(turn=90)[120:200, 140:260], matte()[80:200, 160:240].rot90(-1), atol=1e-4)
    assert (matte(turn=89) - matte(turn=90)).abs().sum() < 0.15 * matte().sum()
    turned = bounds(matte(turn=30)[None])
    assert turned & Box(140, 80, 120, 120) == turned and abs(turned.bottom - 200) <= 1


@pytest.mark.parametrize("box", [Box(360, 80, 80, 120), Box(-50, 80, 80, 120), Box(160, 240, 80, 120)])
def test_a_subject_runs_over_the_frame_at_its_full_size(box):
    larger = placed(np.pad(paper(), ((99, 99), (99, 99), (0, 0)), "edge"), FLAG, box.moved(99, 99))
    from_mask = paste(crop_window(batch(paper()), box_mask((400, 300), [[box]])), FLAG)
    for result in (placed(paper(), FLAG, box), from_mask):
        assert torch.allclose(result.matte, larger.matte[:, 99:-99, 99:-99], atol=1e-4)
    assert "outside the frame" in placed(paper(), FLAG, Box(390, 80, 80, 120)).notes[0]


def test_the_regions_of_a_mask_share_one_sun():
    mask = box_mask((400, 300), [[Box(40, 40, 40, 60), Box(200, 130, 80, 120)]])
    window = crop_window(batch(paper()), mask, placement=Placement(shadow_to=(340, 270)))
    aims = sorted(region.placement.shadow_to for crop in window.crops for region in crop.regions)
    assert aims == [(110, 110), (340, 270)]


def test_the_draft_and_what_stitch_keeps_are_the_paste():
    how = Placement(BOX, turn=20, mirror=True, shadow_to=(330, 230), reflection=0.5, warmth=0.5)
    window = crop_window(batch(blur(backdrop(), 0.5)), placement=how, resolution=384)
    result = paste(window, FLAG)
    difference = (pasted_window(window, FLAG) - window.cropped(result.image.numpy(), "image")).abs()
    assert difference.flatten().quantile(0.99) < 0.03
    (kept,) = keeping(window, FLAG).crops[0].kept
    solid, pixels = result.matte[0].numpy() > 0.999, kept.over(Box(0, 0, 400, 300))
    assert np.allclose(pixels[solid][:, :3], result.image[0].numpy()[solid], atol=0.01)


def test_a_model_that_gets_no_draft_says_that_the_placement_did_nothing_but_takes_its_view():
    def plan(pose, **how):
        window = crop_window(batch(paper()), placement=Placement(BOX, view=2, **how), resolution=64)
        request = Request(pose=pose, view_megapixels=0.01)
        return planned(PRESETS["FLUX.2 klein"], window, balls(3), Company(), request, Networks())

    assert "no effect" in plan("free", turn=10).notes[0]
    assert plan("keep", turn=10).notes == plan("free").notes == ()
    assert plan("free").views[0] == "2"


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"box": None}, "Nothing says where"),
        ({"box": Box(0, 0, 5000, 90)}, "3 times as large"),
        ({"white": (400, 5)}, "not on the 400×300"),
        ({"white": (5, 5)}, "is black"),
        ({"shadow_to": (1e9, 0)}, "too far"),
        ({"turn": float("nan")}, "turn is nan"),
        ({"reflection": 2}, "from 0 to 1"),
    ],
)
def test_a_placement_that_cannot_work_is_refused(how, message):
    with pytest.raises(InputError, match=message):
        placed(paper(0), POST, **how)


@given(st.data())
def test_any_silhouette_in_any_placement_gives_a_picture(drawn):
    def whole(low, high):
        return drawn.draw(st.sampled_from([low, high]) | st.integers(low, high))

    random = np.random.default_rng(whole(0, 99))
    matte = (blur(random.random((whole(1, 60), whole(1, 60)), np.float32), 1.5) > 0.5).astype(np.float32)
    matte[0, 0] = 1
    width, height = whole(8, 90), whole(8, 90)
    size = whole(1, 24), whole(1, 24)
    box = Box(whole(1 - size[0], width - 1), whole(1 - size[1], height - 1), *size)
    aim = (whole(-200, 200), whole(-200, 200)) if whole(0, 1) else None
    how = {"turn": whole(0, 359), "shadow_to": aim, "shadow_softness": whole(0, 1), "reflection": whole(0, 1)}
    image = placed(backdrop(width, height), subject_of(matte), box, exposure=whole(-4, 4), **how).image
    assert image.min() >= 0 and image.max() <= 1
