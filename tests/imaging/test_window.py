"""Rows are those of the table of faults in docs/testing.md."""

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scenemate.models.errors import InputError
from scenemate.models.generation.recipes.paste import paste
from scenemate.models.imaging import crop_window, stitch
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask, shape_mask, shape_points
from scenemate.models.imaging.placement import Placement
from support.photos import backdrop, balls
from support.trials import batch, painted

BOX = Box(150, 120, 80, 60)
SCENE, MASK = batch(backdrop()), box_mask((400, 300), [[BOX]])


def small(scene=SCENE, mask=MASK, **options):
    return crop_window(scene, mask, resolution=256, **options)


@st.composite
def placements(draw):
    size = draw(st.sampled_from([(774, 774), (1001, 667), (97, 613), (40, 30), (900, 60)]))
    width, height = (draw(st.one_of(st.just(side), st.integers(1, side))) for side in size)
    return size, Box(draw(st.integers(0, size[0] - width)), draw(st.integers(0, size[1] - height)), width, height)


@given(placements())
def test_row_4_any_scene_and_placement_keep_their_size_and_are_not_stretched(case):
    size, box = case
    scene = batch(backdrop(*size))
    window = small(scene, box_mask(size, [[box]]))
    frame, (height, width) = window.crops[0].frame, window.image.shape[1:3]
    assert width % 16 == height % 16 == 0
    assert abs(frame.width * height / width - frame.height) <= 2
    assert frame & box == box
    assert window.mask.shape == window.reach.shape == (1, height, width)
    assert window.mask.max() > 0
    assert (window.reach >= window.mask).all()
    assert (stitch(window, window.image).image - scene).abs().mean() < 1e-3
    assert paste(window, balls()).image.shape == scene.shape


@pytest.mark.parametrize(
    "form",
    [
        lambda mask: mask[0],
        lambda mask: mask[None],
        lambda mask: mask[..., None],
        lambda mask: mask[..., None].expand(-1, -1, -1, 3),
        lambda mask: mask.bool(),
        lambda mask: mask.bfloat16(),
        lambda mask: (mask * 255).byte(),
        lambda mask: mask * 0.4,
        lambda mask: mask * 0.97 + 0.03 * torch.rand(mask.shape, generator=torch.Generator().manual_seed(0)),
        lambda mask: mask + box_mask((400, 300), [[Box(5, 5, 2, 2)]]),
    ],
    ids=["2D", "B1HW", "BHW1", "image", "boolean", "bf16", "bytes", "soft", "noisy", "speck"],
)
def test_row_5_every_form_of_a_mask_gives_the_same_window(form):
    window = small(mask=form(MASK))
    assert torch.equal(window.image, small().image)
    assert torch.equal(window.mask, small().mask)


@pytest.mark.parametrize("mask", [torch.zeros(1, 300, 400), torch.zeros(1, 64, 64)])
def test_row_6_an_empty_placement_is_an_error_that_says_to_draw_one(mask):
    with pytest.raises(InputError, match=r"empty\. Draw"):
        small(mask=mask)


def test_load_images_placeholder_protects_nothing():
    assert torch.equal(small(protect=torch.zeros(1, 64, 64)).reach, small().reach)


def test_a_placements_things_in_front_are_protected_together_with_a_mask_of_another_size():
    things, painted = box_mask((400, 300), [[Box(150, 110, 20, 20)]]), box_mask((200, 150), [[Box(100, 80, 10, 10)]])
    window = small(protect=painted, placement=Placement(in_front=things.numpy()))
    exposed = window.crops[0].exposed(Box(0, 0, 400, 300), (400, 300))
    assert exposed[120, 160] == exposed[170, 210] == 0 and exposed[145, 185] == 1


def test_row_7_a_smaller_mask_is_scaled():
    window = small(torch.zeros(1, 2688, 1536, 3), box_mask((768, 1344), [[Box(100, 200, 50, 60)]]))
    assert window.crops[0].regions[0].box == Box(200, 400, 100, 120)


def test_row_7_a_mask_of_another_aspect_is_an_error_with_both_sizes():
    with pytest.raises(InputError, match=r"300×300.*400×300"):
        small(mask=torch.ones(1, 300, 300))


def test_row_8_a_swapped_mask_is_an_error_that_names_rotation():
    with pytest.raises(InputError, match="rotation"):
        small(mask=MASK.transpose(1, 2))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("sampled_channels", [1, 4])
