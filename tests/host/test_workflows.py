"""The workflows: as files, and run on real photos."""

from itertools import pairwise

import numpy as np
import requests

from scenemate.models.imaging.box import Box
from scenemate.models.io.reading import read_photo
from support.comfyui import ROOT
from support.setups import SIDE
from support.workflows import document, each_workflow

UNLINKED = {"controlnet-depth-sdxl-1.0.safetensors"}  # its makers' file has the name that all of diffusers' have


@each_workflow
def test_the_workflow_runs_on_real_photos(host, result_of, path):
    graph, file = result_of(path)
    result = read_photo(file).pixels
    if graph.keys_of("SceneMateGenerate"):
        assert result.shape == (SIDE, SIDE, 3) and result.std() > 1
        return
    changed = np.abs(result.astype(int) - read_photo(host.input / "example.png").pixels).max(axis=2) > 1
    assert changed[340:420, 420:480].mean() > 0.5
    assert not changed[:268].any() and not changed[:, :348].any()


@each_workflow
def test_the_workflow_has_groups_a_note_a_thumbnail_and_links_for_its_models(host, path):
    workflow = document(path)
    groups = [Box(*map(round, group["bounding"])) for group in workflow["groups"]]
    assert all(a.right <= b.x for a, b in pairwise(groups)) and all(one["title"] for one in workflow["groups"])
    assert read_photo(path.with_suffix(".jpg")).pixels.std() > 10
    assert [node["type"] for node in workflow["nodes"]].count("MarkdownNote") == 1
    for node in (one for one in workflow["nodes"] if one["type"] != "MarkdownNote"):
        module = host.definitions[node["type"]]["python_module"]
        assert node["type"].startswith("SceneMate") or not module.startswith("custom_nodes")
        assert any(group & (own := Box(*node["pos"], *node["size"])) == own for group in groups)
        files = {one for one in node.get("widgets_values") or () if str(one).endswith(".safetensors")} - UNLINKED
        linked = {one["name"] for one in node["properties"].get("models", ()) if one["url"].endswith(one["name"])}
        assert files == linked or node["type"].startswith("SceneMate")  # what users train has no link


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
