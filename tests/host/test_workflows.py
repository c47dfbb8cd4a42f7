"""The workflows: as files, and run on real photos."""

import copy
from dataclasses import astuple
from itertools import combinations, pairwise

import numpy as np
import pytest
import requests

from scenemate.models.arrays import resize, size_of, to_bytes
from scenemate.models.imaging.box import Box
from scenemate.models.io.reading import read_photo
from support.comfyui import ROOT, UNRUNNABLE, WORKFLOWS
from support.graphs import read_workflow
from support.released import RELEASED_NODES, RELEASED_WORKFLOWS
from support.setups import SIDE
from support.workflows import document, each_workflow

SAMPLING = {"RandomNoise", "SamplerCustomAdvanced", "VAEDecode", "SceneMateStitch"}
UNLINKED = {"controlnet-depth-sdxl-1.0.safetensors"}  # its makers' file has the name that all of diffusers' have


def assert_a_new_seed_reruns_only_what_follows_it(host, graph, path):
    host.run(graph)  # a run that changes nothing must not make the host forget
    graph, loads = copy.deepcopy(graph), host.network_loads()
    # A second seed that changed at every run would change the scene of the stage after it.
    (key,) = (str(one["id"]) for one in document(path)["nodes"] if "randomize" in (one.get("widgets_values") or ()))
    (name,) = (one for one in graph[key]["inputs"] if one.endswith("seed"))
    graph[key]["inputs"][name] += 1
    later = {key}
    for _ in graph:
        later |= {
            one
            for one in graph
            for link in graph[one]["inputs"].values()
            if isinstance(link, list) and link[0] in later
        }
    executed = [one.split(".") for one in host.run(graph).executed]
    assert {one[0] for one in executed} == later and host.network_loads() == loads
    assert {one[-1] for one in executed if one[1:]} <= SAMPLING


