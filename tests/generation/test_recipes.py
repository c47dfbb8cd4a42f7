import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from scenemate.models.generation.guidance import branch_weights
from scenemate.models.generation.plan import Request
from scenemate.models.generation.presets import PRESETS
from scenemate.models.generation.recipes import edit
from scenemate.models.generation.recipes.paste import paste
from scenemate.models.imaging import crop_window
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from scenemate.models.vision import Reference, make_subject
from support.photos import backdrop, ball, balls
from support.trials import batch

KLEIN = PRESETS["FLUX.2 klein"]
BOX = Box(150, 100, 100, 140)


def window_on(scene, **options):
    return crop_window(batch(scene), box_mask((400, 300), [[BOX]]), resolution=256, **options)


@given(st.floats(0, 10), st.floats(0, 10))
def test_the_weights_are_the_papers_formulas(text, reference):
    branches = full, no_text, bare = np.random.default_rng(0).standard_normal((3, 5))
    subject = bare + text * (full - no_text) + reference * (no_text - bare)
    assert np.allclose(branch_weights("subject", text, reference) @ branches, subject)
    assert np.allclose(branch_weights("insertion", 1, reference) @ branches, bare + reference * (full - bare))
    assert np.allclose(branch_weights("insertion", text, 1) @ branches, no_text + text * (full - no_text))


def test_a_paste_stands_unstretched_on_the_floor_of_its_box_with_a_shadow_below():
    result = paste(window_on(backdrop()), balls())
    found = Box.around(result.matte[0].numpy() > 0.5)
    assert np.abs(np.subtract(found.edges, (150, 140, 250, 240))).max() <= 2
    assert result.shadow[0, 241, 200] > 0.3 and result.shadow[0, :150].max() == 0
    assert paste(window_on(backdrop()), balls(), shadow=0).shadow.max() == 0


def test_a_paste_takes_on_the_scenes_light():
    subject, scene = make_subject([Reference.of("photo", ball((0.8, 0.8, 0.8)))]), (backdrop() - 0.5) * 2 + 0.5

    def colour(scene, **options):
        return paste(window_on(scene.clip(0, 1)), subject, **options).image[0, 170, 200]

    warm = scene * np.float32((1, 0.85, 0.65))
    assert colour(warm)[0] > 1.1 * colour(warm)[2]
    assert colour(scene * 0.8 - 0.1).mean() < 0.9 * colour(scene).mean()
    assert colour(scene * 0.2).mean() < colour(scene * 0.6).mean() < colour(scene).mean()
    assert torch.allclose(colour(warm, match_light=0), torch.tensor(0.8), atol=0.01)


def test_a_paste_is_grey_in_a_black_and_white_photo_but_not_on_a_grey_backdrop():
    photo, wall = ((backdrop()[..., :1] - 0.5) * 3 + 0.5).clip(0, 1), np.full((300, 400, 3), 0.6, np.float32)
    assert paste(window_on(photo), balls()).image[0, 170, 200].std() < 0.01
    assert paste(window_on(wall), balls()).image[0, 170, 200].std() > 0.3


def test_keep_shows_the_model_a_paste_behind_what_is_protected():
    window = window_on(backdrop(), protect=box_mask((400, 300), [[Box(0, 0, 200, 300)]]))
    shown = edit.insertion(KLEIN, balls(), window, Request(pose="keep")).references[0]
    changed = (shown - window.image).abs().amax(dim=3) > 0.1
    assert changed.sum() > 1000
    assert not changed[(window.mask == 0) | (window.reach == 0)].any()


def test_free_only_marks_the_place():
    window = window_on(backdrop())
    plan = edit.insertion(KLEIN, balls(), window, Request(pose="free"))
    changed = (plan.references[0] != window.image).any(dim=3)
    assert 0 < changed.sum() < 0.1 * window.mask.sum()
    assert Box.around(changed[0].numpy()) == Box.around(window.mask[0].numpy() > 0.5)
    assert "red outline" in plan.prompt
    assert torch.equal(plan.bare.references[0], window.image)
