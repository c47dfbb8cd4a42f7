"""The workflows and the nodes' widgets in ComfyUI's real frontend: the host's own and the newest, on both canvases."""

import pytest

from scenemate.models.imaging.box import Box
from scenemate.models.io.reading import read_photo
from support.comfyui import ROOT, UNRUNNABLE
from support.downloads import FRONTEND
from support.frontend import CANVASES, Frontend, overlaps, serve_frontend
from support.graphs import read_workflow
from support.photos import save_ball
from support.samples import launch_pad, saved
from support.workflows import document, each_workflow

VIEWS = [(release, canvas) for release in ("own", FRONTEND) for canvas in CANVASES]
PASTE = ROOT / "workflows" / "Paste with no model.json"
SCENE = 640, 511


@pytest.fixture(scope="module")
def newest(host, result_of, tmp_path_factory):
    with serve_frontend(FRONTEND, host, tmp_path_factory.mktemp("newest")) as server:
        yield server


@pytest.fixture(scope="module", params=VIEWS, ids="-".join)
def page_of_view(request, browser, host, result_of):
    """One page serves all tests of a view, since it takes ten seconds to load. `result_of` brings the photos."""
    release, canvas = request.param
    yield (frontend := Frontend(browser, host if release == "own" else request.getfixturevalue("newest"), canvas))
    frontend.page.close()


@pytest.fixture
def frontend(page_of_view):
    page_of_view.errors.clear()
    return page_of_view


@each_workflow
def test_the_template_queues_what_its_file_says_and_nothing_in_it_overlaps(host, frontend, path):
    if frontend.host is host and frontend.canvas == "classic":  # the template browser is slow, and knows no canvas
        frontend.open_template(path)
    else:
        frontend.load(document(path))
    queued, expected = frontend.queued(), read_workflow(path, host.definitions)
    assert queued.keys() == expected.keys()
    for key, node in expected.items():
        assert {name: queued[key]["inputs"][name] for name in node["inputs"]} == node["inputs"]
    assert not overlaps(frontend.layout())
    if frontend.canvas == "classic":  # both canvases save the same graph
        frontend.load(frontend.saved())
        assert frontend.queued() == queued
    assert not frontend.errors


@pytest.mark.parametrize("path", UNRUNNABLE, ids=lambda path: path.stem)
def test_nothing_overlaps_in_a_template_for_a_newer_comfyui(frontend, path):
    frontend.load(document(path))
    nodes = frontend.layout()
    assert len(nodes) == len(document(path)["nodes"]) and not overlaps(nodes)


def test_no_widgets_overlap_in_any_new_node_with_its_advanced_inputs_folded_or_shown(host, frontend):
    kinds = [name for name in host.definitions if name.startswith("SceneMate")]
    frontend.load()
    frontend.page.evaluate(
        "kinds => kinds.forEach((kind, n) => probe.add(kind, [n % 12 * 500, (n / 12 | 0) * 1500]))", kinds
    )
    folded = frontend.layout()
    assert len(folded) == len(kinds) and not overlaps(folded)
    frontend.page.evaluate("app.graph.nodes.forEach(node => { node.showAdvanced = true })")
    shown = frontend.layout()
    assert sum(len(node.rows) for node in shown) > sum(len(node.rows) for node in folded) and not overlaps(shown)
    assert not frontend.errors


def test_a_click_shows_the_advanced_inputs_and_one_that_is_connected_stays_in_sight(host, frontend):
    inputs = host.definitions["SceneMateInsert"]["input"]
    advanced = [name for name, (_, spec) in (inputs["required"] | inputs["optional"]).items() if spec.get("advanced")]
    frontend.load()
    frontend.page.evaluate("probe.add('SceneMateInsert', [400, 0]), probe.add('PrimitiveInt', [0, 0]), 0")
    widgets = frontend.page.evaluate("probe.node('SceneMateInsert').widgets.map(one => one.name)")

    def drawn():
        nodes = frontend.layout()
        assert not overlaps(nodes)
        return next(node for node in nodes if node.type == "SceneMateInsert")

    folded = drawn()
    frontend.press("SceneMateInsert", "advanced", "Show advanced")
    assert len(drawn().rows) == len(folded.rows) + len(set(advanced) & set(widgets)) > len(folded.rows)
    frontend.press("SceneMateInsert", "advanced", "Hide advanced")
    assert len(drawn().rows) == len(folded.rows)

    frontend.page.evaluate("probe.node('PrimitiveInt').connect(0, probe.node('SceneMateInsert'), 'steps'), 0")
    frontend.load(frontend.saved())
    assert len(drawn().rows) == len(folded.rows) + 1 and not frontend.errors


