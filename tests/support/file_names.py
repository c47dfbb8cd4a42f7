"""Files named in public workflows and model lists, and the settings that they need (model-labelled).

A row with no preset has none that is right, so `auto` must ask or warn. A model list does not pair LoRAs with models,
so in rows from one the pairing is ours.
"""

import csv
from pathlib import Path

from scenemate.models.errors import InputError
from scenemate.models.generation.file_names import ModelFiles
from scenemate.models.generation.preset_choice import choose_preset

with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
    ROWS = list(csv.DictReader(file))
IN_WORKFLOWS = [row for row in ROWS if not row["source"].endswith("(list)")]


def auto(row):
    """What `auto` does with a row, and whether that is 'right', 'asks', 'warns' or 'wrong'."""
    files = ModelFiles(row["model"], tuple(filter(None, row["loras"].split(";"))))
    try:
        preset = choose_preset("auto", row["architecture"], [files])
    except InputError:
        return "asks", "asks"
    is_right = (preset.name, str(preset.steps), f"{preset.cfg:g}") == (row["preset"], row["steps"], row["cfg"])
    return preset.described(), "warns" if preset.notes else "right" if is_right else "wrong"
