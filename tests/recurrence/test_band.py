import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize

from scenemate.models.errors import InputError
from scenemate.models.recurrence import band_neighbours
from support.vectors import embeddings, recall, true_neighbours

SCANN = pytest.param("scann", marks=pytest.mark.skipif(sys.platform != "linux", reason="ScaNN is for Linux"))


@pytest.mark.parametrize("engine", ["auto", SCANN])
@given(st.integers(0, 90), st.floats(-1, 1), st.floats(0, 1), st.integers(1, 7), st.integers(1, 40))
def test_a_small_set_gets_exactly_its_best_neighbours_from_other_groups(engine, count, low, width, k, photos):
    random = torch.Generator().manual_seed(count)
    vectors, groups = torch.randn(count, 4, generator=random), torch.randint(photos, (count,), generator=random)
    found, scores = band_neighbours(vectors.numpy() * 7, low, low + width, k, groups=groups, engine=engine)
    true, true_scores = true_neighbours(normalize(vectors, dim=1), low, low + width, k, groups=groups)
    assert torch.equal(found, true) and torch.allclose(scores, true_scores, atol=1e-5)


def test_pairs_just_inside_the_band_are_kept_and_those_just_outside_are_not():
    axes = torch.linalg.qr(torch.randn(384, 384, generator=torch.Generator().manual_seed(0))).Q
    cosines = torch.tensor([0.9299, 0.9301, 0.9749, 0.9751]).repeat(48)[:, None]
    partners = cosines * axes[:192] + (1 - cosines**2).sqrt() * axes[192:]
    found, _ = band_neighbours(torch.cat([axes[:192], partners]), 0.93, 0.975, 1)
    assert (found[:192, 0] >= 0).tolist() == [False, True, True, False] * 48


@pytest.mark.parametrize("engine", ["exact", "partitioned", SCANN])
def test_many_copies_do_not_crowd_out_a_neighbour(engine):
    vectors = torch.cat([torch.tensor([[1.0, 0]]).repeat(300, 1), torch.tensor([[0.95, (1 - 0.95**2) ** 0.5]])])
    found, _ = band_neighbours(vectors, 0.93, 0.975, 2, engine=engine)
    assert found[:300].tolist() == [[300, -1]] * 300 and (found[300] >= 0).all()


@pytest.mark.parametrize(
    ("band", "classes", "engine"),
    [((0.93, 0.975), True, "auto"), ((0.7, 0.98), False, "auto"), ((0.15, 1), False, "auto")]
    + [((0.93, 0.975), True, "scann")] * (sys.platform == "linux"),
)
def test_a_large_set_gets_98_percent_of_its_pairs_and_no_wrong_one(band, classes, engine):
    vectors = embeddings(20_000 if engine == "scann" else 12_000, classes=classes)
    found, scores = band_neighbours(vectors, *band, 5, engine=engine)
    assert recall(found[:3000], true_neighbours(vectors, *band, 5, torch.arange(3000))[0]) >= 0.98
    rows, ranks = (found >= 0).nonzero().unbind(1)
    again = (vectors[rows] * vectors[found[rows, ranks]]).sum(1)
    assert torch.allclose(again, scores[rows, ranks], atol=1e-5) and again.min() > band[0] - 1e-5
    assert len(set(zip(rows.tolist(), found[rows, ranks].tolist(), strict=True))) == len(rows)
    assert (scores[:, :-1] >= scores[:, 1:]).all() and (found[rows, ranks] != rows).all()


@pytest.mark.parametrize("engine", ["auto", SCANN])
def test_bad_input_is_named(engine):
    for value, message in ((0, "Vector 2 is all zeros"), (float("nan"), "Vector 2 holds NaN")):
        with pytest.raises(InputError, match=message):
            band_neighbours(torch.ones(4, 3).index_fill(0, torch.tensor(2), value), 0, 1, 5, engine=engine)
    with pytest.raises(InputError, match="the lower first"):
        band_neighbours(torch.ones(4, 3), 0.9, 0.5, 5, engine=engine)
