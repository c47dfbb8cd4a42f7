"""`scenemate evaluate --workflow`, on the test host."""

import json

import numpy as np
import pytest

from scenemate.models.evaluation.samples import Evaluation
from scenemate.models.io.reading import read_photo
from support.cli import refusal, succeeds
from support.comfyui import ROOT
from support.graphs import Graph, read_workflow
from support.quadruplets import judges, write_quadruplets

pytestmark = pytest.mark.evaluation
PASTE = ROOT / "workflows" / "Paste with no model.json"


def test_our_workflow_gives_what_the_command_does_and_any_other_is_filled_by_its_titles(host, networks, tmp_path):
    other = Graph()
    loaded = {title: other.add("LoadImage", image="none.png") for title in ("Scene", "Reference 2", "Mask")}
    for title, node in loaded.items():
        other[node.key]["_meta"] = {"title": title}
    mask = loaded["Mask"][1]
    parts = {"destination": loaded["Scene"][0], "source": loaded["Reference 2"][0], "mask": mask}
    other.add(
        "SaveImage",
        images=other.add("ImageCompositeMasked", **parts, x=0, y=0, resize_source=False)[0],
        filename_prefix="other",
    )
    for name, graph in (("ours", read_workflow(PASTE, host.definitions)), ("other", other)):
        (tmp_path / f"{name}.json").write_text(json.dumps(graph), encoding="utf-8-sig")
    line = [
        "evaluate",
        "insertion",
        write_quadruplets(tmp_path / "data", ["jug"]),
        "--output",
        tmp_path / "out",
        "--limit",
        2,
    ]
    line += ["--server", host.address, *judges(tmp_path)]
    succeeds(*line, "--model", "paste", "--workflow", tmp_path / "ours.json", "--workflow", tmp_path / "other.json")

    evaluation = Evaluation.open(tmp_path / "out")
    for one in evaluation.samples:
        paste, ours, theirs = (
            read_photo(evaluation.results(name)[one.name]).pixels.astype(int) for name in ("paste", "ours", "other")
        )
        expected = read_photo(evaluation.file(one.scene)).pixels.copy()
        expected[one.place.slices] = read_photo(evaluation.file(one.photos[1])).pixels[one.place.slices]
        assert np.abs(paste - ours).max() <= 1 and np.abs(theirs - expected).max() <= 1

    assert "Export (API)" in refusal(*line, "--workflow", PASTE)
    del other[loaded["Mask"].key]["_meta"]
    (tmp_path / "untitled.json").write_text(json.dumps(other))
    assert "no node for the mask" in refusal(*line, "--workflow", tmp_path / "untitled.json")
