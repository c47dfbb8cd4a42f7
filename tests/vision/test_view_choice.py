import cv2
import numpy as np
import pytest

from scenemate.models.imaging.box import Box
from scenemate.models.imaging.pasting.camera_angle import tilt_at
from scenemate.models.vision import Reference, make_subject
from scenemate.models.vision.view_choice import inside_bars
from support.photos import ball
from support.samples import cat
from support.silhouettes import blocks, can, paper, placed, subject_of


def teapot(from_above):
    matte = np.zeros((240, 300), np.float32)
    cv2.ellipse(matte, (150, 120), (95, 95 if from_above else 80), 0, 0, 360, 1, -1)
    cv2.line(matte, (60, 120), (10, 120 if from_above else 70), 1, 18)
    if from_above:
        cv2.line(matte, (240, 120), (285, 120), 1, 14)
    else:
        cv2.ellipse(matte, (150, 195), (60, 12), 0, 0, 360, 1, -1)
        cv2.circle(matte, (245, 110), 42, 1, 12)
    return matte


def test_a_handles_hole_is_no_flaw():
    assert placed(paper(), subject_of(teapot(True), teapot(False)), Box(150, 100, 110, 90)).views == ("2",)


def test_a_view_that_lost_parts_which_the_others_show_is_not_taken_for_its_smooth_outline():
    body = (0, 60, 100, 160)
    whole = blocks(body, (10, 0, 14, 60), (86, 0, 90, 60), size=(100, 160))
    subject = subject_of(blocks(body, size=(100, 160)), whole, whole)
    assert placed(paper(), subject, Box(150, 100, 90, 100)).views == ("2",)
    assert subject.most_different(1) == [subject.views[1]]


def test_a_view_with_a_bite_out_of_it_is_not_taken_but_legs_in_another_pose_are_no_bite():
    whole, bitten = blocks((0, 0, 100, 130), size=(100, 130)), blocks((0, 0, 100, 120), size=(100, 120))
    bitten[90:, 35:65] = 0
    assert placed(paper(), subject_of(bitten, whole, whole), Box(150, 100, 100, 120)).views == ("2",)
    lying = blocks((0, 0, 130, 90), size=(130, 90))
    assert placed(paper(), subject_of(bitten, lying, lying), Box(150, 100, 90, 90)).views == ("1",)


def test_an_upright_view_is_taken_before_a_leaning_one():
    upright = np.pad(can(0.3), 60)
    leaning = cv2.warpAffine(upright, cv2.getRotationMatrix2D((140, 195), 14, 1), upright.shape[::-1])
    assert placed(paper(), subject_of(leaning, upright), Box(150, 100, 100, 100)).views == ("2",)


def test_a_view_that_a_letterbox_slices_is_cut_off_and_a_cutout_on_a_plain_backdrop_is_not():
    photo = np.pad(np.rint(cat()[:, :300] * 0.8 + 40).astype(np.uint8), ((0, 0), (60, 70), (0, 0)))
    assert inside_bars(photo) == Box(60, 0, 300, 300)
    matte = np.zeros(photo.shape[:2], np.float32)
    cv2.circle(matte, (100, 150), 100, 1, -1)
    matte[:, :60] = 0
    sliced, whole = make_subject([Reference("sliced", photo, matte), Reference.of("whole", ball())]).views
    assert sliced.truncation > 0.2 and whole.truncation == 0
    assert not any(view.truncation for view in subject_of(can(0), can(0.3)).views)


@pytest.mark.parametrize(("degrees", "view"), [(0, "1"), (35, "2")])
def test_the_view_is_taken_from_the_height_of_the_scenes_camera(degrees, view):
    scene, slope = paper(), np.tan(np.radians(degrees))
    for x in range(-180, 200, 40):  # upright posts, which meet far below a camera that looks down
        ends = [(round(16 * (200 + x * (1 - y / 400 * slope))), 16 * (150 + y)) for y in (-140, 0)]
        cv2.line(scene, *ends, (0.1, 0.1, 0.1), 3, shift=4)
    box = Box(170, 100, 60, 90)
    assert tilt_at(scene, box) == pytest.approx(max(np.sin(np.radians(degrees + 6)), 0.2), abs=0.05)
    assert placed(scene, subject_of(can(0.15), can(0.55)), box).views == (view,)
