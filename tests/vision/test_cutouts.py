"""Finding the subject in photos that have no matte: holes, props, clicks, and the work that is spared."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch

from scenemate.models.errors import InputError
from scenemate.models.imaging.box import Box
from scenemate.models.io.disk_cache import DiskCache
from scenemate.models.networks import Networks
from scenemate.models.vision import Click, Reference, make_subject, read_references
from scenemate.models.vision.clicks import read_clicks, read_numbered_clicks
from scenemate.models.vision.cutout.matting import guided_matte, unmixed
from scenemate.models.vision.reference_photos import with_clicks
from support.cli import succeeds
from support.photos import ball
from support.samples import launch_pad, save_shots, saved, shot

CUP, CAT = (215, 150), (610, 150)  # in `pair`


def pair():
    return np.hstack([shot("cup", 0), shot("cat", 0)])


def cover(view, *pixels):
    """The matte at pixels of the view's photo."""
    return [
        round(float(view.matte[y - view.box.y, x - view.box.x])) if (Box(x, y, 1, 1) & view.box).area else 0
        for x, y in pixels
    ]


def test_a_handle_on_pure_white_is_open_and_a_white_label_is_not(networks):
    photo = np.full((300, 340, 3), 255, np.uint8)
    cv2.ellipse(photo, (230, 150), (48, 56), 0, 0, 360, (40, 70, 130), 18, cv2.LINE_AA)
    photo[60:250, 70:220] = np.sin(np.linspace(0.5, 2.7, 150))[:, None] * (50, 90, 170)
    photo[130:175, 110:180] = 255
    cv2.putText(photo, "TEA", (116, 162), cv2.FONT_HERSHEY_SIMPLEX, 1, (20, 20, 20), 2)
    (view,) = make_subject([Reference("mug", photo, box=Box(68, 58, 222, 194))], networks=networks).views
    assert cover(view, (245, 150), (278, 150), (114, 134), (145, 220)) == [0, 1, 1, 1]


def test_of_two_things_in_one_photo_one_is_taken_with_a_note_and_a_click_takes_the_other(networks):
    subject = make_subject([Reference("both.jpg", pair())], networks=networks)
    taken = [(Box(*pixel, 1, 1) & subject.sketches[0].box).area for pixel in (CUP, CAT)]
    assert sum(taken) == 1 and "unsure what the subject is in both.jpg" in subject.notes[0]
    other = Click(*(CAT if taken[0] else CUP))
    clicked = make_subject([Reference("both.jpg", pair(), clicks=(other,))], networks=networks)
    assert cover(clicked.views[0], CUP, CAT) == taken[::-1] and not clicked.notes
    assert min(clicked.views[0].box.size) > 150


def test_a_click_on_one_photo_corrects_the_pick_in_the_others(networks):
    photos = [Reference("first", pair()), Reference("second", np.hstack([shot("cat", 1), shot("cup", 1)]))]
    for pixel, left_in_second in ((CUP, False), (CAT, True)):
        second = make_subject(with_clicks(photos, [(1, Click(*pixel))]), networks=networks).sketches[1].box
        assert (second.right < 400) if left_in_second else (second.x > 400)


def test_clicks_change_only_their_own_piece_of_a_given_matte(networks):
    photo, matte = np.full((200, 330, 3), 235, np.uint8), np.zeros((200, 330), np.uint8)
    for x, colour in ((60, (200, 30, 30)), (150, (30, 60, 200)), (240, (30, 160, 60))):
        cv2.circle(photo, (x, 100), 46, colour, -1, cv2.LINE_AA)
    for x in (60, 150):
        cv2.circle(matte, (x, 100), 46, 255, -1, cv2.LINE_AA)
    given = matte / np.float32(255)
    given[70:80, 140:160] = 0.7
    clicks = Click(60, 100, adds=False), Click(240, 100)
    (view,) = make_subject([Reference("discs", photo, given, clicks=clicks)], networks=networks).views
    assert view.box.iou(Box(104, 54, 183, 93)) > 0.9 and cover(view, (150, 100), (240, 65), (275, 100)) == [1, 1, 1]
    assert np.array_equal(view.matte[Box(125, 60, 50, 80).within(view.box).slices], given[60:140, 125:175])