def test_row_9_grey_and_rgba_work_and_the_scene_keeps_its_alpha_except_under_the_subject(channels, sampled_channels):
    alpha = torch.rand(1, 300, 400, 1, generator=torch.Generator().manual_seed(0))
    colour = SCENE[..., :1].expand(-1, -1, -1, 1 if channels < 3 else 3)
    window = small(torch.cat([colour, alpha], dim=3)[..., :channels])
    sampled = torch.nn.functional.pad(painted(window, (1, 1, 1)), (0, 1), value=1)[..., :sampled_channels]
    result = stitch(window, sampled).image
    assert result[0, 150, 190, :3].min() > 0.95
    assert torch.equal(result[:, :, :100, 3:], alpha[:, :, :100, : channels in (2, 4)])
    assert (result[0, 150, 190, 3:] > 0.99).all()


def test_row_10_four_variants_give_four_results():
    window, colours = small(), [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0)]
    result = stitch(window, torch.cat([painted(window, colour) for colour in colours]))
    assert torch.allclose(result.image[:, 150, 190], torch.tensor(colours).float(), atol=0.03)
    assert result.matte.shape == result.shadow.shape == (4, 300, 400)


def test_row_10_a_batch_of_scenes_with_one_mask_gives_one_result_each():
    scenes = torch.cat([batch(backdrop(seed=seed)) for seed in range(3)])
    window = small(scenes)
    result = stitch(window, painted(window)).image
    assert torch.equal(result[:, :50], scenes[:, :50])
    assert (result[:, 150, 190, 0] > 0.9).all()


def test_batches_that_do_not_pair_up_are_an_error():
    with pytest.raises(InputError, match="3 scenes, 2 placement masks"):
        small(SCENE.expand(3, -1, -1, -1), MASK.expand(2, -1, -1))
    window = small(SCENE.expand(2, -1, -1, -1))
    with pytest.raises(InputError, match=r"batch of 2.*3 sampled"):
        stitch(window, window.image[[0, 1, 0]])


@pytest.mark.parametrize(("second", "crops"), [(Box(1300, 700, 120, 60), 2), (Box(200, 100, 80, 80), 1)])
def test_row_13_each_region_gets_a_subject(second, crops):
    boxes = [Box(100, 100, 80, 80), second]
    window = small(batch(backdrop(1600, 900)), box_mask((1600, 900), [boxes]))
    assert len(window.image) == crops
    for result in (paste(window, balls()), stitch(window, painted(window))):
        assert len(result.image) == 1
        assert all(result.matte[0][box.slices].sum() > 2000 for box in boxes)


def test_boxes_that_overlap_get_a_subject_each():
    mask = box_mask((400, 300), [[Box(left, 100, 80, 90) for left in (50, 125, 200)]])
    assert len(small(mask=mask).crops[0].regions) == 3


@pytest.mark.parametrize("stroke", ["circle", "diagonal"])
def test_a_brush_stroke_gets_a_whole_subject(stroke):
    mask = np.zeros((300, 400), np.float32)
    if stroke == "circle":
        cv2.circle(mask, (200, 150), 100, 1.0, 8)
    else:
        cv2.line(mask, (100, 50), (300, 250), 1.0, 8)
    boxed = box_mask((400, 300), [[Box.around(mask > 0)]])
    assert torch.equal(paste(small(mask=batch(mask)), balls()).image, paste(small(mask=boxed), balls()).image)
    assert stroke == "diagonal" or small(mask=batch(mask)).mask.mean() > 0.2  # the ring alone is 0.04


def test_a_flat_placement_gets_a_note():
    assert paste(small(), balls()).notes == ()
    assert "came out small" in paste(small(mask=box_mask((400, 300), [[Box(50, 100, 300, 8)]])), balls()).notes[0]


def test_a_mask_of_noise_is_refused():
    dots = torch.zeros(300, 400)
    dots[::10, ::10] = 1
    with pytest.raises(InputError, match="1200 separate regions"):
        small(mask=dots)


def test_a_scene_past_250_megapixels_is_refused_before_it_is_read():
    with pytest.raises(InputError, match="250 megapixels"):
        small(torch.zeros(1, 1, 1, 3).expand(1, 16_000, 16_000, 3))


def test_a_protect_mask_over_the_whole_placement_is_an_error():
    with pytest.raises(InputError, match="covers the whole placement"):
        small(protect=torch.ones(1, 300, 400))


@given(st.integers(0, 2**64 - 1))
def test_a_shape_is_twenty_points_around_its_box_and_follows_its_seed(seed):
    shape = shape_mask(MASK, seed)[0]
    assert shape_points(BOX, np.random.default_rng(seed)).shape == (20, 2)
    assert shape[BOX.grown(-3).slices].min() == 1
    assert shape[BOX.grown(20).slices].sum() == shape.sum()
    assert torch.equal(shape, shape_mask(MASK, seed)[0])
    assert not torch.equal(shape, shape_mask(MASK, seed ^ 1)[0])
