"""Stitch knows the task and the subject. Each case here is one that a difference of pixels gets wrong."""

import cv2
import numpy as np
import pytest
import torch

from scenemate.models.errors import InputError
from scenemate.models.generation.plan import Request
from scenemate.models.generation.presets import PRESETS
from scenemate.models.generation.recipes import plan_insertion, plan_removal
from scenemate.models.imaging import crop_window, stitch
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.mark import marked
from scenemate.models.imaging.masks import box_mask
from scenemate.models.imaging.pixels import blur, mix
from scenemate.models.imaging.split_layers import split_layers
from scenemate.models.networks import Networks
from scenemate.models.vision import Reference, make_subject
from support import samples
from support.photos import backdrop
from support.trials import batch, psnr

SIZE, PLACE = (800, 600), Box(330, 180, 140, 200)
Y, X = np.mgrid[: SIZE[1], : SIZE[0]].astype(np.float32)
KLEIN = PRESETS["FLUX.2 klein"]


def ground(colour=(0.5, 0.46, 0.42), grain=0.02):
    noise = blur(np.random.default_rng(0).standard_normal(X.shape, np.float32), 1)
    return np.float32(colour) + (grain * noise / noise.std())[..., None]


def oval(box=PLACE):
    return (np.hypot((X - box.x) / box.width - 0.5, (Y - box.y) / box.height - 0.5) < 0.48).astype(np.float32)


def window_of(scene, **options):
    return crop_window(batch(scene), box_mask(SIZE, [[PLACE]]), resolution=512, **options)


def answer(window, truth):
    """What a model would return if it made the true picture, with a little noise."""
    clean = window.cropped(truth[None].astype(np.float32), "image")
    return clean + 0.003 * torch.randn(clean.shape, generator=torch.Generator().manual_seed(0))


def stitched(window, truth):
    result = stitch(window, answer(window, truth))
    return result, np.abs(result.image[0].numpy() - truth).max(axis=2)


def iou(matte, shape):
    return float(((matte > 0.5) & (shape > 0.5)).sum() / ((matte > 0.5) | (shape > 0.5)).sum())


@pytest.mark.parametrize("colour, wall", [(0.04, (0.5, 0.46, 0.42)), (0.87, (0.88, 0.875, 0.86))])
def test_a_black_or_a_white_thing_hides_the_wall_and_the_matte_leaves_its_shadow_out(colour, wall):
    scene, shade = ground(wall), 0.4 * blur(oval(Box(380, 350, 130, 45)), 4)
    body = np.dstack([colour * np.interp(X, (330, 400, 470), (1, 1, 0.85)).astype(np.float32)] * 3)
    result, error = stitched(window_of(scene), mix(scene * (1 - shade[..., None]), body, oval()))
    assert iou(result.matte[0].numpy(), oval()) > 0.93 and error[oval(PLACE.grown(-4)) > 0].mean() < 0.008
    assert result.shadow[0, 375, 475] == pytest.approx(0.4, abs=0.05) and result.notes == ()


def test_a_plain_wall_that_came_back_smoother_does_not_change_the_subjects_colours():
    blotches = blur(np.random.default_rng(0).standard_normal(X.shape, np.float32), 12)[..., None]
    scene, smoother = (np.float32((0.84, 0.78, 0.67)) + share * blotches / blotches.std() for share in (0.009, 0.005))
    _, error = stitched(window_of(scene), mix(smoother, 0 * scene + (0.8, 0.65, 0.15), oval()))
    assert error[oval(PLACE.grown(-6)) > 0].mean() < 0.015


def test_a_dark_thing_that_the_model_moved_aside_leaves_no_ghost():
    floor, ring = ground(), oval(Box(420, 270, 100, 100)) - oval(Box(424, 274, 92, 92))
    truth = mix(floor, 0 * floor + (0.1, 0.3, 0.8), oval())
    assert stitched(window_of(floor * (1 - 0.8 * ring[..., None])), truth)[1][280:360, 480:522].max() < 0.1


