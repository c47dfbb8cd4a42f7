"""How long the editors wait for the server."""

import tempfile
from pathlib import Path

import numpy as np
import psutil
from common import photos, row, table
from PIL import Image

from support.server import serve

SUBJECTS = "backpack", "dog2", "rc_car", "clock"
SETTINGS = {"kind": "object", "face": 0, "clicks": "", "drawn_boxes": ""}
CLICKS = 6


def cpu_seconds(host):
    """Of ComfyUI and the editors' process together."""
    server = psutil.Process(host.process.pid)
    return sum(sum(one.cpu_times()[:2]) for one in (server, *server.children()))


def measure(host, file, side, times):
    def ask(title, question, **body):
        started = cpu_seconds(host)
        answer = host.ask(question, **body)
        times.setdefault(title, []).append(cpu_seconds(host) - started)
        return answer.json()["value"] if "json" in answer.headers["Content-Type"] else None

    name, random = f"{file.parent.name} {side}.jpg", np.random.default_rng(0)
    Image.open(file).resize((side, side)).save(host.input / name, quality=92)
    view = ask("a photo's cut-out", "cutout", photos=[{"name": name}], number=1, **SETTINGS)
    ask("opening it for correction", "correction", name=name)
    corner, size, clicks = np.array(view["box"][:2]), np.array(view["box"][2:]), []
    for _ in range(CLICKS):
        x, y = (corner + size * random.uniform(-0.1, 1.1, 2)).clip(0, side - 1).astype(int)
        clicks.append(f"{random.choice(['+', '-'])}{x},{y}")
        ask("a click", "correction", name=name, view=view, clicks=" ".join(clicks))
    ask("a box", "correction", name=name, box=",".join(map(str, view["box"])))
    ask("reading a scene", "image", name=name)
    place = dict.fromkeys(("x", "y", "width", "height"), side // 3) | {"aim_shadow": True, "shadow_y": side // 2}
    ask(
        "the paste, after a drag",
        "paste",
        scene={"name": name, "size": [side] * 2, "margins": [0, 0]},
        view=view,
        placement=place,
    )


with tempfile.TemporaryDirectory() as base, serve(Path(base)) as host:
    measure(host, photos() / "subjects" / SUBJECTS[0] / "01.jpg", 512, {})  # it starts the process
    small, large = {}, {}
    for subject in SUBJECTS:
        for side, times in ((1024, small), (4900, large)):
            measure(host, photos() / "subjects" / subject / "00.jpg", side, times)
table("Wait for", "1 MP, median", "1 MP, longest", "24 MP, median", "24 MP, longest")
for title in small:
    row(title, *(f"{kind(times[title]):.2f}" for times in (small, large) for kind in (np.median, max)))
