"""Workflow files, run with small models: today's as they open, and the released ones, which name no photos, on ours."""

import json
from dataclasses import asdict
from functools import cache

import pytest
from safetensors.torch import save_file

from scenemate.models.generation.addme_network import AddMe, Sizes
from scenemate.models.generation.card import Card

from .comfyui import WORKFLOWS
from .graphs import read_workflow
from .objectmate import install
from .photos import save_ball
from .proof import WEIGHTS
from .samples import astronaut, launch_pad, save_shots, saved
from .setups import SIDE, VIEWS

SMALL = {"resolution": SIDE, "width": SIDE, "height": SIDE, "view_megapixels": VIEWS, "steps": 1}
PLACE = {"x": 400, "y": 320, "width": 100, "height": 100}
PLACING = "LoadReferences", "FindRecurrences", "LoadScenes", "BoxMask", "PlaceSubject"
each_workflow = pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.stem)


def document(path):
    return json.loads(path.read_text(encoding="utf-8"))


def workflow_runner(host):
    save_shots(host.input / "cups", count=2)
    saved(host.input / "her.jpg", astronaut())
    saved(host.input / "example.png", launch_pad())  # Load Image decodes a JPEG a little differently from Pillow
    save_ball(host.input / "ball.png")
    sizes = Sizes([320] * 3, face_width=32, portrait_layers=0)  # for the small SD1.5 and SigLIP
    card = Card("addme", "SD1.5", "", SIDE, adapter={"sizes": asdict(sizes), "face_encoder": "", "face_side": 56})
    (host.base / "models" / "addme").mkdir(exist_ok=True)
    save_file(AddMe(sizes).state_dict(), host.base / "models" / "addme" / "step-0500000.safetensors", card.metadata())

    @cache
    def run(path):
        graph = read_workflow(path, host.definitions).with_small_models()
        for key, node in graph.items():
            kind, inputs = node["class_type"].removeprefix("SceneMate"), node["inputs"]
            if kind in PLACING and "scenemate_template" in document(path)["extra"]:
                continue
            if kind == "LoadReferences":
                is_found = path.stem.startswith("Paste")  # elsewhere a cut-out will do, and is quick
                inputs["photos"] = "her.jpg" if inputs["kind"] == "person" else "cups" if is_found else "ball.png"
            elif kind == "FindRecurrences":
                graph[inputs["image"][0]]["inputs"]["image"] = "cups/00.jpg"
                graph[inputs["library"][0]]["inputs"]["photos"] = "cups"
            elif kind == "RemoveBackground":
                graph[inputs["image"][0]]["inputs"]["image"] = "ball.png"
            elif kind == "LoadObjectMate":
                inputs |= {"checkpoint": install(host, WEIGHTS / "insertion-cached.safetensors"), "base": "none"}
            elif kind == "LoadScenes":
                inputs |= {"photos": "example.png", "left": 63, "top": 75, "width": 15, "height": 23}
            elif kind == "BoxMask":
                inputs["box"] = PLACE | {"x": PLACE["x"] + inputs["box"]["x"] // 10 - 12}
            elif "openpose" in inputs.get("control_net_name", ""):
                graph.swap(key, "ProbeControlNet", model=[graph.keys_of("CheckpointLoaderSimple")[0], 0])
            else:
                inputs |= {name: value for name, value in SMALL.items() if isinstance(inputs.get(name), int | float)}
        pictures = [image for image in host.run(graph, document(path)).shown("images") if image["type"] == "output"]
        return graph, host.output / min(pictures, key=lambda image: len(image["filename"]))["filename"]

    return run