def test_small_separate_parts_of_a_given_alpha_stay():
    pixels = np.pad(ball(size=(600, 600)), ((200, 0), (0, 0), (0, 0)))
    pixels[20:26, 300:306] = 1
    pixels[5, 5] = 1  # an eraser missed it
    assert make_subject([Reference.of("photo", pixels)]).views[0].box.y == 20


def test_only_the_view_that_is_used_is_outlined_finely(monkeypatch):
    own, looks, embed = Networks(cache=DiskCache(None)), [], Networks.embed
    monkeypatch.setattr(Networks, "embed", lambda *given: looks.append(1) or embed(*given))
    subject = make_subject([Reference("cup", shot("cup", number)) for number in range(2)], networks=own)
    subject, rough = subject.recoloured(lambda image: image[..., ::-1]), len(looks)
    view = subject.view_for((100, 100))
    assert subject.most_different(1, view) == [view] and subject.view_for((100, 100)) is view
    sketch = subject.sketches[int(subject.named([view])[0]) - 1]
    assert len(looks) == rough + 1 and not subject.is_person and not subject.notes
    assert view.matte.shape[::-1] == view.box.size and view.box.iou(sketch.box) > 0.9
    assert view.image[view.matte > 0.5].mean(axis=0).argmax() == 2  # the red cup, recoloured


def test_the_second_paste_is_the_same_and_loads_no_network(tmp_path):
    line = ["insert", saved(tmp_path / "scene.png", launch_pad()), "--box", "400,300,100,100"]
    line += ["--reference", save_shots(tmp_path / "cups", count=1), "--reference-add", "1:215,150", "--output"]
    succeeds(*line, tmp_path / "first.png")
    script = "import sys; sys.modules['transformers'] = None; from scenemate.models.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, *line, tmp_path / "second.png"], check=True)
    assert (tmp_path / "first.png").read_bytes() == (tmp_path / "second.png").read_bytes()


def test_the_matting_stays_on_the_device_of_its_input():
    image, matte = torch.empty(3, 1500, 90, device="meta"), torch.empty(1, 1500, 90, device="meta")
    small = matte[:, :500, :30]
    assert guided_matte(image, small, small, small, radius=2).shape == matte.shape
    assert unmixed(image, matte, matte, slack=0.3).shape == image.shape


def test_clicks_are_read_from_text_and_a_mistake_is_named():
    assert read_clicks(" +1,2; -3.5, 4\n5,6 ") == [Click(1, 2), Click(3, 4, False), Click(5, 6)]
    assert read_numbered_clicks("7,8\n\n 2: -3,4") == [(1, Click(7, 8)), (2, Click(3, 4, False))]
    photos = [Reference("a.jpg", ball()[..., :3])]
    for text, said in (
        ("1,2 x", "'x' is not a click"),
        ("2: 1,2", "for photo 2"),
        ("120,5", "outside a.jpg"),
        ("1,1 " * 65, "limit is 64"),
    ):
        with pytest.raises(InputError, match=said):
            with_clicks(photos, read_numbered_clicks(text))


@pytest.mark.parametrize(
    ("name", "numbers", "pixel"),
    [("bear_plushie", (1, 2), (595, 195)), ("berry_bowl", (3, 0), (100, 410)), ("clock", (3,), (680, 295))],
    ids=["a hat", "the far wall of a white bowl on white", "a bell, from one photo"],
)
def test_no_part_is_taken_for_a_prop_or_a_hole(data, networks, name, numbers, pixel):
    references = read_references(data / "subjects" / name / f"{number:02}.jpg" for number in numbers)
    assert cover(make_subject(references, networks=networks).views[0], pixel) == [1]


def test_from_one_photo_props_are_left_out_and_the_artist_is_told(data, networks):
    for name, box in (("pink_sunglasses", Box(365, 580, 659, 310)), ("vase", Box(197, 271, 203, 660))):
        subject = make_subject(read_references([data / "subjects" / name / "00.jpg"]), networks=networks)
        assert subject.sketches[0].box.iou(box) > 0.9 and "unsure" in subject.notes[0]
