"""Load Scenes, a paste and Save Image in a real ComfyUI, on folders of 24 MP photos. Linux only."""

import os
import tempfile
from pathlib import Path

import common
import psutil
from PIL import Image

from support.graphs import Graph
from support.photos import save_ball
from support.server import serve

source = min((common.photos() / "scenes").glob("*.jpg"))
common.table("Scenes", "Saved", "CPU-seconds a scene", "ComfyUI's peak memory so far, GB")
with tempfile.TemporaryDirectory() as folder, serve(Path(folder)) as host:
    (server,) = psutil.Process().children()
    save_ball(host.input / "ball.png", (1500, 1500))
    Image.open(source).resize((6000, 4000)).save(host.input / "scene.jpg", quality=92)
    for count in (3, 9, 200):
        (host.input / str(count)).mkdir()
        for number in range(count):
            os.link(host.input / "scene.jpg", host.input / f"{count}/{count}-{number}.jpg")
        graph, before = Graph(), sum(server.cpu_times()[:2])
        scenes = graph.add("SceneMateLoadScenes", photos=str(count), left=35, top=45, width=30, height=40)
        subject = graph.add("SceneMateLoadReferences", photos="ball.png")[0]
        pasted = graph.add("SceneMateInsert", subject=subject, scene=scenes[0], mask=scenes[1])
        # Saved small, since Save Image would take several times as long as all the rest.
        small = graph.add("ImageScaleBy", image=pasted[0], upscale_method="nearest-exact", scale_by=0.05)
        graph.add("SaveImage", images=small[0], filename_prefix=scenes[2])
        host.run(graph)
        host.wait_until_idle()
        peak = int(Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9
        seconds = (sum(server.cpu_times()[:2]) - before) / count
        common.row(count, len(list(host.output.glob(f"{count}-*.png"))), f"{seconds:.1f}", f"{peak:.1f}")
