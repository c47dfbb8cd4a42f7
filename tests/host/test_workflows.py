"""The workflows: as files, run on real photos, and in ComfyUI's real frontend."""

import json
import shutil
from dataclasses import asdict
from functools import cache
from itertools import combinations, pairwise

import numpy as np
import pytest
import requests
from PIL import Image
from safetensors.torch import save_file

from scenemate.models.generation.addme_network import AddMe, Sizes
from scenemate.models.generation.card import Card
from scenemate.models.imaging.box import Box
from scenemate.models.io.reading import read_photo
from support.comfyui import ROOT, WORKFLOWS
from support.graphs import read_workflow
from support.objectmate import install
from support.photos import save_ball
from support.proof import WEIGHTS
from support.setups import SIDE, VIEWS

SMALL = {"resolution": SIDE, "width": SIDE, "height": SIDE, "view_megapixels": VIEWS, "steps": 1}
PLACE = {"x": 400, "y": 320, "width": 100, "height": 100}
UNLINKED = {"controlnet-depth-sdxl-1.0.safetensors"}  # its makers' file has the name that all of diffusers' have
each_workflow = pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.stem)


def document(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def result_of(host, data, networks):
    """Runs a workflow once, with small models for the large, and gives its graph and its first picture."""
    shutil.copytree(
        data / "subjects" / "duck_toy",
        host.input / "ducks",
        ignore=shutil.ignore_patterns("0[23].*"),
        dirs_exist_ok=True,
    )
    shutil.copy(data / "portraits" / "01.jpg", host.input / "her.jpg")
    # Load Image decodes a JPEG a little differently from Pillow.
    Image.open(data / "scenes" / "000000294832.jpg").save(host.input / "example.png", icc_profile=None)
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
            if kind == "LoadReferences":
                is_found = path.stem.startswith("Paste")  # elsewhere a cut-out will do, and is quick
                inputs["photos"] = "her.jpg" if inputs["kind"] == "person" else "ducks" if is_found else "ball.png"
            elif kind == "FindRecurrences":
                graph[inputs["image"][0]]["inputs"]["image"] = "ducks/00.jpg"
                graph[inputs["library"][0]]["inputs"]["photos"] = "ducks"
            elif kind == "LoadObjectMate":
                inputs |= {"checkpoint": install(host, WEIGHTS / "insertion-cached.safetensors"), "base": "none"}
            elif kind == "LoadScenes":
                inputs |= {"photos": "example.png", "left": 63, "top": 75, "width": 15, "height": 23}
            elif kind == "BoxMask":
                inputs["box"] = PLACE | {"x": PLACE["x"] + inputs["box"]["x"] // 10 - 12}
            elif "openpose" in inputs.get("control_net_name", ""):
                graph.swap(key, "ProbeControlNet", model=[graph.keys_of("CheckpointLoaderSimple")[0], 0])
            else:
                inputs |= {name: value for name, value in SMALL.items() if name in inputs}
        saved = [image for image in host.run(graph, document(path)).shown("images") if image["type"] == "output"]
        return graph, host.output / min(saved, key=lambda image: len(image["filename"]))["filename"]

    return run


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


class Frontend:
    def __init__(self, browser, host):
        self.page, self.errors = browser.new_page(viewport={"width": 1600, "height": 900}, reduced_motion="reduce"), []
        self.page.route(lambda url: not url.startswith((host.url, "blob:", "data:")), lambda route: route.abort())
        self.page.request.post(
            f"{host.url}/api/settings", data={"Comfy.TutorialCompleted": True, "Comfy.Minimap.Visible": False}
        )
        self.page.request.post(f"{host.url}/api/userdata/workflows%2F.keep", data="")
        # ComfyUI's own templates are not installed, and the network is off.
        self.page.route(f"{host.url}/templates/index*", lambda route: route.fulfill(json=[]))
        self.page.route(f"{host.url}/templates/fuse_options.json", lambda route: route.fulfill(body="null"))
        self.page.goto(host.url)
        self.loaded()
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on(
            "console",
            lambda one: (
                one.type == "error"
                and "huggingface.co" not in one.text
                and self.errors.append(f"{one.text} {one.location}")
            ),
        )

    def loaded(self):
        self.page.wait_for_function("!!window.app?.extensionManager?.workflow?.activeWorkflow", timeout=120_000)
        self.page.evaluate(
            "window.widget = (type, name) => app.graph.findNodesByType(type)[0].widgets.find(w => w.name == name); 0"
        )

    def opens(self, path, action):
        self.page.evaluate("() => { window.before = app.extensionManager.workflow.activeWorkflow }")
        action()
        self.page.wait_for_function(
            "id => app.extensionManager.workflow.activeWorkflow != before && app.graph.nodes.length == id",
            arg=len(document(path)["nodes"]),
        )

    def open_template(self, path):
        self.page.evaluate("() => { app.extensionManager.command.execute('Comfy.BrowseTemplates') }")
        self.page.get_by_role("dialog").get_by_placeholder("Search").fill(path.stem)
        self.opens(path, self.page.get_by_test_id(f"template-workflow-{path.stem}").click)

    def drop(self, path, file):
        script = """async ([name, address]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([await (await fetch(address)).blob()], name, { type: "image/png" }));
            app.canvasEl.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
        }"""
        self.opens(path, lambda: self.page.evaluate(script, [file.name, f"/api/view?type=output&filename={file.name}"]))

    def queued(self):
        return self.page.evaluate("async () => (await app.graphToPrompt()).output")


@pytest.fixture(scope="module")
def frontend(browser, host, result_of):
    return Frontend(browser, host)


@each_workflow
def test_it_opens_from_the_template_browser_and_survives_saving_and_its_own_picture(host, frontend, result_of, path):
    page, expected = frontend.page, read_workflow(path, host.definitions)
    frontend.errors.clear()
    frontend.open_template(path)
    queued = frontend.queued()
    assert queued.keys() == expected.keys()
    for key, node in expected.items():
        assert {name: queued[key]["inputs"][name] for name in node["inputs"]} == node["inputs"]
    boxes = [Box(*map(round, one)) for one in page.evaluate("app.graph.nodes.map(node => [...node.getBounding()])")]
    assert not any((a & b).area for a, b in combinations(boxes, 2))

    page.evaluate(
        "saved => app.loadGraphData(JSON.parse(saved), true, true, app.extensionManager.workflow.activeWorkflow)",
        page.evaluate("JSON.stringify(app.graph.serialize())"),
    )
    assert frontend.queued() == queued
    frontend.drop(path, result_of(path)[1])
    assert frontend.queued() == queued and not frontend.errors


def test_photos_are_uploaded_a_box_is_dragged_and_the_nodes_say_what_they_did(host, frontend, data, tmp_path):
    page, files = frontend.page, [tmp_path / "front view.png", tmp_path / "<b>side.png"]
    for file, size in zip(files, [(600, 600), (500, 400)], strict=True):
        save_ball(file, size)
    frontend.open_template(ROOT / "workflows" / "Paste with no model.json")
    for kind, button, chosen in (
        ("SceneMateLoadReferences", "upload photos", files),
        ("LoadImage", "upload", data / "scenes" / "000000403385.jpg"),
    ):
        with page.expect_file_chooser() as chooser:
            page.evaluate("([kind, name]) => widget(kind, name).callback()", [kind, button])
        chooser.value.set_files(chosen)
    page.wait_for_function("widget('SceneMateLoadReferences', 'photos').value.endsWith('side.png')")
    picture = page.locator(".scenemate-box image[height='511']").bounding_box()

    def drag(*ends):
        for (x, y), press in zip(ends, (page.mouse.down, page.mouse.up), strict=True):
            page.mouse.move(picture["x"] + x / 640 * picture["width"], picture["y"] + y / 511 * picture["height"])
            press()
        return list(page.evaluate("widget('SceneMateBoxMask', 'box').value").values())

    assert drag((600, 480), (450, 300)) == pytest.approx([450, 300, 150, 180], abs=4)
    assert drag((520, 400), (320, 400)) == pytest.approx([250, 300, 150, 180], abs=8)
    box = Box(*drag((250, 300), (300, 360)))
    assert box.edges == pytest.approx([300, 360, 400, 480], abs=8)

    page.evaluate("() => { widget('SceneMateInsert', 'prompt').value = 'turned'; return app.queuePrompt(0) }")
    page.get_by_text("the subject was pasted").wait_for(timeout=60_000)
    page.wait_for_function("app.graph.findNodesByType('SaveImage')[0].imgs?.length == 1")
    reports = " ".join(page.locator(".scenemate-report").all_text_contents())
    assert "2: <b>side.png" in reports and "Window " in reports and "Pasted view" in reports
    pixels = read_photo(max(host.output.glob("SceneMate_*.png"))).pixels.astype(int)
    red = Box.around(pixels[..., 0] - pixels[..., 1] > 110)
    assert red.area > box.area / 3 and red & box.grown(2) == red

    queued = frontend.queued()
    page.wait_for_timeout(1000)  # the frontend stores its draft a moment after a change
    page.reload()
    frontend.loaded()
    page.wait_for_function("app.graph.findNodesByType('SceneMateBoxMask').length == 1")
    inputs = [node["inputs"] for node in frontend.queued().values() if node["class_type"] == "SceneMateBoxMask"]
    assert inputs == [node["inputs"] for node in queued.values() if node["class_type"] == "SceneMateBoxMask"]
