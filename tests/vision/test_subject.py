import numpy as np
import pytest

from scenemate.models.errors import InputError
from scenemate.models.imaging.box import Box
from scenemate.models.networks import Networks
from scenemate.models.networks.weights import ENCODER, find_weights
from scenemate.models.vision import Reference, make_subject, read_references
from scenemate.models.vision.cutout.matting import own_colours, soften
from scenemate.models.vision.reference_photos import with_boxes
from support.photos import backdrop, ball, balls, coco_objects, iou
from support.samples import shot


def overlap(found, expected):
    return (found & expected).area / (found.area + expected.area - (found & expected).area)


@pytest.mark.parametrize("shape", ["ball", "bust"])
def test_a_mask_works_either_way_round_and_at_any_size(shape):
    pixels = ball()
    if shape == "bust":  # fills the lower edge and most of the picture
        pixels[50:, :, 3] = 1
    image, alpha = pixels[..., :3], pixels[..., 3]
    for mask in (alpha, 1 - alpha, (1 - alpha)[::2, ::2]):
        assert np.abs(Reference.of("photo", image, mask).matte - alpha).mean() < 0.02


@pytest.mark.parametrize("void", [0.0, 1.0])
def test_a_tightly_cropped_table_is_not_taken_for_its_background(void):
    table = np.zeros((90, 120), np.float32)
    table[:20], table[:, :12], table[:, -12:] = 1, 1, 1
    cutout, photo = np.where(table[..., None] > 0, backdrop(120, 90), np.float32(void)), backdrop(120, 90)
    for mask in (table, 1 - table):
        assert np.array_equal(Reference.of("cut-out", cutout, mask).matte, table)
        assert np.array_equal(Reference.of("with alpha", np.dstack([photo, table]), mask).matte, table)
    assert np.array_equal(Reference.of("photo", photo, table, marks="subject").matte, table)


def test_faint_specks_of_alpha_are_no_part_of_the_subject():
    pixels = np.pad(ball(), ((100, 100), (100, 100), (0, 0)))
    pixels[2, 2, 3] = pixels[-2, -2, 3] = 8 / 255
    assert overlap(make_subject([Reference.of("photo", pixels)]).views[0].box, Box(112, 112, 97, 97)) > 0.9


def test_row_6_a_blank_mask_or_alpha_counts_as_none():
    image = ball()[..., :3]
    assert Reference.of("photo", image, np.zeros((64, 64), np.float32)).matte is None
    assert Reference.of("photo", np.dstack([image, np.ones((120, 120), np.float32)])).matte is None


def test_row_9_a_grey_reference_with_alpha_works():
    view = make_subject([Reference.of("photo", ball()[..., [0, 3]])]).views[0]
    assert view.image.shape == (*view.matte.shape, 3)
    assert overlap(view.box, Box(12, 12, 97, 97)) > 0.9


def test_a_given_matte_is_kept_and_needs_no_network(tmp_path):
    view = make_subject([Reference.of("photo", ball())], networks=Networks([tmp_path])).views[0]
    assert np.array_equal(view.matte, ball()[..., 3][view.box.slices])
    assert np.abs(view.image - ball()[..., :3][view.box.slices])[view.matte > 0].max() < 0.01
    assert not list(tmp_path.iterdir())


def test_an_edge_is_soft_and_keeps_nothing_of_the_backdrop():
    distance = np.hypot(*(np.mgrid[:200, :200] - 100)).astype(np.float32)
    alpha = np.clip((62 - distance) / 4, 0, 1)
    photo = alpha[..., None] * np.float32((0.8, 0.1, 0.1)) + (1 - alpha[..., None]) * np.float32((0.1, 0.9, 0.1))
    matte = soften(photo, distance < 62.5, doubt=4)
    green = (own_colours(photo, matte, slack=0.3)[..., 1] - 0.1) * matte
    assert np.abs(matte - alpha)[(alpha > 0) & (alpha < 1)].mean() < 0.2
    assert green.max() < 0.08 < ((photo[..., 1] - 0.1) * matte).max()


def test_the_most_different_views_are_chosen_and_the_best_shape_is_pasted():
    subject = balls(4)  # round, wide, tall, and nearly round
    _, wide, tall, _ = subject.views
    assert {wide, tall} < set(subject.most_different(3))
    assert subject.view_for((80, 50)) is wide and subject.view_for((45, 75)) is tall
    with pytest.raises(InputError, match="no view 5"):
        subject.view_for((50, 50), 5)


@pytest.mark.parametrize(
    ("name", "numbers", "box"),
    [("backpack", (1, 2, 5), Box(261, 70, 338, 540)), ("can", (5, 0, 4), Box(487, 443, 249, 452))],
    ids=["without its wearer", "without the glass beside it"],
)
def test_what_the_photos_share_is_taken(data, networks, name, numbers, box):
    references = read_references(data / "subjects" / name / f"{number:02}.jpg" for number in numbers)
    assert overlap(make_subject(references, networks=networks).views[0].box, box) > 0.7


def test_a_box_on_one_photo_corrects_the_pick_in_the_others(networks):
    pairs = [shot("cup", 0), shot("cat", 0)], [shot("cat", 1), shot("cup", 1)]
    photos = [Reference("photo", np.hstack(pair)) for pair in pairs]
    for box, left_in_second in ((Box(125, 48, 180, 205), False), (Box(495, 45, 245, 210), True)):
        second = make_subject(with_boxes(photos, [(1, box)]), networks=networks).views[1].box
        assert (second.right < 400) if left_in_second else (second.x > 400)


def test_outlines_from_boxes_agree_with_cocos(data, networks):
    objects = list(coco_objects(data))[::4]
    views = [
        make_subject([Reference("photo", photo, box=box)], networks=networks).views[0] for photo, box, _ in objects
    ]
    assert np.mean([iou(view, outline) for view, (_, _, outline) in zip(views, objects, strict=True)]) >= 0.77


def test_too_many_photos_are_refused_before_any_is_read(tmp_path):
    for number in range(49):
        (tmp_path / f"{number}.jpg").touch()
    with pytest.raises(InputError, match="49 reference photos"):
        read_references([tmp_path])


def test_a_model_that_cannot_be_fetched_is_an_error_that_says_where_to_put_it(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"model\.safetensors from https://huggingface\.co/facebook/dinov2-small into"):
        find_weights(ENCODER, [tmp_path / "file"])
