"""The commands on a photographer's sizes: CPU time and peak resident memory, from start to exit. Linux only.

Name some of the jobs to run those alone. The pictures are the test photos enlarged, with grain added.
"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import common
import numpy as np
from PIL import Image

data = common.photos()
SCENES, CAN = sorted((data / "scenes").glob("*.jpg")), sorted((data / "subjects" / "can").glob("*.jpg"))


def enlarged(source, size, path):
    pixels = np.array(Image.open(source).convert("RGB").resize(size, Image.Resampling.BICUBIC))
    grain = np.random.default_rng(0).normal(0, 3, (251, size[0], 1)).astype(np.int16)
    for top in range(0, size[1], len(grain)):
        band = pixels[top : top + len(grain)]
        band[:] = (band + grain[: len(band)]).clip(0, 255)
    Path(path).parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path, quality=92)
    return path


def measured(*arguments):
    """CPU-seconds, and gigabytes."""
    script = "import atexit; from scenemate.models.cli import main;"
    script += "atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])); main()"
    before = os.times()
    run = subprocess.run([sys.executable, "-c", script, *map(str, arguments)], stdout=subprocess.PIPE, check=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4]), int(run.stdout.split()[-1]) * 1024 / 1e9


def product():
    """Three photos of 12 MP."""
    for number in range(3):
        enlarged(CAN[number], (3464, 3464), f"product/{number}.jpg")
    return "product"


def batches():
    scenes = [enlarged(source, (4000, 3000), f"scenes/{source.name}") for source in SCENES]
    random, subject = np.random.default_rng(0), product()
    for count, title in ((10, "the first, which cuts out the product"), (10, ""), (100, "")):
        with Path("jobs.csv").open("w", newline="") as file:
            jobs = csv.writer(file)
            jobs.writerow(["scene", "subject", "box", "shadow_to", "reflection", "output"])
            for number in range(count):
                x, y, side = random.integers(200, 2600), random.integers(1200, 1700), random.integers(500, 1200)
                aim = f"{x - side // 2} {y + side + 100}" * (number % 2)
                scene = Path(f"scenes/{number}.jpg")  # a file for each row, so that none is spared its decoding
                scene.exists() or os.link(scenes[number % len(scenes)], scene)
                jobs.writerow([scene, subject, f"{x} {y} {side} {side}", aim, 0.5 * (number % 4 == 0), f"{number}.jpg"])
        title = f"`batch`, {count} rows on 12 MP JPEGs" + f"; {title}" * bool(title)
        yield title, measured("batch", "jobs.csv", "--output", tempfile.mkdtemp(dir="."))


def scenes():
    measured("cutout", enlarged(CAN[0], (3464, 3464), "can.jpg"), "--output", "cut")
    for size, ending in ((9504, 6336), "jpg"), ((12248, 8165), "jpg"), ((12248, 8165), "psd"), ((16320, 12240), "jpg"):
        box = f"{size[0] * 35 // 100},{size[1] * 45 // 100},{size[0] * 3 // 10},{size[1] * 4 // 10}"
        line = "insert", enlarged(SCENES[0], size, "scene.jpg"), "--reference", "cut/can.png", "--box", box
        yield (
            f"`insert` on {size[0] * size[1] / 1e6:.0f} MP, to .{ending}",
            measured(*line, "--output", f"out.{ending}"),
        )


def references():
    for number in range(48):
        enlarged(CAN[number % len(CAN)], (4900 + number, 4900), f"many/{number}.jpg")
    line = "insert", SCENES[0], "--reference", "many", "--box", "200,150,150,200", "--output", "out.jpg"
    yield "`insert` with 48 references of 24 MP", measured(*line)


common.table("Job", "CPU-seconds", "Peak memory, GB")
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ["SCENEMATE_CACHE"] = folder
    for job in (batches, scenes, references):
        for title, (seconds, memory) in job() if job.__name__ in (sys.argv[1:] or [job.__name__]) else ():
            common.row(title, f"{seconds:.1f}", f"{memory:.2f}")
