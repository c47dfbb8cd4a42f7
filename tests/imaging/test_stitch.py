"""Rows are those of the table of faults in docs/testing.md."""

from itertools import islice

import cv2
import numpy as np
import pytest
import torch

from scenemate.models.errors import InputError
from scenemate.models.generation.recipes.paste import paste
from scenemate.models.imaging import crop_window, stitch
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.mark import marked
from scenemate.models.imaging.masks import box_mask
from support import real_edits
from support.photos import backdrop, balls
from support.real_vae import taef2
from support.trials import TARGETS, Trial, batch, draw, on_photos, painted, pasted_back, psnr, run, score, spoil


def mean_scores(results):
    scores = [score(trial, composite.image[0].numpy()) for trial, _, _, composite in results]
    return {part: np.mean([one[part] for one in scores]) for part in TARGETS}


@pytest.mark.parametrize("upscale", [1, 2])
def test_row_1_and_row_2_drift_and_cast_come_off_on_real_photos(data, upscale):
    scores = mean_scores(on_photos(data, seed=upscale, upscale=upscale))
    assert all(scores[part] >= target for part, target in TARGETS.items()), scores


def test_a_floor_whose_texture_came_back_redrawn_keeps_its_own(data):
    scores = mean_scores(on_photos(data, seed=0, redraw=True))
    assert all(scores[part] >= target for part, target in TARGETS.items()), scores


def test_through_a_real_vae_the_floor_and_the_shadow_are_on_target_and_the_object_is_no_worse(data):
    results = list(islice(on_photos(data, seed=3, vae=taef2(data), resolution=512), 3))
    scores = mean_scores(results)
    plain = np.mean(
        [score(trial, pasted_back(trial, window, sampled))["object"] for trial, window, sampled, _ in results]
    )
    assert scores["floor"] >= 50 and scores["shadow"] >= 35 and scores["object"] >= plain, (scores, plain)


def test_real_models_output_comes_back_clean(data):
    names = "omnieraser_lizard", "pica_cabin_kontext", "pica_chair_kontext", "krita_edit_cat", "klein4b_beaver"
    for name, one in real_edits.scores(data, names).items():
        assert one["damage"] <= 0.02 and one["kept"] > 0.85 and (one["removal"] or one["iou"] > 0.75), (name, one)


@pytest.mark.parametrize("seed", range(4))
def test_row_1_a_flat_wall_shows_no_patch_and_the_object_keeps_its_colours(seed):
    rng = np.random.default_rng(seed)
    trial = draw(np.full((400, 500, 3), rng.uniform(0.3, 0.8, 3), np.float32), backdrop(seed=seed), rng)
    result = run(trial, rng)[2].image[0].numpy()
    # A flat wall cannot tell where the window drifted, so the object may be a few pixels off.
    drawn = cv2.dilate((trial.alpha + trial.shade > 0.002).astype(np.uint8), np.ones((21, 21))) > 0
    assert np.abs(result - trial.scene)[~drawn].max() < 1 / 255
    inside = trial.alpha > 0.99
    assert np.abs(result[inside].mean(axis=0) - trial.truth[inside].mean(axis=0)).max() < 0.02
    assert result[inside].std() > 0.8 * trial.truth[inside].std()


@pytest.mark.parametrize("contrast", [-0.03, 0.03])
def test_a_pale_object_on_a_pale_ground_is_kept_whole(contrast):
    rng = np.random.default_rng(0)
    trial = draw(0.85 + 0.1 * (backdrop(600, 500) - 0.5), 0.85 + contrast + 0.1 * (backdrop(seed=1) - 0.5), rng)
    scores = score(trial, run(trial, rng)[2].image[0].numpy())
    assert all(scores[part] >= target for part, target in TARGETS.items()), scores


def test_a_plain_subject_that_the_frame_cuts_off_is_no_shadow():
    scene = batch(0.6 + 0.2 * (backdrop() - 0.5))
    window = crop_window(scene, box_mask((400, 300), [[Box(150, 200, 90, 100)]]), resolution=256)
    assert stitch(window, painted(window, (0.35, 0.35, 0.35))).matte[0, 205:, 155:235].min() > 0.99


def test_row_4_a_subject_that_fills_the_frame_leaves_the_rest_untinted():
    rng, scene = np.random.default_rng(0), backdrop(400, 400)
    alpha = cv2.GaussianBlur(cv2.circle(np.zeros((400, 400), np.float32), (200, 200), 170, 1.0, -1), (0, 0), 1)
    truth = scene + alpha[..., None] * (backdrop(400, 400, seed=1) * np.float32((1.5, 0.6, 0.4)) - scene)
    result = run(Trial(scene, truth, np.ones_like(alpha), alpha, 0 * alpha), rng)[2]
    assert psnr(result.image[0].numpy()[alpha == 0], truth[alpha == 0]) > 45
    assert psnr(result.image[0].numpy()[alpha == 1], truth[alpha == 1]) > 36


def test_an_outline_that_the_model_left_stays_out_of_the_scene():
    scene = batch(backdrop())
    window, shown = marked(crop_window(scene, box_mask((400, 300), [[Box(150, 100, 100, 100)]]), resolution=512))
    shown[:, 230:280, 230:280] = torch.tensor([1.0, 0, 0])
    result = stitch(window, batch(spoil(shown[0].numpy(), np.random.default_rng(0))))
    changed = Box.around(((result.image - scene).abs().amax(dim=3) > 0.03)[0].numpy())
    assert 20 < changed.width < 35 and 20 < changed.height < 35


