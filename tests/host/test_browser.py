"""The workflows and the nodes' widgets in ComfyUI's real frontend: the host's own and the newest, on both canvases."""

import numpy as np
import pytest
from playwright.sync_api import expect

from scenemate.models.imaging.box import Box
from scenemate.models.io.reading import read_photo
from support.comfyui import ROOT, UNRUNNABLE
from support.downloads import FRONTEND
from support.editors import Editor, red_edges
from support.frontend import CANVASES, Frontend, overlaps, serve_frontend
from support.graphs import read_workflow
from support.photos import save_ball, two_balls
from support.samples import launch_pad, saved
from support.setups import SIDE
from support.setups import VIEWS as VIEW_MEGAPIXELS
from support.workflows import document, each_workflow

VIEWS = [(release, canvas) for release in ("own", FRONTEND) for canvas in CANVASES]
PASTE = ROOT / "workflows" / "Paste with no model.json"
REFERENCES, PLACE, BOX, INSERT = (
    f"SceneMate{name}" for name in ("LoadReferences", "PlaceSubject", "BoxMask", "Insert")
)
SCENE = 900, 600
expect.set_options(timeout=90_000)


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


@pytest.fixture
def idle(frontend):
    with frontend.with_idle_editors():
        yield


@each_workflow
def test_the_template_queues_what_its_file_says_and_nothing_in_it_overlaps(host, frontend, idle, path):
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
def test_nothing_overlaps_in_a_template_for_a_newer_comfyui(frontend, idle, path):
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