def test_a_reflection_is_kept_in_a_layer_of_its_own():
    scene, mirrored = ground(), oval(Box(340, 385, 120, 45))
    stripes = np.float32((0.9, 0.2, 0.1)) * (0.8 + 0.2 * np.sin(X / 4))[..., None]
    result, error = stitched(window_of(scene), mix(scene, stripes, oval() + 0.5 * mirrored))
    layers = split_layers(batch(scene), result.image, result.matte, result.shadow)
    assert error[mirrored > 0].mean() < 0.03 and iou(layers.matte[0].numpy(), oval()) > 0.93
    assert layers.effects[0, 400:415, 370:430, 3].min() > 0.1 and layers.subject[0, 400:415, :, 3].max() == 0


def test_a_shadow_that_leaves_the_reach_fades_out_and_the_note_says_so():
    scene, shade = ground(grain=0.01), 0.5 * blur(oval(Box(380, 340, 400, 60)), 3)
    result, _ = stitched(window_of(scene), mix(scene * (1 - shade[..., None]), 0 * scene + (0.1, 0.3, 0.8), oval()))
    along = result.shadow[0, 370, 480:]
    assert along[:40].min() > 0.42 and along[80:].max() == 0 and along.diff().abs().max() < 0.05
    assert len(result.notes) == 1 and "shadow" in result.notes[0] and "subject" not in result.notes[0]


def test_a_lamp_keeps_its_brightness_and_its_glow():
    scene = ground(grain=0.01)
    glow = 1 + 0.5 * np.exp(-((X - 400) ** 2 + (Y - 280) ** 2) / (2 * 100**2))[..., None] * np.float32((1, 0.8, 0.45))
    _, error = stitched(window_of(scene), mix(scene * glow, 0 * scene + (0.95, 0.9, 0.75), oval()))
    assert error[240:320, 370:430].mean() < 0.02 and error[250:310, 480:500].mean() < 0.02


@pytest.mark.parametrize("effect", ["long shadow", "reflection"])
def test_a_removal_leaves_no_rim_ghost_shadow_or_reflection(effect):
    floor, stripes = ground((0.55, 0.33, 0.2)), (1 + 0.3 * np.sin(X / 3))[..., None]
    if effect == "reflection":
        scene = floor * mix(0 * floor + 1, 0 * floor + stripes, oval(PLACE.moved(0, 215)))
    else:
        scene = floor * (1 - 0.5 * blur(oval(Box(400, 340, 300, 60)), 2))[..., None]
    scene = mix(scene, floor * stripes, oval())
    window = crop_window(batch(scene), batch(oval()), resolution=768, task="removal")
    result, error = stitched(plan_removal(KLEIN, window, Request()).window, floor)
    assert error.max() < 0.07 and result.matte[0].numpy()[oval() > 0].min() == 1 and result.notes == ()
    assert torch.equal(result.image[0, :60], batch(scene)[0, :60])


def test_a_red_thing_that_fills_its_box_is_no_outline():
    scene = ground()
    truth = scene.copy()
    truth[PLACE.slices] = 0.8, 0.08, 0.1
    assert (stitched(marked(window_of(scene))[0], truth)[1] > 0.2).mean() < 0.01 * PLACE.area / X.size


def test_an_outline_that_was_left_across_the_subject_is_painted_out():
    scene = ground()
    truth = scene.copy()
    truth[PLACE.moved(20, -20).slices] = 0.2, 0.6, 0.85
    window = marked(window_of(scene))[0]
    sampled = answer(window, truth)
    sampled[0, window.crops[0].mark] = torch.tensor([1.0, 0, 0])
    error = np.abs(stitch(window, sampled).image[0].numpy() - truth).max(axis=2)
    assert (error > 0.3).sum() < 30