def test_photos_are_uploaded_a_box_is_dragged_and_the_nodes_say_what_they_did(host, frontend, tmp_path):
    # Under a name that another view has used, ComfyUI would find the whole run in its cache.
    page, files = frontend.page, [tmp_path / f"{frontend.canvas} front.png", tmp_path / "<b>side.png"]
    for file, size in zip(files, [(600, 600), (500, 400)], strict=True):
        save_ball(file, size)
    frontend.open_template(PASTE)
    with page.expect_file_chooser() as chooser:
        frontend.press("SceneMateLoadReferences", "upload photos", "upload photos")
    chooser.value.set_files(files)
    with page.expect_file_chooser() as chooser:
        page.evaluate("probe.widget('LoadImage', 'upload').callback()")
    chooser.value.set_files(saved(tmp_path / "scene.jpg", launch_pad(SCENE)))
    page.wait_for_function("probe.widget('SceneMateLoadReferences', 'photos').value.endsWith('side.png')")
    (image := page.locator(f".scenemate-box image[height='{SCENE[1]}']")).wait_for()
    frontend.look_at("SceneMateBoxMask")
    picture = image.bounding_box()
    scale = picture["width"] / SCENE[0]

    def box():
        return Box(**page.evaluate("probe.widget('SceneMateBoxMask', 'box').value"))

    def drag(*ends):
        for (x, y), press in zip(ends, (page.mouse.down, page.mouse.up), strict=True):
            page.mouse.move(picture["x"] + x * scale, picture["y"] + y * scale)
            press()
        return box().edges

    assert picture["height"] > 200
    assert drag((600, 480), (450, 300)) == pytest.approx([450, 300, 600, 480], abs=4)
    assert drag((520, 400), (320, 400)) == pytest.approx([250, 300, 400, 480], abs=8)
    assert drag((250, 300), (300, 360)) == pytest.approx([300, 360, 400, 480], abs=8)
    if frontend.canvas == "classic":
        page.evaluate("probe.widget('SceneMateBoxMask', 'x').callback(280)")
    else:
        (field := page.get_by_test_id("bounding-box-x").locator("input")).fill("280")
        field.press("Enter")
    page.locator(".scenemate-box rect[x='280']").wait_for()

    page.evaluate("() => { probe.widget('SceneMateInsert', 'prompt').value = 'turned'; return app.queuePrompt(0) }")
    page.get_by_text("the subject was pasted").first.wait_for(timeout=60_000)
    result = page.wait_for_function("app.nodeOutputs[probe.node('SaveImage').id]?.images[0].filename").json_value()
    assert not overlaps(frontend.layout())
    for words in ("2: <b>side.png", "Window ", "Pasted view"):
        assert page.locator(".scenemate-report", has_text=words).is_visible()
    pixels = read_photo(frontend.host.output / result).pixels.astype(int)
    red = Box.around(pixels[..., 0] - pixels[..., 1] > 110)
    assert red.area > box().area / 3 and red & box().grown(2) == red

    drawn = box()
    frontend.drop(PASTE, frontend.host.output / result)
    assert box() == drawn and not frontend.errors
    if frontend.host is host and frontend.canvas == "classic":  # a page is slow to load
        page.wait_for_timeout(1000)  # the frontend stores its draft a moment after a change
        page.reload()
        page.wait_for_function("window.app?.rootGraph && probe.node('SceneMateBoxMask')", timeout=120_000)
        assert box() == drawn
