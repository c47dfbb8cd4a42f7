"""The `grid` and `blend` recipes, in pixels."""

import cv2
import numpy as np
import pytest
import torch

from scenemate.models.errors import InputError
from scenemate.models.generation.plan import Request
from scenemate.models.generation.presets import PRESETS
from scenemate.models.generation.recipes import plan_insertion
from scenemate.models.generation.recipes.paste import paste
from scenemate.models.imaging import crop_window, stitch
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from scenemate.models.vision import Reference, make_subject
from support.photos import backdrop, balls
from support.trials import batch, psnr

SCENE, BOX = backdrop(256, 256), Box(90, 100, 70, 60)


def planned(preset, subject=None, protect=None, **request):
    window = crop_window(batch(SCENE), box_mask((256, 256), [[BOX]]), protect, resolution=256, square=True)
    return plan_insertion(PRESETS[preset], subject or balls(2), window, Request(**request))


def test_the_grid_has_the_window_top_left_and_masks_only_the_placement_and_a_margin():
    canvas = planned("FLUX Fill").canvas
    cells = canvas.image[0].unflatten(0, (2, 256)).unflatten(2, (2, 256)).transpose(1, 2).flatten(0, 1)
    assert torch.equal(cells[0], torch.from_numpy(SCENE))
    assert all(cell[0, 0].min() == 1 and cell[100, 128, 1] < 0.2 for cell in cells[1:])
    assert not torch.equal(cells[1], cells[2])
    assert Box.around(canvas.redraw[0].numpy() > 0) == BOX.grown(7)


def test_insert_anythings_canvas_is_its_published_one():
    photo, shape = backdrop(200, 160, seed=3), np.zeros((160, 200), np.float32)
    cv2.ellipse(shape, (100, 80), (70, 45), 20, 0, 360, 1.0, -1)
    plan = planned("FLUX Fill + Insert Anything", make_subject([Reference.of("photo", photo, shape)]))

    rows, columns = np.nonzero(shape)
    cut = np.where(shape[..., None] > 0, photo, 1)[rows.min() : rows.max(), columns.min() : columns.max()]
    for height, width in [[int(side * 1.3) for side in cut.shape[:2]], [int(max(cut.shape) * 1.3)] * 2]:
        gaps = [((gap := new - old) // 2, gap - gap // 2) for new, old in zip((height, width), cut.shape, strict=False)]
        cut = np.pad(cut, [*gaps, (0, 0)], constant_values=1)
    assert np.allclose(plan.canvas.image[0], np.hstack([cv2.resize(cut, (256, 256)), SCENE]), atol=1e-5)
    assert torch.equal(plan.canvas.redraw, box_mask((512, 256), [[BOX.grown(6).moved(256, 0)]]))
    assert torch.equal(plan.style, plan.canvas.image[:, :, :256]) and plan.prompt is None


def test_aces_canvas_is_one_view_as_high_as_the_window_and_the_mask_as_drawn():
    canvas = planned("FLUX Fill + ACE++", balls(3), view=3).canvas
    assert canvas.target == Box(160, 0, 256, 256)
    assert torch.equal(canvas.image[0, :, 160:], torch.from_numpy(SCENE))
    assert torch.equal(canvas.redraw, box_mask((416, 256), [[BOX.moved(160, 0)]]))


@pytest.mark.parametrize("preset", ["FLUX Fill", "FLUX Fill + ACE++", "FLUX Fill + Insert Anything", "SDXL"])
def test_what_is_protected_is_never_given_to_the_model_to_redraw(preset):
    canvas = planned(preset, protect=box_mask((256, 256), [[Box(0, 0, 120, 256)]])).canvas
    redraw = canvas.redraw[0][canvas.target.slices]
    assert not redraw[:, :120].any() and redraw[:, 120:].any()


def test_blend_redraws_the_edge_and_the_ground_and_the_inside_by_its_strength():
    for relight in (0, 0.6):
        redraw = planned("SDXL", relight=relight).canvas.redraw[0]
        assert redraw[130, 125] == pytest.approx(relight)
        assert redraw[130, 96] == redraw[163, 125] == 1 and redraw[180, 125] == 0
    with pytest.raises(InputError, match="cannot turn it"):
        planned("SDXL", pose="free")


def test_blend_keeps_the_subjects_detail_at_full_resolution_under_the_models_light():
    label = np.dstack(
        [0.3 + 0.4 * (np.indices((640, 640)).sum(axis=0) // 3 % 2)] * 3 + [np.pad(np.ones((600, 600)), 20)]
    )
    subject = make_subject([Reference.of("label", label.astype(np.float32))])
    window = crop_window(
        batch(backdrop(2000, 1500)), box_mask((2000, 1500), [[Box(700, 500, 600, 600)]]), resolution=256
    )
    plan, inside = plan_insertion(PRESETS["SD1.5"], subject, window, Request()), Box(760, 560, 480, 480).slices
    dimmed = plan.canvas.image * (1 - 0.2 * window.mask[..., None])
    expected = 0.8 * paste(window, subject).image[0].numpy()[inside]
    assert psnr(stitch(plan.window, dimmed).image[0].numpy()[inside], expected) > 38
    assert psnr(stitch(window, dimmed).image[0].numpy()[inside], expected) < 20
