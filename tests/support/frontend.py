"""ComfyUI's real frontend in Chromium, on the classic canvas or with Nodes 2.0."""

import os
import shutil
from base64 import b64encode
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from mimetypes import guess_type
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from scenemate.models.imaging.box import Box

from .downloads import fetch_frontend
from .server import serve
from .workflows import document

CANVASES = "classic", "nodes2"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
SETTINGS = {
    "Comfy.TutorialCompleted": True,
    "Comfy.Minimap.Visible": False,
    "LiteGraph.Canvas.MinFontSizeForLOD": 0,  # draw everything, however small
}
OUTSIDE = "huggingface.co", "comfy.org", "sentry.io"  # the frontend tries to reach these by itself, and is stopped
EMPTY = {"nodes": [], "links": [], "last_node_id": 0, "last_link_id": 0, "version": 0.4}
SLACK = 2  # the graph's units by which rounding and borders let neighbours touch


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET))
        browser.close()


def serve_frontend(version, host, base):
    """A second ComfyUI, with the models and photos of `host` and that release of the frontend."""
    shutil.copytree(host.base / "models", base / "models", copy_function=os.link)
    shutil.copytree(host.input, base / "input", copy_function=os.link)
    return serve(base, "--front-end-root", str(fetch_frontend(version)))


@dataclass
class DrawnNode:
    id: str
    type: str
    box: Box
    rows: list  # of a name and a box


def overlaps(nodes):
    """A sentence for each widget that lies over another or outside its node, and for each two nodes that collide."""

    def collisions(parts):
        shared = ((first, second, a & b) for (first, a), (second, b) in combinations(parts, 2))
        return [f"{first} is over {second}" for first, second, box in shared if min(box.width, box.height) > SLACK]

    found = collisions([(f"{node.type} {node.id}", node.box) for node in nodes])
    for node in nodes:
        outside = [f"{name} sticks out" for name, box in node.rows if box.bottom > node.box.bottom + SLACK]
        found += [f"in {node.type} {node.id}, {fault}" for fault in collisions(node.rows) + outside]
    return found


class Frontend:
    def __init__(self, browser, host, canvas, size=(1600, 900)):
        self.host, self.canvas, self.errors = host, canvas, []
        self.page = page = browser.new_page(viewport={"width": size[0], "height": size[1]}, reduced_motion="reduce")
        page.route(lambda url: not url.startswith((host.url, "blob:", "data:")), lambda route: route.abort())
        page.request.post(f"{host.url}/api/settings", data=SETTINGS | {"Comfy.VueNodes.Enabled": canvas == "nodes2"})
        for folder in ("workflows", "subgraphs"):  # the frontend logs an error if it finds none
            page.request.post(f"{host.url}/api/userdata/{folder}%2F.keep", data="")
        # ComfyUI's own templates are not installed, and the network is off.
        page.route(f"{host.url}/templates/index*", lambda route: route.fulfill(json=[]))
        page.route(f"{host.url}/templates/fuse_options.json", lambda route: route.fulfill(body="null"))
        page.set_default_timeout(90_000)  # a first cut-out starts a process and loads the networks
        page.add_init_script(path=Path(__file__).with_suffix(".js"))
        page.goto(host.url)
        self.loaded()
        assert page.evaluate("!!LiteGraph.vueNodesMode") == (canvas == "nodes2")
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("console", self._note)

    def _note(self, message):
        is_blocked = any(site in message.text + message.location["url"] for site in OUTSIDE)
        if message.type == "error" and not is_blocked:
            self.errors.append(f"{message.text} {message.location}")

    def loaded(self):
        self.page.wait_for_function("!!window.app?.extensionManager?.workflow?.activeWorkflow", timeout=120_000)

    def load(self, workflow=EMPTY):
        """In the tab that is open, which is much quicker than a new one."""
        self.page.evaluate("workflow => probe.load(workflow)", workflow)

    def saved(self):
        return self.page.evaluate("JSON.parse(JSON.stringify(app.graph.serialize()))")

    def open_template(self, path):
        self.page.evaluate("() => { app.extensionManager.command.execute('Comfy.BrowseTemplates') }")
        self.page.get_by_role("dialog").get_by_placeholder("Search").fill(path.stem)
        # Newer frontends first offer the models that are missing.
        self.page.add_locator_handler(
            offer := self.page.get_by_role("button", name="Just open"), lambda button: button.click()
        )
        self._opens(path, self.page.get_by_test_id(f"template-workflow-{path.stem}").click)
        self.page.remove_locator_handler(offer)

    def give(self, kind, target, *files):
        """Drop or paste files on an element."""
        contents = [(file.name, guess_type(file)[0] or "", b64encode(file.read_bytes()).decode()) for file in files]
        target.evaluate("(target, values) => probe.give(target, ...values)", [kind, contents])

    def drop(self, path, picture):
        """Open the workflow in a PNG."""
        self._opens(path, lambda: self.give("drop", self.page.locator("#graph-canvas"), picture))

    @contextmanager
    def with_idle_editors(self):
        """Their questions are turned down, for a test that opens many templates and looks at none of their pictures."""
        self.page.route("**/scenemate/*", lambda route: route.fulfill(json={"error": "Not asked."}))
        yield
        self.load()
        self.page.unroute("**/scenemate/*")
        self.page.evaluate("window.dispatchEvent(new Event('focus'))")  # on which they ask again

    def command(self, name):
        self.page.evaluate("name => app.extensionManager.command.execute(name)", name)

    def setting(self, name, value):
        self.page.evaluate("values => app.extensionManager.setting.set(...values)", [name, value])

    def set(self, kind, **values):
        self.page.evaluate("values => probe.set(...values)", [kind, values])

    def values(self, kind):
        """What would be queued for the only node of that type, without its links."""
        (inputs,) = (node["inputs"] for node in self.queued().values() if node["class_type"] == kind)
        return {name: value for name, value in inputs.items() if not isinstance(value, list)}

    def run(self):
        """Queue the workflow, and wait for its end. The file that it saved, if any."""
        name = self.page.evaluate("probe.run()")
        return name and self.host.output / name

    def _opens(self, path, action):
        self.page.evaluate("() => { window.before = app.extensionManager.workflow.activeWorkflow }")
        action()
        expect(self.page.get_by_role("dialog").get_by_text("All Templates").first).to_be_hidden()
        self.page.wait_for_function(
            "id => app.extensionManager.workflow.activeWorkflow != before && app.graph.nodes.length == id",
            arg=len(document(path)["nodes"]),
        )

    def queued(self):
        return self.page.evaluate("async () => (await app.graphToPrompt()).output")

    def look_at(self, *types):
        self.page.evaluate("types => probe.view(types.map(probe.node))", types)

    def press(self, kind, widget, label):
        """Click a button on the first node of that type, with the mouse."""
        self.look_at(kind)
        if self.canvas == "classic":
            self.page.mouse.click(*self.page.evaluate("names => probe.middleOf(...names)", [kind, widget]))
        else:
            key = self.page.evaluate("kind => probe.node(kind).id", kind)
            self.page.locator(f'.lg-node[data-node-id="{key}"]').get_by_role("button", name=label).click()

    def layout(self):
        """The nodes as they are drawn, with all of them in view."""
        return [
            DrawnNode(str(one["id"]), one["type"], _box(one), [(row["name"], _box(row)) for row in one["rows"]])
            for one in self.page.evaluate("async () => { await probe.view(); return probe.layout() }")
        ]


def _box(part):
    return Box(*map(round, part["box"]))
