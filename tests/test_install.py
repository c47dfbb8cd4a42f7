"""The pack as users get it: from a wheel, and with the network off."""

import os
import shutil
import subprocess
import sys

import pytest

from scenemate.models.errors import InputError
from scenemate.models.networks.weights import ENCODER, find_face_model, find_weights
from support.comfyui import ROOT


def test_the_wheel_holds_every_file_and_its_demo_runs_offline_outside_the_checkout(networks, tmp_path):
    shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "tests", "build", "*.egg-info", "__pycache__")
    )
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "site"]
    subprocess.run([*install, tmp_path / "source"], check=True)
    own = {file.relative_to(ROOT) for file in (ROOT / "models").rglob("*.*") if file.suffix != ".pyc"}
    assert not [file for file in own if not (tmp_path / "site" / "scenemate" / file).exists()]
    script = "import scenemate.models.cli as cli; print(cli.__file__); cli.main()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "HF_HUB_OFFLINE": "1"}
    run = subprocess.run(
        [sys.executable, "-c", script, "demo"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert run.stdout.startswith(str(tmp_path / "site")) and (tmp_path / "scenemate-demo.png").exists(), run.stderr


def test_before_first_use_and_offline_the_error_says_which_file_goes_where(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for find, name, words in ((find_weights, ENCODER, "model.safetensors"), (find_face_model, "yunet", "2023mar.onnx")):
        with pytest.raises(InputError, match=f"{words} from https://huggingface.co/") as error:
            find(name, [tmp_path])
        assert f"into {tmp_path}" in str(error.value)
