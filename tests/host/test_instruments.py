"""What the other host tests stand on: the stand-in models, and the comparison of results."""

import pytest
import torch

from support import setups
from support.graphs import Graph
from support.setups import close, differs, distance


@pytest.mark.parametrize("name", ["Qwen", "Redux", "SigLIP", "flux", "qwen_image"])
def test_a_stand_in_has_the_same_weights_under_dynamic_vram(host, name):
    graph = Graph()
    plain, dynamic = (graph.add("ProbeWeights", name=name, dynamic=is_on) for is_on in (False, True))
    expected, weights, bare = host.values(graph, plain[0], dynamic[0], dynamic[1])
    assert bare is None and weights == expected and all(weights.values())


def test_a_control_is_judged_by_the_error_of_the_matching_case_and_not_by_the_tolerance(monkeypatch):
    monkeypatch.setattr(setups, "ROUNDING", setups.HALF_ROUNDING)
    theirs = torch.ones(4)
    control = theirs + 0.02
    assert close(control, theirs) and differs(control, theirs, distance(theirs + 0.002, theirs))
    assert not differs(control, theirs, distance(theirs + 0.015, theirs))