def assert_only_its_place_changed(host, graph, file):
    result = read_photo(file).pixels
    if graph.keys_of("SceneMateGenerate"):
        assert result.shape == (SIDE, SIDE, 3) and result.std() > 1
        return
    scene, places = scene_and_places(host, graph)
    changed = np.abs(result.astype(int) - scene).max(axis=2) > 1
    x, y, width, height = astuple(places[-1])
    assert changed[y + height // 3 : y + height, x + width // 4 : x + width * 3 // 4].mean() > 0.5
    reach = 1.5 if graph.keys_of("SceneMateRemove") else 0.5  # what is removed may have had a long shadow
    left, top, *_ = Box.union(one.grown(reach * one.area**0.5 + 2) for one in places).edges
    assert max(left, top) > 0 and not changed[: max(top, 0)].any() and not changed[:, : max(left, 0)].any()


def scene_and_places(host, graph):
    def inputs(kind):
        return [graph[key]["inputs"] for key in graph.keys_of(f"SceneMate{kind}")]

    for loader in inputs("LoadScenes"):  # of several, the result with the shortest name is looked at
        named = host.input / loader["photos"]
        scene = read_photo(named / "table.jpg" if named.is_dir() else named).pixels
        percent = Box(*(loader[name] for name in ("left", "top", "width", "height")))
        return scene, [percent.rescaled((100, 100), size_of(scene))]
    boxes = [one["box"] for one in inputs("BoxMask")] + inputs("PlaceSubject")
    source = (inputs("BoxMask") + inputs("PlaceSubject"))[0]["image"]
    (scene,) = host.values({source[0]: graph[source[0]]}, source)  # as Load Image decodes it
    return to_bytes(scene[0].numpy()), [Box(*(one[name] for name in ("x", "y", "width", "height"))) for one in boxes]


@each_workflow
def test_the_workflow_runs_as_it_opens_and_again_from_the_sampler_on(host, result_of, path):
    graph, file = result_of(path)
    assert_a_new_seed_reruns_only_what_follows_it(host, graph, path)
    assert_only_its_place_changed(host, graph, file)


@pytest.mark.parametrize("path", [*WORKFLOWS, *UNRUNNABLE], ids=lambda path: path.stem)
def test_the_workflow_has_groups_a_note_a_thumbnail_and_links_for_its_models(host, path):
    workflow = document(path)
    groups = [Box(*map(round, group["bounding"])) for group in workflow["groups"]]
    assert all(a.right <= b.x for a, b in pairwise(groups)) and all(one["title"] for one in workflow["groups"])
    assert read_photo(path.with_suffix(".jpg")).pixels.std() > 10
    assert [node["type"] for node in workflow["nodes"]].count("MarkdownNote") == 1
    for node in (one for one in workflow["nodes"] if one["type"] != "MarkdownNote"):
        if path not in UNRUNNABLE:  # those have only the official template's nodes: see test_edit_inputs.py
            module = host.definitions[node["type"]]["python_module"]
            assert node["type"].startswith("SceneMate") or not module.startswith("custom_nodes")
        assert any(group & (own := Box(*node["pos"], *node["size"])) == own for group in groups)
        files = {one for one in node.get("widgets_values") or () if str(one).endswith(".safetensors")} - UNLINKED
        linked = {one["name"] for one in node["properties"].get("models", ()) if one["url"].endswith(one["name"])}
        assert files == linked or node["type"].startswith("SceneMate")  # what users train has no link


def test_no_two_thumbnails_look_alike():
    small = {path.stem: resize(read_photo(path).pixels, (24, 24)) for path in (ROOT / "workflows").glob("*.jpg")}
    alike = [pair for pair in combinations(small, 2) if np.abs(small[pair[0]].astype(int) - small[pair[1]]).mean() < 8]
    assert len(small) > 20 and not alike


def test_every_node_has_a_help_page_with_all_its_inputs(host):
    for name in (name for name in host.definitions if name.startswith("SceneMate")):
        page = requests.get(f"{host.url}/extensions/Scene Mate-0/docs/{name}/de.md", timeout=60).text
        assert (ROOT / "web" / "docs" / name / "en.md").read_text(encoding="utf-8") in page and "None" not in page
        assert all(
            f"| `{one}` |" in page
            for group in host.definitions[name]["input_order"].values()
            for one in group
            if one not in ("unique_id", "dynprompt", "prompt", "extra_pnginfo")
        )


def inputs_of(definition):
    """Each input's type and options, in the order of the node's sockets and widgets."""
    groups = definition["input"]
    names = ((group, name) for group in ("required", "optional") for name in definition["input_order"].get(group, ()))
    return {name: [*groups[group][name], {}][:2] for group, name in names}


def test_the_released_nodes_keep_their_inputs_and_outputs_and_need_nothing_new(host):
    for name, released in RELEASED_NODES.items():
        now = host.definitions[name]
        assert inputs_of(now).keys() >= inputs_of(released).keys(), name
        assert released["input"]["required"].keys() >= now["input"]["required"].keys(), name
        assert now["output"][: len(released["output"])] == released["output"], name
        assert now["output_name"][: len(released["output"])] == released["output_name"], name


def as_run(host, path):
    """Its nodes and all of their inputs' values, whether the file states them or they are left at their defaults."""
    return {
        key: {name: options.get("default") for name, (_, options) in inputs_of(host.definitions[kind]).items()}
        | node["inputs"]
        | {"": kind}
        for key, node in read_workflow(path, host.definitions).items()
        for kind in [node["class_type"]]
    }


@pytest.mark.parametrize("path", RELEASED_WORKFLOWS, ids=lambda path: path.stem)
def test_the_released_workflow_means_what_it_did_and_runs(host, result_of, path):
    assert read_workflow(path, host.definitions) == read_workflow(path, host.definitions | RELEASED_NODES)
    same = (one for one in WORKFLOWS if one.name == path.name and as_run(host, one) == as_run(host, path))
    assert_only_its_place_changed(host, *result_of(next(same, path)))  # today's has been run already
