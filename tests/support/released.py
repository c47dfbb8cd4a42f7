"""What release 0.1.0 wrote, which every later one must still open. docs/testing.md lists it."""

import json
import zipfile

import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from .comfyui import ROOT

ARCHIVE = zipfile.Path(ROOT / "tests" / "released" / "0.1.0.zip")
WRITTEN_IN = "/srv/scenemate/released"  # the folder that its files name
RELEASED_WORKFLOWS = sorted((ARCHIVE / "workflows").iterdir(), key=str)
RELEASED_NODES = json.loads((ARCHIVE / "nodes.json").read_bytes())


def unpacked(folder):
    """As if it had been written in `folder`. To the library and the shards, the photos have moved."""
    ARCHIVE.root.extractall(folder)
    for file in folder.rglob("*.json"):
        file.write_bytes(file.read_bytes().replace(WRITTEN_IN.encode(), folder.as_posix().encode()))
    for file in (*folder.glob("checkpoints/*"), *folder.glob("run/step-*")):
        with safe_open(file, "pt") as opened:
            stated = {key: text.replace(WRITTEN_IN, folder.as_posix()) for key, text in opened.metadata().items()}
        save_file({name: one.clone() for name, one in load_file(file).items()}, file, stated)
    return folder


def assert_mined_as_released(mined):
    def by_photos(document):
        return {
            tuple(one[side].replace("\\", "/").rsplit("/photos/", 1)[1] for side in "ab"): one["similarity"]
            for one in document["pairs"]
        }

    released = json.loads((ARCHIVE / "mined.json").read_bytes())
    assert by_photos(mined) == pytest.approx(by_photos(released), abs=2e-4) and len(released["pairs"]) == 8
    assert mined["statistics"].items() >= released["statistics"].items()