@pytest.mark.parametrize("how", ["cropped", "stretched"])
@pytest.mark.parametrize("shape", [(512, 512), (400, 560)])
def test_a_window_that_a_scaling_node_gave_another_shape_goes_back_in_place(shape, how):
    scene = backdrop(*SIZE)
    truth, window = mix(scene, backdrop(*SIZE, seed=1) * np.float32((1.6, 0.6, 0.4)), oval()), window_of(scene)
    sampled, (width, height) = answer(window, truth)[0].numpy(), window.size
    if how == "cropped":
        kept = min(width, round(height * shape[0] / shape[1])), min(height, round(width * shape[1] / shape[0]))
        sampled = sampled[Box((width - kept[0]) // 2, (height - kept[1]) // 2, *kept).slices]
    result = stitch(window, batch(cv2.resize(sampled, shape, interpolation=cv2.INTER_CUBIC)))
    ours, plain = (
        psnr(one.image[0].numpy()[PLACE.slices], truth[PLACE.slices]) for one in (result, stitched(window, truth)[0])
    )
    assert ours > plain - 2 and ours > 30  # a pixel out of place, it has 25


def test_of_a_redrawn_window_the_subject_comes_over_and_the_scene_stays():
    scene = backdrop(*SIZE)
    result, error = stitched(window_of(scene), mix(backdrop(*SIZE, seed=4), 0 * scene + (0.9, 0.2, 0.1), oval()))
    changed = (result.image[0].numpy() != scene).any(axis=2)
    assert "redrew" in result.notes[0] and iou(result.matte[0].numpy(), oval()) > 0.93
    assert error[oval(PLACE.grown(-4)) > 0].max() < 0.03 and not changed[oval(PLACE.grown(40)) == 0].any()


@pytest.mark.parametrize("sigma", [0.7, 1.5])
def test_a_sharp_subject_is_not_sharpened_for_a_soft_background(sigma):
    scene, surface = (cv2.resize(one, SIZE) / np.float32(255) for one in (samples.cat(), samples.astronaut()))
    surface = np.tile(cv2.resize(surface, (200, 200), interpolation=cv2.INTER_AREA), (3, 4, 1))
    window = crop_window(batch(scene), box_mask(SIZE, [[PLACE]]), resolution=400)
    results = (
        stitched(window, mix(behind, surface, oval()))[0].image[0].numpy() for behind in (blur(scene, sigma), scene)
    )
    soft, sharp = ((one - blur(one, 1))[oval(PLACE.grown(-6)) > 0].std() for one in results)
    assert soft < 1.03 * sharp


@pytest.fixture(scope="module")
def drafted():
    """A plan for a finely printed carton, which a model sees at a third of its size; and the carton's own paste."""
    label = np.pad(
        np.dstack([samples.astronaut() / np.float32(255), np.ones((512, 512), np.float32)]), ((4,), (4,), (0,))
    )
    scene, place = backdrop(1300, 1300), Box(400, 400, 512, 512)
    window = crop_window(batch(scene), box_mask((1300, 1300), [[place]]), resolution=416)
    plan = plan_insertion(KLEIN, make_subject([Reference.of("carton", label)]), window, Request(view_megapixels=0.02))
    (draft,) = plan.window.crops[0].drafts
    return plan, place.grown(-20), draft.over(place.grown(-20))[..., :3]


def test_a_kept_pose_gets_the_photos_detail_under_the_models_light_with_no_network(drafted, tmp_path, monkeypatch):
    plan, inner, photo = drafted
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    sampled = plan.references[0] * (1 - 0.25 * plan.window.mask[..., None])
    exact, soft = (stitch(plan.window, sampled, detail=one, networks=Networks([tmp_path])) for one in (1, 0))
    ours, alone = (psnr(one.image[0].numpy()[inner.slices], 0.75 * photo) for one in (exact, soft))
    assert ours > alone + 6 and exact.notes == () and exact.matte[(0, *inner.slices)].min() > 0.999


def test_a_subject_that_the_model_turned_round_keeps_the_models_pixels(drafted):
    plan = drafted[0]
    sampled = torch.lerp(plan.references[0], plan.references[0].flip(1), plan.window.mask[..., None])
    assert torch.equal(stitch(plan.window, sampled).image, stitch(plan.window, sampled, detail=0).image)


def test_without_sam_the_picture_is_still_right_and_the_note_says_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    scene = ground()
    truth, window = mix(scene, 0 * scene + (0.1, 0.3, 0.8), oval()), window_of(scene)
    result = stitch(window, answer(window, truth), networks=Networks([tmp_path]))
    assert psnr(result.image[0].numpy()[PLACE.slices], truth[PLACE.slices]) > 33 and "sam2.1" in result.notes[0]


def test_an_unknown_task_is_named():
    with pytest.raises(InputError, match=r"'remove'.*removal"):
        window_of(ground(), task="remove")
