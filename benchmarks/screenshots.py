"""Screenshots of the templates on the host's frontend and the newest, on both canvases, and what overlaps in them.

python benchmarks/screenshots.py FOLDER ["Paste with no model" ...] [--frontend 1.57.1 ...]
"""

import argparse
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

import common  # noqa: F401

from support.comfyui import ROOT, UNRUNNABLE, WORKFLOWS
from support.downloads import FRONTEND
from support.frontend import CANVASES, Frontend, chromium, overlaps, serve_frontend
from support.server import serve_small_models
from support.workflows import document

NO_NOTICE = "[data-testid=error-overlay] { display: none }"  # of the large models that are missing; it covers nodes
SETTLED = "![...document.querySelectorAll('.scenemate-status[data-kind=busy]')].some(one => one.offsetParent)"
WINDOW = 1920, 1080


def photograph(frontend, path, file):
    """What is wrong with the template in that view."""
    frontend.errors.clear()
    frontend.load(document(path))
    faults = overlaps(frontend.layout())
    frontend.page.wait_for_timeout(500)
    frontend.page.wait_for_function(SETTLED, timeout=300_000)
    frontend.page.screenshot(path=file, style=NO_NOTICE)
    return faults + frontend.errors * (path not in UNRUNNABLE)  # for those, the frontend tries to look the nodes up


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("templates", nargs="*", help="their names; all by default")
    parser.add_argument("--frontend", nargs="+", default=["own", FRONTEND], help="releases; `own` is the host's")
    options = parser.parse_args()
    paths = [ROOT / "workflows" / f"{name}.json" for name in options.templates] or [*WORKFLOWS, *UNRUNNABLE]
    if unknown := [path.stem for path in paths if not path.exists()]:
        parser.error(f"there is no template '{unknown[0]}'")
    faults = 0
    with tempfile.TemporaryDirectory() as base, serve_small_models(Path(base, "own")) as own, chromium() as browser:
        for release in options.frontend:
            with nullcontext(own) if release == "own" else serve_frontend(release, own, Path(base, release)) as host:
                for canvas in CANVASES:
                    frontend = Frontend(browser, host, canvas, WINDOW)
                    for path in paths:
                        file = options.folder / f"{path.stem}, {release}, {canvas}.png"
                        for fault in photograph(frontend, path, file):
                            print(f"{file.stem}: {fault}", flush=True)
                            faults += 1
                    frontend.page.close()
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