def test_the_layers_are_the_object_and_its_shadow():
    rng = np.random.default_rng(0)
    trial = draw(backdrop(700, 600), backdrop(seed=1) * np.float32((1.6, 0.6, 0.4)), rng)
    result = run(trial, rng)[2]
    assert np.abs(result.matte[0].numpy() - trial.alpha).sum() < 0.06 * trial.alpha.sum()
    assert (
        psnr(result.shadow[0].numpy()[trial.shade > 0.02], (trial.shade * (1 - trial.alpha))[trial.shade > 0.02]) > 26
    )


def test_a_shadow_keeps_the_texture_that_the_window_is_too_small_to_hold():
    rng = np.random.default_rng(0)
    grain = 0.04 * rng.standard_normal((1800, 2400, 1), np.float32)
    trial = draw(cv2.resize(backdrop(), (2400, 1800)) + grain, backdrop(seed=1) * np.float32((1.6, 0.6, 0.4)), rng, 900)
    assert score(trial, run(trial, rng)[2].image[0].numpy())["shadow"] > 40  # the grain alone is at 28


def test_row_3_a_small_placement_comes_back_smooth():
    window = crop_window(batch(backdrop()), box_mask((400, 300), [[Box(170, 120, 60, 60)]]))
    stripes = (torch.arange(window.size[0]) % 2).float()[:, None] * torch.tensor([1.0, 0, 0])
    inside = stitch(window, torch.lerp(window.image, stripes, window.mask[..., None])).image[0, 128:172, 178:222, 0]
    assert window.size == (1024, 1024)
    assert (inside - 0.5).abs().max() < 0.03


def test_row_14_softness_changes_the_edge_and_not_the_sampling_mask():
    window = crop_window(batch(backdrop()), box_mask((400, 300), [[Box(170, 120, 60, 60)]]), resolution=256)
    before = window.mask.clone(), window.reach.clone()
    sampled = torch.lerp(window.image, torch.tensor([1.0, 0, 0]), window.reach[..., None])
    hard, soft = (stitch(window, sampled, softness=softness) for softness in (0, 1))
    assert hard.matte.sum() > 1.3 * soft.matte.sum()
    assert torch.equal(window.mask, before[0]) and torch.equal(window.reach, before[1])


@pytest.mark.parametrize("how", ["paste", "noise"])
def test_five_insertions_leave_the_rest_and_the_protected_bit_identical(how):
    original, random = batch(backdrop(900, 500)), torch.Generator().manual_seed(0)
    protect, scene, kept = box_mask((900, 500), [[Box(0, 240, 900, 15)]]), original, original.clone()
    y, x = np.mgrid[:500, :900] + 0.5
    reach = np.zeros((500, 900), bool)
    for left in range(50, 800, 150):
        window = crop_window(scene, box_mask((900, 500), [[Box(left, 200, 80, 80)]]), protect, resolution=256)
        noise = torch.rand(window.image.shape, generator=random)
        scene = (paste(window, balls()) if how == "paste" else stitch(window, noise)).image
        reach |= np.hypot((np.abs(x - left - 40) - 40).clip(0), (np.abs(y - 240) - 40).clip(0)) <= 41
    changed = (scene != original).any(dim=3)[0].numpy()
    assert changed.sum() > 5 * 3000
    assert not changed[~reach].any() and not changed[240:255].any()
    assert torch.equal(original, kept)


def test_nothing_changes_outside_the_reach_that_the_window_shows():
    scene = batch(backdrop(2000, 1500))
    window = crop_window(scene, box_mask((2000, 1500), [[Box(700, 600, 500, 300)]]), resolution=256)
    beyond = torch.nn.functional.max_pool2d(window.reach, 5, 1, 2)[..., None]
    changed = (
        (stitch(window, torch.lerp(window.image, torch.tensor([1.0, 0, 0]), beyond), softness=0).image != scene)
        .any(dim=3)[0]
        .numpy()
    )
    frame, reach = window.crops[0].frame, np.zeros((1500, 2000), bool)
    reach[frame.slices] = cv2.resize(window.reach[0].numpy(), frame.size, interpolation=cv2.INTER_NEAREST_EXACT) > 0
    assert changed.sum() > 0.9 * reach.sum()
    assert not changed[~reach].any()


def test_stitch_says_when_the_subject_overruns_or_is_missing_or_the_background_was_redrawn():
    window = crop_window(batch(backdrop()), box_mask((400, 300), [[Box(170, 120, 60, 60)]]), resolution=256)
    long = window.image.clone()
    long[:, 110:150, 100:230] = torch.tensor([1.0, 0, 0])
    assert stitch(window, painted(window)).notes == ()
    assert "runs over the edge" in stitch(window, long).notes[0]
    assert "nothing new" in stitch(window, window.image * 0.95).notes[0]
    other = batch(backdrop(256, 256, seed=5))
    redrawn = stitch(window, other)
    assert "feathered" in redrawn.notes[0]
    added, own_steps = (redrawn.image - batch(backdrop()))[0], (other - window.image)[0, 90:170, 90:170].diff(dim=1)
    # The subject comes over whole, with its pattern. A seam would be a steeper step than any in that.
    assert added.diff(dim=1).abs().max() < own_steps.abs().max() + 0.005 < added.abs().max() / 2


def test_a_sampled_window_of_another_shape_or_with_nans_is_an_error():
    window = crop_window(batch(backdrop()), box_mask((400, 300), [[Box(170, 120, 60, 60)]]), resolution=256)
    with pytest.raises(InputError, match=r"256×128.*256×256"):
        stitch(window, window.image[:, :128])
    with pytest.raises(InputError, match="NaN"):
        stitch(window, window.image * float("nan"))
