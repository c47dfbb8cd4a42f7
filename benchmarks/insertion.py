"""ObjectMate's insertion benchmark for paste and the proof model, on rendered quadruplets and on real photos."""

import shutil

import common

from support.cli import succeeds
from support.comfyui import CACHE
from support.proof import WEIGHTS
from support.quadruplets import judges, write_quadruplets

METRICS = "identity", "DINO", "QS", "background PSNR"

folder = CACHE / "insertion"
shutil.rmtree(folder, ignore_errors=True)
sets = {
    "rendered": write_quadruplets(folder / "data", [f"vase {n}" for n in range(34)]),
    "real": common.photos() / "subjects",
}
models = judges(folder, dino="facebook/dinov2-small", inception="timm/inception_v3.tv_in1k")
common.table("Set", "Samples", "Method", *METRICS)
for name, data in sets.items():
    methods = "--model", "paste", "--model", WEIGHTS / "insertion-cached.safetensors"
    report = succeeds("evaluate", "insertion", data, "--output", folder / name, *methods, *models)
    for method, own in report["methods"].items():
        means = (own["means"].get(metric) for metric in METRICS)
        cells = (
            "{:.3g} ({:.3g} to {:.3g})".format(one["mean"], *one["interval"]) if one else "not run" for one in means
        )
        common.row(name, report["compared"], method, *cells)
