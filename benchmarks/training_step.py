"""The operator calls and host synchronisations of a training step, for each example.

The networks are a small SDXL and a small klein, on 64 px pictures. Each row is a preset whose step is divided as a GPU
with more or less memory would divide it. `--presets` keeps to the presets' own division, which release 0.1.0 used.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import common
import diffusers

from scenemate.models.training.settings import read_settings
from support import learners, pipelines
from support.cli import succeeds
from support.operators import second_step

SDXL = pipelines.SDXL | {name: learners.SDXL[name] for name in learners.SDXL if name.endswith("_dim")}
SDXL |= {"layers_per_block": 1, "attention_head_dim": (1, 2, 2)}
KLEIN = pipelines.HOSTS_KLEIN | {"num_layers": 1, "num_single_layers": 4, "guidance_embeds": False}
KLEIN |= {"attention_head_dim": 32, "axes_dims_rope": (8,) * 4}
PRESETS_OWN = [("24gb", 2, True), ("klein", 1, True)]
ROOMIER = [("24gb", 8, True), ("24gb", 8, False), ("klein", 1, False)]

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    succeeds("dataset", "--rendered", 4, "--held-out", 0, "--output", folder / "data")
    pipelines.stable_diffusion(SDXL, text_widths=(16, 16)).save_pretrained(folder / "24gb")
    klein = pipelines.klein(distilled=False)
    klein.transformer = diffusers.Flux2Transformer2DModel(**KLEIN)
    klein.save_pretrained(folder / "klein")
    common.table("Preset", "At once", "Checkpointed", "Operator calls", "Host waits", "Masked attention calls")
    for preset, at_once, checkpointed in PRESETS_OWN if "--presets" in sys.argv else sorted(PRESETS_OWN + ROOMIER):
        settings = read_settings(preset, changes=["cell=64", "view_megapixels=0.004", "lora_rank=4", "samples=0"])
        examples = settings.batch * settings.accumulate
        division = {"batch": at_once, "accumulate": examples // at_once, "gradient_checkpointing": checkpointed}
        settings = settings.model_copy(update=division | {"base": str(folder / preset)})
        counts = second_step(folder / "data", folder / "run", settings)
        record = folder / "run" / "run.json"  # the meta device has no autocast, and the waits do not depend on it
        record.write_text(record.read_text().replace('"bf16"', '"fp32"'))
        waits = second_step(folder / "data", folder / "run", settings.model_copy(update={"precision": "fp32"}), "meta")
        shutil.rmtree(folder / "run")
        figures = round(counts["calls"] / examples), waits["waits"] / examples, counts["masked attention"] / examples
        common.row(preset, at_once, "yes" if checkpointed else "no", *(f"{one:g}" for one in figures))
