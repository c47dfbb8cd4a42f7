"""Which parts of a painted mask get a subject."""

import cv2
import numpy as np
import pytest
import torch

from scenemate.models.imaging import crop_window
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.composite import compose
from scenemate.models.imaging.masks import box_mask

SIZE = 1600, 1200
SCENE = torch.zeros(1, 1, 1, 3).expand(1, *SIZE[::-1], 3)
SMALL, HUGE = Box(100, 100, 120, 160), Box(0, 0, 1100, 1100)


def window_of(main, paint, **options):
    mask = np.zeros(SIZE[::-1], np.uint8)
    mask[main.slices] = 1
    return crop_window(SCENE, torch.from_numpy(paint(mask)).float(), **options)


def count(window):
    return sum(len(crop.regions) for crop in window.crops)


DABS = {
    "the brush": lambda mask: cv2.circle(mask, (1400, 600), 10, 1, -1),
    "a wider brush": lambda mask: cv2.circle(mask, (1400, 600), 20, 1, -1),
    "a slip": lambda mask: cv2.line(mask, (1396, 600), (1404, 600), 1, 20),
    "the square brush": lambda mask: cv2.rectangle(mask, (1390, 590), (1409, 609), 1, -1),
}
MEANT = {
    "a box": lambda mask: cv2.rectangle(mask, (1400, 600), (1429, 629), 1, -1),
    "a painted spot": lambda mask: cv2.ellipse(mask, (1400, 600), (22, 34), 0, 0, 360, 1, -1),
    "a ring": lambda mask: cv2.circle(mask, (1400, 600), 40, 1, 3),
    "a stroke": lambda mask: cv2.line(mask, (1400, 600), (1430, 690), 1, 8),
}


@pytest.mark.parametrize("main", [SMALL, HUGE], ids=str)
@pytest.mark.parametrize("paint", DABS.values(), ids=DABS)
def test_a_stray_dab_gets_no_subject_and_the_result_says_where_it_is(main, paint):
    window = window_of(main, paint)
    assert count(window) == 1 and "dab at 1400,600" in window.notes[0]


def test_the_note_reaches_the_result():
    window = window_of(SMALL, DABS["the brush"])
    assert compose(window, ()).notes == window.notes != ()


@pytest.mark.parametrize("paint", MEANT.values(), ids=MEANT)
def test_a_small_region_gets_its_subject_however_large_another_is(paint):
    window = window_of(HUGE, paint)
    assert count(window) == 2 and not window.notes


def test_a_dab_counts_alone_among_its_like_in_a_removal_and_as_a_box():
    dab = DABS["the brush"]
    assert count(window_of(Box(0, 0, 0, 0), dab)) == 1
    assert count(window_of(Box(0, 0, 24, 24), dab)) == 2
    assert count(window_of(HUGE, dab, task="removal")) == 2
    assert count(crop_window(SCENE, box_mask(SIZE, [[HUGE, Box(1400, 600, 12, 12)]]))) == 2
