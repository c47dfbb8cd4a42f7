"""The pack's nodes, called in this process with no server, on folders in `HERE`. This is no benchmark itself."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import common  # noqa: F401

from scenemate.models.networks.weights import default_folders
from support.comfyui import import_comfyui

import_comfyui()
import folder_paths  # noqa: E402

from scenemate import nodes  # noqa: E402

scratch = TemporaryDirectory()
HERE = Path(scratch.name)
for kind in ("input", "temp", "user"):
    getattr(folder_paths, f"set_{kind}_directory")(str(HERE))
folder_paths.folder_names_and_paths["scenemate"] = list(map(str, default_folders())), set()


def node(name, **inputs):
    kind = getattr(nodes, name)
    if kind.GET_SCHEMA().is_input_list:
        inputs = {key: [value] for key, value in inputs.items()}
    return partial(kind.PREPARE_CLASS_CLONE(None).execute, **inputs)
