import numpy as np
import pytest

from scenemate.models.imaging import lettering
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.contact_sheet import contact_sheet

TILE = np.zeros((8, 8, 3), np.float32)


def written(*texts, cell=320):
    """Where the sheet has ink."""
    return contact_sheet([(TILE, text) for text in texts], (cell, cell), 2).min(axis=2) > 130


@pytest.mark.parametrize("pair", [("Bière", "Biére"), ("Чашка", "Ложка"), ("Κούπα", "Βάζοα")])
def test_names_that_differ_only_in_letters_beyond_ascii_look_different(pair):
    assert not np.array_equal(*map(written, pair))


def test_a_name_as_macos_stores_it_looks_the_same():
    assert np.array_equal(written("Bie\u0300re"), written("Bière"))


def test_with_no_system_font_an_accent_is_dropped_and_no_box_is_drawn(monkeypatch):
    monkeypatch.setattr(lettering, "FONTS", ())
    assert np.array_equal(written("Bière Ж"), written("Biere ?"))


def test_a_caption_can_be_read_when_the_sheet_is_as_wide_as_a_node():
    ink = written("H", "H")
    assert Box.around(ink).height * 330 / ink.shape[1] >= 8


def test_a_long_name_stays_under_its_tile_and_keeps_its_end():
    first, second = (written(f"{'a long name ' * 12}{number}.jpg", "", cell=200) for number in (1, 2))
    assert Box.around(first).right <= 208 and not np.array_equal(first, second)
