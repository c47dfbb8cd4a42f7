"""ComfyUI's own graphs, which are the reference for what a model must be fed."""

from importlib.resources import files
from pathlib import Path

import torch

from .graphs import read_workflow

TEMPLATES = Path(str(files("comfyui_workflow_templates_json") / "templates"))


def template(host, name):
    """The graph without its outputs, on small models."""
    definitions = {"SaveImageAdvanced": host.definitions["SaveImage"]} | host.definitions  # ComfyUI 0.18 lacks it
    graph = read_workflow(TEMPLATES / f"{name}.json", definitions).with_small_models()
    for key in [key for key, node in graph.items() if definitions[node["class_type"]]["output_node"]]:
        del graph[key]
    return graph


def set_inputs(graph, kind, **inputs):
    for key in graph.keys_of(kind):
        graph[key]["inputs"] |= inputs


def run_recorded(host, graph):
    """Run the graph's sampler, and return the calls that its model got."""
    (sampler,) = graph.keys_of("SamplerCustomAdvanced") + graph.keys_of("KSampler")
    inputs = graph[sampler]["inputs"]
    inputs = graph[inputs["guider"][0]]["inputs"] if "guider" in inputs else inputs
    inputs["model"], name = graph.recorded(inputs["model"])
    host.values(graph, [sampler, 0])
    return host.taken(name)


def with_references(host, graph, link, images):
    """The conditioning on `link`, with these images in place of its references, at the sizes that they have."""
    while graph[link[0]]["class_type"] == "ReferenceLatent":
        link = graph[link[0]]["inputs"]["conditioning"]
    for image in images:
        latent = graph.add("VAEEncode", pixels=host.give(graph, image), vae=[graph.keys_of("VAELoader")[0], 0])[0]
        link = graph.add("ReferenceLatent", conditioning=link, latent=latent)[0]
    return link


def replace_references(host, graph, images, after="ReferenceLatent"):
    """Give these references to whatever takes its conditioning from a node of the kind `after`."""
    for node in list(graph.values()):
        for name, link in node["inputs"].items():
            if node["class_type"] != after and isinstance(link, list) and graph[link[0]]["class_type"] == after:
                node["inputs"][name] = with_references(host, graph, link, images)


def assert_same_calls(ours, official):
    """Every tensor and setting in every call of the network is the same, to the bit."""
    assert len(ours["network"]) == len(official["network"]) > 0
    for mine, theirs in zip(ours["network"], official["network"], strict=True):
        _assert_same([mine["arguments"], mine["named"]], [theirs["arguments"], theirs["named"]], "call")


def _assert_same(mine, theirs, where):
    if isinstance(mine, dict):
        assert mine.keys() == theirs.keys(), where
        for key in mine.keys() - {"wrappers"}:  # the recorders themselves
            _assert_same(mine[key], theirs[key], f"{where}.{key}")
    elif isinstance(mine, list):
        assert len(mine) == len(theirs), where
        for index, pair in enumerate(zip(mine, theirs, strict=True)):
            _assert_same(*pair, f"{where}[{index}]")
    elif isinstance(mine, torch.Tensor):
        torch.testing.assert_close(mine, theirs, rtol=0, atol=0, msg=lambda text: f"{where}: {text}")
    else:
        assert mine == theirs, where
