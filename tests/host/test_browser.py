"""The pack in ComfyUI's real frontend."""

import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

from support.comfyui import ROOT, WORKFLOWS
from support.graphs import read_workflow
from support.photos import save_ball

pytestmark = pytest.mark.browser
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def page(host):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        page.route(lambda url: not url.startswith((host.url, "blob:", "data:")), lambda route: route.abort())
        page.request.post(f"{host.url}/api/settings", data={"Comfy.TutorialCompleted": True})
        page.goto(host.url)
        page.wait_for_function("!!window.app?.extensionManager?.workflow?.activeWorkflow", timeout=120_000)
        yield page
        browser.close()


def open_workflow(page, path):
    page.evaluate("workflow => app.loadGraphData(workflow)", json.loads(path.read_text(encoding="utf-8")))
    page.keyboard.press("Escape")


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.stem)
def test_the_frontend_queues_the_graph_that_the_other_tests_run(host, page, path):
    open_workflow(page, path)
    queued = page.evaluate("async () => (await app.graphToPrompt()).output")
    expected = read_workflow(path, host.definitions)
    assert queued.keys() == expected.keys()
    for key, node in expected.items():
        assert {name: queued[key]["inputs"][name] for name in node["inputs"]} == node["inputs"]


def test_photos_are_uploaded_together_and_a_note_is_shown(host, page, tmp_path):
    files = [tmp_path / "front view.png", tmp_path / "side.png"]
    for file, size in zip(files, [(600, 600), (500, 400)], strict=True):
        save_ball(file, size)
    open_workflow(page, ROOT / "workflows" / "Paste with no model.json")
    page.evaluate(
        "() => { window.widget = (type, name) => app.graph.findNodesByType(type)[0].widgets.find(w => w.name == name) }"
    )
    with page.expect_file_chooser() as chooser:
        page.evaluate("() => widget('SceneMateLoadReferences', 'upload photos').callback()")
    chooser.value.set_files(files)
    page.wait_for_function("widget('SceneMateLoadReferences', 'photos').value.endsWith('side.png')")
    page.evaluate("() => { widget('LoadImage', 'image').value = 'scenemate/front view.png' }")
    page.evaluate("() => { widget('SceneMateInsert', 'prompt').value = 'turned'; return app.queuePrompt(0) }")
    page.get_by_text("the subject was pasted").wait_for(timeout=60_000)
    page.wait_for_function("app.graph.findNodesByType('SaveImage')[0].imgs?.length == 1")
    assert sorted(file.name for file in (host.input / "scenemate").iterdir()) == [file.name for file in files]
