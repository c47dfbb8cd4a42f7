"""Edit Inputs, wired into ComfyUI's own graphs."""

import re

import pytest
import torch

from support.comfyui import UNRUNNABLE
from support.graphs import read_workflow
from support.official import TEMPLATES, set_inputs, template
from support.setups import SCENE, VIEWS, Setup, plan_for
from support.workflows import document

pytestmark = pytest.mark.families
WINDOW, IMAGE_1, PROMPT, BOX, WIDTH, HEIGHT = 0, 1, 5, 6, 7, 8


def edit_inputs(setup, **inputs):
    given = {"subject": setup.subject, "window": setup.window, "view_megapixels": VIEWS} | inputs
    return setup.add("SceneMateEditInputs", **{name: one for name, one in given.items() if one is not None})


@pytest.mark.parametrize("task", ["insertion", "subject"])
def test_it_gives_the_edit_recipes_plan(host, task):
    setup, plan = Setup(host), plan_for("FLUX.2 klein", task, prompt="On sand.")
    place = {} if task == "insertion" else {"window": None, "width": plan.size[0], "height": plan.size[1]}
    made = edit_inputs(setup, images=4, prompt="On sand.", **place)
    *images, prompt, _, width, height = setup.values(*(made[index] for index in range(IMAGE_1, HEIGHT + 1)))
    count = len(plan.references)
    torch.testing.assert_close(images[:count], list(plan.references), rtol=0, atol=0)
    assert images[count:] == [None] * (4 - count) and (prompt, (width, height)) == (plan.prompt, plan.size)


def test_it_follows_the_windows_task_and_its_box_fits_the_stock_nodes(host):
    setup = Setup(host)
    setup.graph[setup.window[0]]["inputs"]["task"] = "removal"
    made = edit_inputs(setup, subject=None, box_name="<obj_1>")
    prompt, box, mask = setup.values(made[PROMPT], made[BOX], [setup.window[0], 2])
    (cropped,) = setup.values(setup.add("ImageCropV2", image=made[IMAGE_1], crop_region=made[BOX])[0])
    assert prompt.startswith("Remove what is at <obj_1>") and cropped.shape[1:3] == (box["height"], box["width"])
    assert mask[0, box["y"] :, box["x"] :][: box["height"], : box["width"]].sum() > 0.95 * mask.sum()


@pytest.mark.parametrize(
    ("name", "image_name"),
    [("image_flux2_klein_9b_kv_image_edit", "image 1"), ("image_qwen_image_edit_2511", "Picture 1")],
)
def test_in_an_official_graph_it_runs_and_stitches(host, name, image_name):
    """Only the pictures and the prompt are connected. The graph keeps its own scaling to 1 MP."""
    setup, graph = Setup(host), template(host, name)
    # This window's shape lies between two of Kontext's, so Qwen's graph crops it.
    setup.graph[setup.window[0]]["inputs"] |= {"reach": 0.65, "resolution": 256}
    made = edit_inputs(setup, image_name=image_name)
    for number, key in enumerate(sorted(graph.keys_of("LoadImage"))):
        graph.swap(key, "ProbePass", value=made[IMAGE_1 + number])
    for node in graph.values():
        node["inputs"] |= {name: made[PROMPT] for name in ("text", "prompt") if node["inputs"].get(name)}
    # These two spare the processor, and change no wiring.
    set_inputs(graph, "PrimitiveBoolean", value=True)
    for key in graph.keys_of("VAELoader"):
        graph.swap(key, "ProbeCoarseVAE", vae=graph.add("VAELoader", **graph[key]["inputs"])[0])
    (decode,) = graph.keys_of("VAEDecode")
    stitched = setup.add("SceneMateStitch", window=made[WINDOW], image=[decode, 0])
    setup.graph |= graph
    sampled, image, width, height = setup.values([decode, 0], stitched[0], made[WIDTH], made[HEIGHT])
    assert (sampled.shape[2] / sampled.shape[1] != pytest.approx(width / height, rel=0.03)) == ("qwen" in name)
    changed = (image != SCENE).any(dim=3)[0]
    assert sampled[0, ..., 0].numel() == pytest.approx(2**20, rel=0.03)
    assert changed[110:180, 150:260].float().mean() > 0.5 and not changed[:, :90].any() and not changed[:50].any()


def wiring(graph, key, switch):
    """All that leads to a node, as nested dictionaries. Pictures and words are just 'given', and boxes left out."""

    def follow(name, link):
        if name in ("text", "prompt", "seed", "width", "height") and not isinstance(link, list):
            return "given"
        if not (isinstance(link, list) and link and isinstance(link[0], str)):
            return link
        kind, inputs = graph[link[0]]["class_type"], graph[link[0]]["inputs"]
        if kind in ("ComfySwitchNode", "PreviewAny"):
            return follow(name, inputs.get("source") or inputs.get("on_true" if switch else "on_false", ""))
        return "given" if kind in ("LoadImage", "SceneMateEditInputs") else [link[1], wiring(graph, link[0], switch)]

    inputs = {name: link for name, link in graph[key]["inputs"].items() if name not in ("bboxes", "editor_state")}
    return {"": graph[key]["class_type"]} | {
        re.sub(r"\d+$", "", name): follow(name, one) for name, one in inputs.items()
    }


@pytest.mark.parametrize("path", UNRUNNABLE, ids=lambda path: path.stem)
def test_a_template_that_cannot_run_here_is_wired_as_the_official_one(host, path):
    official = document(file := TEMPLATES / f"{UNRUNNABLE[path]}.json")
    subgraphs = official.get("definitions", {}).get("subgraphs", [])
    definitions = {}
    for node in (one for scope in (official, *subgraphs) for one in scope["nodes"]):
        widgets = {name: ["STRING"] for name in node.get("widgets_values_named", ())}
        definitions[node["type"]] = {"input_order": {"required": list(widgets)}, "input": {"required": widgets}}
    definitions |= host.definitions | {"CreateBoundingBoxes": definitions.get("CreateBoundingBoxes")}
    ours, theirs = read_workflow(path, definitions), read_workflow(file, definitions)
    assert {node["class_type"] for node in ours.values()} - host.definitions.keys(), "This host can run it."
    if subgraphs:  # its value is set on the subgraph's node
        (outer,) = (node for node in official["nodes"] if node["type"] == subgraphs[0]["id"])
        set_inputs(theirs, "TextEncodeQwenImage21", resolution=outer["widgets_values_named"]["resolution"])
    skips_upsampler = "FLUX" in path.stem  # the state of each one's switches that sends the prompt as it is
    mine, original = (wiring(graph, graph.keys_of("VAEDecode")[0], skips_upsampler) for graph in (ours, theirs))
    assert mine == original
    for key in ours.keys_of("CreateBoundingBoxes"):  # theirs are drawn by hand
        (source,) = ours.keys_of("SceneMateEditInputs")
        assert [ours[key]["inputs"][name] for name in ("bboxes", "width", "height")] == [
            [source, one] for one in (BOX, WIDTH, HEIGHT)
        ]
