import shutil

import numpy as np
import pytest

from scenemate.models.imaging.reading import read_photo
from support.comfyui import WORKFLOWS
from support.graphs import read_workflow
from support.objectmate import install
from support.proof import WEIGHTS
from support.setups import SIDE, VIEWS

SMALL = {"resolution": SIDE, "width": SIDE, "height": SIDE, "view_megapixels": VIEWS, "steps": 2}


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.stem)
def test_the_workflow_runs_on_real_photos(host, data, networks, path):
    if not (host.input / "ducks").exists():
        shutil.copytree(data / "subjects" / "duck_toy", host.input / "ducks", ignore=shutil.ignore_patterns("0[23].*"))
        shutil.copy(data / "scenes" / "000000294832.jpg", host.input / "bathroom.jpg")
    graph = read_workflow(path, host.definitions).with_small_models()
    for node in graph.values():
        kind, inputs = node["class_type"], node["inputs"]
        inputs |= {"LoadImage": {"image": "bathroom.jpg"}, "SceneMateLoadReferences": {"photos": "ducks"}}.get(kind, {})
        if kind == "SceneMateFindRecurrences":
            graph[inputs["image"][0]]["inputs"]["image"] = "ducks/00.jpg"
            graph[inputs["library"][0]]["inputs"]["photos"] = "ducks"
        elif kind == "SceneMateLoadObjectMate":
            inputs |= {"checkpoint": install(host, WEIGHTS / "insertion-cached.safetensors"), "base": "none"}
        elif kind == "SceneMateBoxMask":
            inputs["box"] = {"x": 400, "y": 320, "width": 100, "height": 100}
        elif kind.startswith("SceneMate"):
            inputs |= {name: value for name, value in SMALL.items() if name in inputs}

    shown = [image for data in host.run(graph).of("executed") for image in (data["output"] or {}).get("images", ())]
    (saved,) = [image for image in shown if image["type"] == "output"]
    result = read_photo(host.output / saved["filename"]).pixels
    if graph.keys_of("SceneMateGenerate"):
        assert result.shape == (SIDE, SIDE, 3) and result.std() > 1
        return
    (scene,) = host.values(graph, graph.inputs_of("SceneMateBoxMask")["image"])
    changed = (result != (scene[0].numpy() * 255).astype(np.uint8)).any(axis=2)
    assert changed[340:420, 420:480].mean() > 0.5
    assert not changed[:268].any() and not changed[:, :348].any()
