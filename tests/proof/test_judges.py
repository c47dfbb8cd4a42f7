"""The judges of the proof models know the right answer, and cannot be fooled by its colour."""

import pytest

from scenemate.models.imaging.pixels import blur
from support.odds import assert_rate
from support.proof import CHANCE, trial
from support.sittings import sitting

pytestmark = pytest.mark.proof
NUMBERS = range(60)
FOOLED = 0.45  # a judge whose rivals have colours of their own passes a flat oval more often than this
SOFT = 1.5  # pixels of blur, about that of the proof models' pictures


def test_the_true_picture_passes_even_when_it_is_soft():
    assert all(one.is_right(blur(one.truth.image, SOFT)) for one in map(trial, range(10)))
    assert all(one.has_its_skin_and_hair(blur(one.truth.image, SOFT)) for one in map(sitting, range(10)))


@pytest.mark.parametrize("paint", [None, 0, 1], ids=["mean", "plain", "pattern"])
def test_a_flat_oval_in_the_objects_colour_passes_only_by_chance(paint):
    ovals = ((one, None if paint is None else one.things[0].colours[paint]) for one in map(trial, NUMBERS))
    assert_rate((one.has_its_form(one.flat_oval(colour)) for one, colour in ovals), CHANCE, FOOLED)


@pytest.mark.parametrize("part", [None, "skin", "hair"])
def test_a_flat_head_in_the_figures_colour_passes_only_by_chance(part):
    heads = ((one, part and getattr(one.figures[0], part)) for one in map(sitting, NUMBERS))
    assert_rate((one.has_its_skin_and_hair(one.flat_head(colour)) for one, colour in heads), CHANCE, FOOLED)
