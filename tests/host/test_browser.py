"""The workflows and the nodes' widgets in ComfyUI's real frontend."""

from itertools import combinations

import pytest

from scenemate.models.imaging.box import Box
from scenemate.models.io.reading import read_photo
from support.comfyui import ROOT
from support.graphs import read_workflow
from support.photos import save_ball
from support.samples import launch_pad, saved
from support.workflows import document, each_workflow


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


def test_photos_are_uploaded_a_box_is_dragged_and_the_nodes_say_what_they_did(host, frontend, tmp_path):
    page, files = frontend.page, [tmp_path / "front view.png", tmp_path / "<b>side.png"]
    for file, size in zip(files, [(600, 600), (500, 400)], strict=True):
        save_ball(file, size)
    frontend.open_template(ROOT / "workflows" / "Paste with no model.json")
    for kind, button, chosen in (
        ("SceneMateLoadReferences", "upload photos", files),
        ("LoadImage", "upload", saved(tmp_path / "scene.jpg", launch_pad((640, 511)))),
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
