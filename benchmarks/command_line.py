"""`scenemate insert` from start to exit, on a small and a large scene, with a cut-out and with a plain photo."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import common
from PIL import Image

from support.photos import save_ball


def first_run(line, folder):
    """With no outlines kept from an earlier one."""
    settings = os.environ | {"SCENEMATE_CACHE": tempfile.mkdtemp(dir=folder)}
    subprocess.run(line, cwd=folder, env=settings, check=True, capture_output=True)


data, command = common.photos(), Path(sys.executable).with_name("scenemate")
common.table("Scene", "Reference", "Seconds")
with tempfile.TemporaryDirectory() as folder:
    save_ball(Path(folder, "cut.png"), (1500, 1500))
    for width, height in ((1224, 816), (6000, 4000)):
        Image.open(data / "scenes" / "000000403385.jpg").resize((width, height)).save(Path(folder, "scene.jpg"))
        for name, reference in (("a cut-out", "cut.png"), ("one photo", data / "subjects" / "can" / "00.jpg")):
            box = f"{width // 2},{height // 2},{width // 8},{width // 8}"
            line = [command, "insert", "scene.jpg", "--reference", reference, "--box", box, "--output", "out.png"]
            _, seconds = common.timed(partial(first_run, line, folder))
            common.row(f"{width * height / 1e6:.0f} MP", name, f"{seconds:.1f}")
