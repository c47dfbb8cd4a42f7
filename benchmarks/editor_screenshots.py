"""Screenshots of the editors at work, in the light and the dark theme, on both canvases.

python benchmarks/editor_screenshots.py FOLDER. `readme.jpg` there is docs/editor.jpg.
"""

import sys
import tempfile
from pathlib import Path

import common  # noqa: F401
from playwright.sync_api import expect

from support.comfyui import ROOT
from support.downloads import fetch_frontend
from support.editors import Editor
from support.frontend import CANVASES, Frontend, chromium
from support.server import serve
from support.workflows import document

NODES = "SceneMateLoadReferences", "SceneMatePlaceSubject", "SceneMateInsert"
NO_TOASTS = ".p-toast, [data-testid=error-overlay] { display: none }"


def photograph(frontend, folder, theme):
    page, place = frontend.page, Editor(frontend, "place")

    def shot(name):
        page.screenshot(path=folder / f"{name}, {frontend.canvas}, {theme}.png", style=NO_TOASTS)

    frontend.setting("Comfy.ColorPalette", theme)
    frontend.load(document(ROOT / "workflows" / "Paste with no model.json"))
    frontend.set(NODES[1], x=380, y=320, width=470, height=300, view=1, in_front="+770,600")
    frontend.set(NODES[1], aim_shadow=True, shadow_x=830, shadow_y=530, shadow_softness=0.9)
    frontend.run()
    frontend.look_at(*NODES)
    expect(place.element.locator(".paste")).to_be_visible()
    Editor(frontend, "compare").drag((100, 100), (470, 100))
    page.mouse.click(1550, 700)
    shot("nodes")
    if (frontend.canvas, theme) == ("classic", "dark"):
        page.screenshot(path=folder / "readme.jpg", quality=85, clip={"x": 85, "y": 165, "width": 1357, "height": 780})
    place.button("Large").click()
    Editor(frontend, "place", large=True).settled()
    shot("place")
    page.keyboard.press("Escape")
    Editor(frontend, "gallery").element.locator(".open").nth(1).click()
    (photo := Editor(frontend, "correction", large=True)).shows((600, 450))
    photo.click((300, 140))
    photo.settled()
    shot("correction")
    page.keyboard.press("Escape")
    frontend.set(NODES[1], use_white=True, white_x=5000)
    frontend.run()
    page.locator(".scenemate-error:visible").wait_for()
    shot("error")


expect.set_options(timeout=120_000)
flags = "--front-end-root", str(fetch_frontend())
with tempfile.TemporaryDirectory() as base, serve(Path(base), *flags) as host, chromium() as browser:
    for canvas in CANVASES:
        frontend = Frontend(browser, host, canvas, (1600, 1000))
        for theme in ("dark", "light"):
            photograph(frontend, Path(sys.argv[1]), theme)
        frontend.page.close()
