"""An edit model gets its pictures at the sizes that it was trained on, and a prompt that fits them."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from scenemate.models.errors import InputError
from scenemate.models.generation.card import Card
from scenemate.models.generation.dialect import Dialect
from scenemate.models.generation.plan import Request
from scenemate.models.generation.presets import PRESETS, with_lora
from scenemate.models.generation.recipes import edit
from scenemate.models.imaging import crop_window
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from scenemate.models.imaging.pixels import components
from scenemate.models.inference.any_model import places_in, plan_for_any_model
from scenemate.models.inference.steps import Company
from scenemate.models.networks import Networks
from support.photos import backdrop, balls, photographed
from support.trials import batch

KLEIN, QWEN, KONTEXT = (PRESETS[name] for name in ("FLUX.2 klein", "Qwen-Image-Edit 2511", "FLUX Kontext"))
BOX, MEGAPIXEL = Box(150, 100, 100, 140), 2**20


def window(boxes=(BOX,), resolution=256, **options):
    return crop_window(batch(backdrop()), box_mask((400, 300), [list(boxes)]), resolution=resolution, **options)


def megapixels(plan):
    return [image[0, ..., 0].numel() / MEGAPIXEL for image in plan.references]


def ball_boxes(image):
    """Largest first, without the specks in their pattern."""
    labels = components((image[0, ..., 1] < 0.9).numpy())[0]
    boxes = (Box.around(labels == one) for one in np.unique(labels)[1:])
    return sorted((box for box in boxes if box.width > 30), key=lambda box: -box.area)


def any_model(subject, window=None, request=None, size=(0, 0), **dialect):
    request = request or Request(view_megapixels=0.05)
    return plan_for_any_model(Dialect(**{"images": 3} | dialect), subject, window, size, Company(), request, Networks())


@pytest.mark.parametrize(("views", "asked", "total"), [(1, 0, 1), (3, 0, 0.75), (4, 0, 0.75), (3, 2, 2)])
def test_small_subjects_share_a_budget_of_pixels(views, asked, total):
    plan = edit.generation(KLEIN, photographed(views, 0.1), (512, 512), Request(view_megapixels=asked))
    assert len(plan.references) == min(views, 3) and sum(megapixels(plan)) == pytest.approx(total, rel=0.03)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.95])
def test_the_main_view_is_no_smaller_than_in_its_photo_at_one_megapixel(share):
    plan = edit.generation(KLEIN, photographed(3, share), (512, 512), Request())
    assert ball_boxes(plan.references[0])[0].area >= 0.95 * share * MEGAPIXEL  # sides are rounded
    assert max(megapixels(plan)) < 1.02 and megapixels(plan)[1] == pytest.approx(0.25, rel=0.04)


def test_a_lora_of_ours_is_fed_alike_whether_or_not_the_photos_are_known():
    preset, subject = with_lora(KLEIN, Card("insertion", KLEIN.name, "", 256, lora=True)), photographed(3, 0.6)
    from_dataset = replace(subject, views=tuple(replace(view, origin=None) for view in subject.views))
    sampled, taught = (edit.insertion(preset, one, window(), Request()) for one in (subject, from_dataset))
    torch.testing.assert_close(sampled.references, taught.references, rtol=0, atol=0)


def test_qwen_gets_three_pictures_of_a_megapixel_and_klein_four_at_most():
    request, subject = Request(max_views=8), balls(5)
    assert megapixels(edit.insertion(QWEN, subject, window(resolution=1024), request)) == pytest.approx(
        [1] * 3, rel=0.02
    )
    request = replace(request, view_megapixels=0.05)
    assert len(edit.insertion(KLEIN, subject, window(), request).references) == 4
    assert len(edit.generation(KLEIN, subject, (64, 64), request).references) == 4


@pytest.mark.parametrize(
    ("box", "share", "views", "where"),
    [(BOX, 0.1, 3, "left"), (BOX, 0.4, 3, "left"), (BOX, 0.8, 1, "left"), (Box(60, 120, 280, 40), 0.6, 1, "top")],
)
def test_kontext_gets_one_megapixel_in_which_the_window_lies_where_the_result_will(box, share, views, where):
    plan = edit.insertion(KONTEXT, photographed(3, share), window([box], 1024), Request(pose="free"))
    (joined,), (width, height) = plan.references, plan.size
    assert megapixels(plan) == pytest.approx([1], rel=0.03) and 0.42 < joined.shape[2] / joined.shape[1] < 2.34
    assert torch.equal(
        joined[:, :height, :width], edit.insertion(KLEIN, balls(), plan.window, Request(pose="free")).references[0]
    )
    found = ball_boxes(joined[:, :, width:] if where == "left" else joined[:, height:])
    assert len(found) == len(plan.views) == views and f"the {where}" in plan.prompt
    photo = found[0].width / found[0].height
    official = share * MEGAPIXEL * photo / (photo + width / height)  # its photo beside the window, at the same height
    assert found[0].area >= 0.95 * official or (views == 1 and found[0].height > 0.9 * height)


def test_the_prompt_is_added_to_the_instruction_or_replaces_it_and_stays_text():
    subject = balls(2, name="My {0} ball")
    assert edit.generation(KLEIN, subject, (64, 64), Request("On {sand}.")).prompt.endswith("details. On {sand}.")
    assert "the {0} ball from image 1 and image 2" in edit.generation(KLEIN, subject, (64, 64), Request()).prompt
    assert edit.generation(KLEIN, subject, (64, 64), Request("trigger", replace_prompt=True)).prompt == "trigger"


@pytest.mark.parametrize("preset", [KLEIN, QWEN, KONTEXT], ids=lambda preset: preset.name)
def test_with_no_name_the_prompt_needs_none(preset):
    subject, requests = balls(2, name=""), [Request(pose=pose, view_megapixels=0.05) for pose in ("keep", "free")]
    plans = [edit.insertion(preset, subject, window(), request) for request in requests]
    for plan in (*plans, edit.generation(preset, subject, (64, 64), requests[0])):
        assert "shown on white in" in plan.prompt and not any(word in plan.prompt for word in ("subject", "  ", " It "))


@pytest.mark.parametrize(
    ("first", "views"),
    [("<ref_image_0>", "<ref_image_1> and <ref_image_2>"), ("图1", "图2 and 图3"), ("{img 1}", "{img 2}")],
)
def test_any_model_names_its_images_in_its_own_way(first, views):
    prompt = any_model(balls(3), window(), image_name=first).prompt
    assert f"into {first}," in prompt and f"in {views}" in prompt
    with pytest.raises(InputError, match="has no number"):
        Dialect(image_name="the photo")


def test_any_model_gets_sides_in_its_multiple_and_nothing_stretched():
    plans = any_model(balls(2), window(resolution=272), multiple=56), any_model(balls(2), size=(300, 0), multiple=56)
    assert not [
        side for plan in plans for one in plan.references for side in (*one.shape[1:3], *plan.size) if side % 56
    ]
    (crop,), (width, height) = plans[0].window.crops, plans[0].size
    assert crop.frame.width / crop.frame.height == pytest.approx(width / height, rel=0.01)


@pytest.mark.parametrize("task", ["insertion", "removal"])
def test_a_model_that_takes_boxes_gets_them_and_no_outline(task):
    cut = window([Box(100, 100, 60, 80), Box(190, 110, 50, 50)], task=task)
    plan = any_model(balls(), cut, Request(pose="free", view_megapixels=0.05), box_name="<obj_1>")
    assert plan.task == task and "at <obj_1> and <obj_2>" in plan.prompt and "outline" not in plan.prompt
    assert torch.equal(plan.references[0], cut.image)
    (boxes,), marked = places_in(plan), Box.around(cut.mask[0].numpy() > 0.5)
    assert len(boxes) == 2 and Box.union(boxes).edges == pytest.approx(marked.edges, abs=1)


def test_a_model_of_one_image_finishes_the_paste_and_hears_of_no_other():
    plan = any_model(balls(2), window(), images=1)
    assert len(plan.references) == 1 and "image 2" not in plan.prompt
    with pytest.raises(InputError, match="two images or more"):
        any_model(balls(2), window(), Request(pose="free"), images=1)
    with pytest.raises(InputError, match="Connect a subject"):
        any_model(None, window())