def open_paste(frontend, photos="", size=SCENE):
    """The first template, on a grey scene."""
    name = f"grey {size[0]}.jpg"
    if not (frontend.host.input / name).exists():
        saved(frontend.host.input / name, launch_pad(size)[..., [1, 1, 1]] // 2 + 128)
        frontend.command("Comfy.RefreshNodeDefinitions")
    save_ball(frontend.host.input / "wide ball.png", (500, 300))
    save_ball(frontend.host.input / "tall ball.png", (300, 500))
    workflow = document(PASTE)
    for node in workflow["nodes"]:
        if node["type"] in ("LoadImage", REFERENCES):
            node["widgets_values"][0] = name if node["type"] == "LoadImage" else photos or node["widgets_values"][0]
    del workflow["extra"]["scenemate_template"]
    frontend.load(workflow)


@pytest.mark.views("own-classic", "own-nodes2")  # the newest template browser does not always answer a click
def test_a_template_opens_at_a_zoom_where_its_text_is_drawn(frontend, idle):
    frontend.setting("LiteGraph.Canvas.MinFontSizeForLOD", 8)  # the default
    frontend.open_template(ROOT / "workflows" / "Finish at full resolution.json")
    frontend.page.wait_for_timeout(700)  # the frontend sets its own view late
    frontend.page.wait_for_function("app.canvas.ds.scale >= 0.58 && !app.canvas.low_quality")
    assert "scenemate_template" not in frontend.saved()["extra"]
    frontend.setting("LiteGraph.Canvas.MinFontSizeForLOD", 0)


def test_photos_are_chosen_dropped_pasted_and_removed_and_an_upload_shows_how_it_goes(frontend, tmp_path):
    page, files = frontend.page, [tmp_path / name for name in ("<b>chosen.png", "dropped.png", "pasted.png")]
    for number, file in enumerate(files):
        save_ball(file, (200 + 20 * number, 200))
    open_paste(frontend, "scenemate/samples/teapot/none.jpg")
    frontend.look_at(REFERENCES)
    gallery, count = Editor(frontend, "gallery"), len(frontend.saved()["nodes"])
    expect(gallery.status).to_contain_text("There is no 'scenemate/samples/teapot/none.jpg'")

    held = []
    page.route("**/upload/image", lambda route: held.append(route))
    for outcome in ("fails", "works"):
        with page.expect_request("**/upload/image"):
            with page.expect_file_chooser() as chooser:
                gallery.button("Upload photos").click()
            chooser.value.set_files(files[0])
        expect(gallery.status).to_have_text("Uploading 1 of 1: <b>chosen.png")
        if outcome == "fails":
            held.pop().fulfill(status=413)
            expect(gallery.status).to_contain_text("<b>chosen.png was not uploaded: it is over ComfyUI's limit")
            frontend.errors.clear()
    page.evaluate("() => { window.changes = 0; app.api.addEventListener('graphChanged', () => changes++) }")
    held.pop().continue_()
    page.unroute("**/upload/image")
    page.wait_for_function("changes > 0")  # on which the frontend saves its draft

    frontend.give("drop", gallery.element, files[1])
    cut = gallery.element.locator("[data-kind=cut]")
    expect(cut).to_have_count(2)
    gallery.status.click()
    gallery.button("Remove all").focus()
    frontend.give("paste", page.locator("body"), files[2])
    expect(cut.locator("span")).to_have_text([f"{number}: {file.name}" for number, file in enumerate(files, 1)])
    assert len(frontend.saved()["nodes"]) == count

    frontend.set(PLACE, view=3)
    frontend.set(REFERENCES, clicks="2: +110,100\n3: +120,100")
    gallery.button("Remove dropped.png").click()
    left = frontend.values(REFERENCES)
    assert left["photos"] == "scenemate/<b>chosen.png\nscenemate/pasted.png" and frontend.values(PLACE)["view"] == 2
    assert left["clicks"] == "scenemate/pasted.png: +120,100"
    gallery.button("Remove all").click()
    assert frontend.values(REFERENCES) == left | {"photos": "", "clicks": ""}

    frontend.load()
    page.evaluate("probe.add('SceneMateLoadScenes', [0, 0]), 0")
    frontend.look_at("SceneMateLoadScenes")
    frontend.give("drop", page.locator("textarea:visible"), files[1])
    page.wait_for_function("probe.widget('SceneMateLoadScenes', 'photos').value.endsWith('/dropped.png')")
    assert len(frontend.saved()["nodes"]) == 1 and not frontend.errors


@pytest.mark.views("own-classic", "own-nodes2")
def test_a_cut_out_is_corrected_with_a_box_and_clicks_and_a_run_gives_what_was_shown(frontend):
    saved(frontend.host.input / "two balls.png", np.uint8(two_balls() * 255))
    open_paste(frontend, "two balls.png")
    frontend.look_at(REFERENCES)
    page = frontend.page
    Editor(frontend, "gallery").element.locator(".open").click()
    photo = Editor(frontend, "correction", large=True)
    photo.shows((320, 160))

    def outlined():
        photo.settled()
        box = photo.element.locator(".edge").evaluate(
            "path => { const { x, width } = path.getBBox(); return [x, x + width] }"
        )
        return pytest.approx(box, abs=3)

    photo.drag((222.2, 8.2), (298.2, 152.2))
    assert outlined() == [228, 293]
    photo.click((80.5, 50.5))
    assert outlined() == [16, 145]  # a click on another thing means that thing
    page.keyboard.press("Control+z")
    expect(photo.element.locator(".dot")).to_have_count(0)
    assert outlined() == [228, 293]
    for key in [*["Shift+ArrowLeft"] * 10, *["Shift+ArrowUp"] * 4, "Enter"]:
        page.keyboard.press(key)
    photo.click((260.5, 50.5))
    assert outlined() == [16, 293]
    photo.click("dot 1")
    photo.click((260.5, 50.5), button="right")
    assert outlined() == [16, 145]
    page.keyboard.press("Escape")
    values = frontend.values(REFERENCES)
    assert values["drawn_boxes"].endswith("\ntwo balls.png: 222,8,76,144")
    assert values["clicks"] == "two balls.png: +90,52 -260,50"
    left, top, right, bottom = red_edges(read_photo(frontend.run()).pixels)
    assert right - left == pytest.approx(bottom - top, rel=0.03) and not frontend.errors


def test_the_subject_lands_where_the_editor_showed_it_and_all_that_was_set_lasts(host, frontend, tmp_path):
    open_paste(frontend, "wide ball.png\ntall ball.png")
    page, place = frontend.page, Editor(frontend, "place")
    frontend.look_at(PLACE)
    place.shows(SCENE)
    place.settled()
    place.drag((450, 400), (350, 330))
    place.drag("top right", (480, 260))
    place.drag("turn", (480, 200))
    place.button("Mirror").click()
    place.button("Next view (N)").click()
    place.drag("shadow", (700, 420))
    place.button("White").click()
    place.click((60, 60))
    before = frontend.values(PLACE)
    assert before["view"] == 2 and before["mirror"] and before["turn"] < -20 and before["use_white"]
    points = [before[name] for name in ("shadow_x", "shadow_y", "white_x", "white_y")]
    assert points == pytest.approx([700, 420, 60, 60], abs=1 + 1 / place.scale)

    for key in ["v", "l", "Shift+ArrowRight", "ArrowUp", "e", "Delete"]:
        page.keyboard.press(key)
    large, nudged = Editor(frontend, "place", large=True), frontend.values(PLACE)
    assert nudged["x"] + nudged["width"] / 2 - 18 == pytest.approx(before["x"] + before["width"] / 2, abs=1)
    assert nudged["turn"] == before["turn"] + 1 and nudged["shadow_x"] > before["shadow_x"]
    large.settled()
    large.drag("body", (400, 300), release=False)
    sketched, tolerance = large.red_edges(), max(1 / large.scale, 1)
    page.mouse.up()
    expect(large.element.locator(".paste")).to_be_visible()
    previewed, placed = large.red_edges(), frontend.values(PLACE)
    page.keyboard.press("Control+z")
    page.wait_for_function("x => probe.widget('SceneMatePlaceSubject', 'x')?.value === x", arg=nudged["x"])
    page.get_by_role("button", name="Redo", exact=True).click()
    page.wait_for_function("x => probe.widget('SceneMatePlaceSubject', 'x')?.value === x", arg=placed["x"])
    page.get_by_role("button", name="Done", exact=True).click()

    result = frontend.run()
    pixels = read_photo(result).pixels
    assert sketched == pytest.approx(red_edges(pixels), abs=tolerance)
    assert previewed == pytest.approx(red_edges(pixels), abs=tolerance)
    frontend.look_at(INSERT)
    expect(page.locator(".scenemate-report", has_text="Pasted view 2: 1 subject")).to_be_visible()
    comparison = Editor(frontend, "compare")
    for image in comparison.element.locator("image").all():
        image.evaluate("image => image.decode()")
    width, height = (float(comparison.picture.get_attribute(side)) for side in ("width", "height"))
    for share, is_after in ((0.05, True), (0.95, False)):
        comparison.click((width * share, height / 2))
        assert comparison.has_red() == is_after
    assert not overlaps(frontend.layout())

    # With no browser, and after ComfyUI has forgotten the run.
    graph = frontend.queued()
    frontend.host.run({"other": {"class_type": "PreviewAny", "inputs": {"source": "other"}}})
    (again,) = (one for one in frontend.host.run(graph).shown("images") if one["type"] == "output")
    assert np.array_equal(read_photo(frontend.host.output / again["filename"]).pixels, pixels)

    def assert_all_is_there():
        assert frontend.values(PLACE) == placed
        frontend.look_at(PLACE)
        expect(place.element.locator(".paste")).to_be_visible()
        assert place.red_edges() == pytest.approx(red_edges(pixels), abs=1.5 / place.scale)

    frontend.drop(PASTE, result)
    assert_all_is_there()
    if frontend.host is not host and frontend.canvas == "classic":  # a server and a page are slow to start
        assert not frontend.errors
        page.wait_for_timeout(1000)  # the frontend stores its draft a moment after a change
        frontend.host.stop()
        frontend.host.start()
        page.reload()
        page.wait_for_function("window.app?.rootGraph && probe.node('SceneMatePlaceSubject')", timeout=120_000)
        assert_all_is_there()
        frontend.errors.clear()  # of the lost connection
    for is_new in (frontend.canvas == "classic", frontend.canvas == "nodes2"):
        frontend.setting("Comfy.VueNodes.Enabled", is_new)
        assert_all_is_there()

    page.evaluate("app.canvas.selectItems(), app.canvas.copyToClipboard(), app.canvas.deleteSelected()")
    page.evaluate("app.canvas.pasteFromClipboard(), 0")
    assert_all_is_there()
    page.evaluate("app.canvas.selectItems([probe.node('SceneMatePlaceSubject')])")
    frontend.command("Comfy.Graph.ConvertToSubgraph")
    page.evaluate(
        "(outer => app.canvas.openSubgraph(outer.subgraph, outer))(app.graph.nodes.find(one => one.subgraph))"
    )
    assert_all_is_there()
    place.drag("body", (500, 350))
    assert frontend.values(PLACE)["x"] == pytest.approx(placed["x"] + 100, abs=2 + 2 / place.scale)
    page.evaluate("app.canvas.setGraph(app.rootGraph)")
    assert not frontend.errors


@pytest.mark.views("own-classic")
def test_a_click_puts_the_subject_behind_a_thing(frontend):
    open_paste(frontend, "wide ball.png")
    frontend.set("LoadImage", image="scenemate_table.jpg")
    frontend.set(PLACE, x=560, y=400, width=350, height=210, shadow=0)
    frontend.look_at(PLACE)
    place = Editor(frontend, "place")
    place.shows((1000, 750))
    place.button("In front").click()
    place.click((770, 600))
    place.settled()
    edge = place.element.locator(".edge").evaluate("path => path.getBBox().width")
    red, green, _ = np.moveaxis(read_photo(frontend.run()).pixels.astype(int), 2, 0)
    is_ball = red - green > 110
    assert edge == pytest.approx(184, abs=8) and is_ball[450, 740] and not is_ball[560:600, 730:800].any()


@pytest.mark.views(f"{FRONTEND}-nodes2")
def test_on_a_24_megapixel_scene_a_drag_makes_no_request(frontend):
    open_paste(frontend, "wide ball.png", (6000, 4000))
    frontend.set(PLACE, x=2000, y=1500, width=1500, height=900)
    frontend.look_at(PLACE)
    place, requests = Editor(frontend, "place"), []
    place.shows((6000, 4000))
    expect(place.element.locator(".paste")).to_be_visible()

    def note(request):
        requests.append(request.url)

    frontend.page.on("request", note)
    place.drag("body", (4000, 2500), release=False)
    frontend.page.wait_for_timeout(600)
    during = [url for url in requests if "scenemate/" in url or "grey" in url]
    frontend.page.remove_listener("request", note)
    frontend.page.mouse.up()
    assert not during and frontend.values(PLACE)["x"] == pytest.approx(3250, abs=2 / place.scale)


RESIZES = [
    ("ImageScale", {"width": 300, "height": 400, "crop": "center"}),
    ("ImageScale", {"width": 0, "height": 333}),
    ("ImageScaleBy", {"scale_by": 0.35}),
    ("ImageScaleToTotalPixels", {"megapixels": 0.2, "resolution_steps": 16}),
    ("ImageScaleToMaxDimension", {"largest_size": 500}),
    ("ResizeImageMaskNode", {"resize_type": "scale shorter dimension"}),
]


def open_box_mask(frontend, between):
    open_paste(frontend, "wide ball.png")
    frontend.page.evaluate(
        """kind => {
            const [middle, box] = [kind, "SceneMateBoxMask"].map((one, n) => probe.add(one, [500 * n, 1500]));
            app.graph.remove(probe.node("SceneMatePlaceSubject"));
            probe.node("LoadImage").connect(0, middle, 0), middle.connect(0, box, 0);
            box.connect(0, probe.node("SceneMateInsert"), "mask");
        }""",
        between,
    )
    frontend.look_at(BOX)
    return Editor(frontend, "box")


@pytest.mark.views("own-classic")
def test_behind_a_resize_node_box_mask_has_its_picture_at_once_at_the_size_that_a_run_gives(frontend):
    for kind, values in RESIZES:
        editor = open_box_mask(frontend, kind)
        frontend.set(kind, **values)
        graph = frontend.queued()
        link = next(node["inputs"]["image"] for node in graph.values() if node["class_type"] == BOX)
        (image,) = frontend.host.values({key: graph[key] for key in (link[0], "4")}, link)
        editor.shows(image.shape[2:0:-1])
    assert not frontend.errors


def test_box_mask_fetches_any_other_picture_keeps_it_over_undo_and_never_shows_an_old_one(frontend):
    page, editor = frontend.page, open_box_mask(frontend, "ImageInvert")
    editor.button("Run up to here").click()
    editor.shows(SCENE)

    def box():
        return Box(**frontend.values(BOX)["box"])

    near = 2 / editor.scale
    editor.drag((800, 550), (600, 300))
    assert box().edges == pytest.approx([600, 300, 800, 550], abs=near)
    editor.drag((700, 400), (400, 400))
    editor.drag("top left", (350, 360))
    assert box().edges == pytest.approx([350, 360, 500, 550], abs=2 * near)
    drawn = box()
    editor.drag((100, 100), (100 + 1.5 * near, 100 + 1.5 * near))
    assert box() == drawn
    page.keyboard.press("ArrowRight")
    assert box() == drawn.moved(1, 0)
    page.keyboard.press("Control+z")
    page.wait_for_function("x => probe.widget('SceneMateBoxMask', 'box')?.value.x === x", arg=drawn.x)
    editor.shows(SCENE)

    if frontend.canvas == "nodes2":
        (field := page.get_by_test_id("bounding-box-x").locator("input")).fill("280")
        field.press("Enter")
        editor.element.locator(".frame[x='280']").wait_for()
    # The box and its four numbers, which older files have apart.
    workflow = frontend.saved()
    values = next(node for node in workflow["nodes"] if node["type"] == BOX)["widgets_values"]
    assert values[1:5] == list(values[0].values())
    values[1:] = [128, 128, 256, 256]
    drawn = box()
    frontend.load(workflow)
    page.evaluate("(y => y.callback(y.value + 1))(probe.widget('SceneMateBoxMask', 'y'))")
    assert box() == drawn.moved(0, 1)

    frontend.set("LoadImage", image="scenemate_table.jpg")
    frontend.look_at(BOX)
    expect(editor.button("Run up to here")).to_be_visible()
    assert not frontend.errors


@pytest.mark.views("own-classic", f"{FRONTEND}-nodes2")
def test_a_node_shows_its_error_and_no_report_from_another_run_or_tab(frontend):
    open_paste(frontend, "wide ball.png")
    page = frontend.page
    pasted, error = (
        page.locator(".scenemate-report:visible", has_text="Pasted"),
        page.locator(".scenemate-error:visible"),
    )
    frontend.run()
    frontend.look_at(PLACE, INSERT)
    expect(pasted).to_have_count(1)
    frontend.set(PLACE, use_white=True, white_x=5000)
    assert frontend.run() is None
    expect(error).to_contain_text("The white point 5000,0 is not on the 900×600 scene")
    expect(pasted).to_have_count(0)
    frontend.set(PLACE, use_white=False, white_x=0)

    # The same workflow in a new tab, to which the artist goes before the run ends.
    page.evaluate(
        """async () => {
            const ended = probe.run();
            await new Promise((queued) => app.api.addEventListener("promptQueued", queued, { once: true }));
            window.first = app.extensionManager.workflow.activeWorkflow;
            await app.loadGraphData(app.graph.serialize());
            await ended;
        }"""
    )
    frontend.look_at(PLACE, INSERT)
    page.wait_for_timeout(300)
    assert pasted.count() == error.count() == 0
    page.evaluate("app.loadGraphData(first.activeState, true, true, first).then(() => {})")
    frontend.look_at(PLACE, INSERT)
    expect(pasted).to_have_count(1)


@pytest.mark.views(f"{FRONTEND}-nodes2")
def test_candidates_are_shown_with_their_scores_and_a_cancelled_run_leaves_no_report(frontend):
    graph = read_workflow(ROOT / "workflows" / "Insert with FLUX.2 klein.json", frontend.host.definitions)
    graph = graph.with_small_models()
    graph.inputs_of(INSERT).update(candidates=3, resolution=SIDE, view_megapixels=VIEW_MEGAPIXELS, steps=1)
    graph.inputs_of(REFERENCES)["photos"] = "ball.png"
    page = frontend.page
    page.evaluate("graph => Promise.resolve(app.loadApiJson(graph, 'candidates')).then(() => {})", graph)
    frontend.run()
    frontend.look_at(INSERT)
    candidates, report = (
        page.locator(".scenemate-candidates button"),
        page.locator(".scenemate-report", has_text="Stitched 3"),
    )
    expect(candidates).to_have_count(3)
    scores = [float(text.split(":")[1]) for text in candidates.all_inner_texts()]
    candidates.last.click()
    expect(Editor(frontend, "compare").picture).to_have_attribute(
        "href", candidates.last.locator("img").get_attribute("src")
    )
    assert scores == sorted(scores, reverse=True) and report.count() == 1

    frontend.set(INSERT, steps=200)
    page.evaluate("app.api.addEventListener('progress', () => app.api.interrupt(null), { once: true })")
    frontend.run()
    expect(page.locator(".scenemate-report", has_text="Cancelled")).to_have_count(1)
    assert report.count() == 0 and not candidates.first.is_visible()


def test_a_match_is_rejected_and_accepted_with_the_buttons_on_the_node(frontend):
    workflow, kind = (
        document(ROOT / "workflows" / "Insert with views from a photo library.json"),
        "SceneMateFindRecurrences",
    )
    (finder,) = (one for one in workflow["nodes"] if one["type"] == kind)
    links = [link for link in workflow["links"] if link[3] == finder["id"]]
    kept = {finder["id"], *(link[1] for link in links)}
    frontend.load(workflow | {"nodes": [one for one in workflow["nodes"] if one["id"] in kept], "links": links})
    frontend.set(kind, views=0)
    frontend.run()
    frontend.look_at(kind)
    first = frontend.page.locator(".scenemate-matches .scenemate-row").first
    name = first.locator("span").get_attribute("title")
    for press, expected in (("reject", ("", name)), ("accept", (name, "")), ("accept", ("", ""))):
        first.get_by_role("button", name=press).click()
        assert (frontend.values(kind)["accept"], frontend.values(kind)["reject"]) == expected
    assert not overlaps(frontend.layout()) and not frontend.errors
