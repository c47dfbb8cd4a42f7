"""ComfyUI's own graphs, which are the reference for what a model must be fed."""

from importlib.resources import files
from pathlib import Path

import torch

from .graphs import read_workflow

TEMPLATES = Path(str(files("comfyui_workflow_templates_json") / "templates"))


def template(host, name, enable=()):
    """The graph without its outputs and notes, on a small text encoder."""
    graph = read_workflow(TEMPLATES / f"{name}.json", host.definitions, enable)
    for key in [key for key, node in graph.items() if host.definitions[node["class_type"]]["output_node"]]:
        del graph[key]
    for key in graph.keys_of("LoraLoaderModelOnly"):  # these are behind switches that are off
        graph.swap(key, "ProbePass", value=graph[key]["inputs"]["model"])
    return graph


def upstream(graph, key):
    """A node and all that feeds it, nearest first."""
    found = [key]
    for one in found:
        found += [v[0] for v in graph[one]["inputs"].values() if isinstance(v, list) and v[0] not in found]
    return found


def set_references(host, graph, images):
    """Replace the graph's chain of reference images by one of the same nodes with these, already at their sizes."""
    vae = [graph.keys_of("VAELoader")[0], 0]
    latents = [graph.add("VAEEncode", pixels=host.give(graph, image), vae=vae)[0] for image in images]
    for node in list(graph.values()):
        for name, link in node["inputs"].items():
            if (
                node["class_type"] != "ReferenceLatent"
                and isinstance(link, list)
                and graph[link[0]]["class_type"] == "ReferenceLatent"
            ):
                while graph[link[0]]["class_type"] == "ReferenceLatent":
                    link = graph[link[0]]["inputs"]["conditioning"]
                for latent in latents:
                    link = graph.add("ReferenceLatent", conditioning=link, latent=latent)[0]
                node["inputs"][name] = link


def assert_same_calls(ours, official):
    """Every tensor and setting in every call of the network is the same."""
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
