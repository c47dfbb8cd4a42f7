"""The pack as users get it: from the registry, beside other packs, from a wheel, and with the network off."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import packaging
import pip
import pytest
from pathspec import GitIgnoreSpec

from scenemate.models.errors import InputError
from scenemate.models.networks.networks import _resident
from scenemate.models.networks.weights import ENCODER, OUTLINER, find_face_model, find_weights
from support.comfyui import ROOT


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """The registry's copy. `comfy node publish` takes the files that git tracks, less those in .comfyignore."""
    folder = tmp_path_factory.mktemp("published")
    lines = [line for name in (".gitignore", ".comfyignore") for line in (ROOT / name).read_text().splitlines()]
    ignored = GitIgnoreSpec.from_lines([*lines, ".git"])

    def left_out(parent, names):
        place = Path(parent).relative_to(ROOT)
        return [one for one in names if ignored.match_file((place / one).as_posix() + "/" * Path(parent, one).is_dir())]

    return shutil.copytree(ROOT, folder / "scenemate", ignore=left_out)


def files_in(folder):
    return {file.relative_to(folder) for file in folder.rglob("*.*") if file.is_file() and file.suffix != ".pyc"}


def test_the_registry_gets_all_that_runs_and_no_tests_or_weights(published):
    files = files_in(published)
    for folder in ("models", "nodes", "web", "workflows"):
        assert files_in(published / folder) == files_in(ROOT / folder)
    assert {"__init__.py", "install.py", "pyproject.toml", "requirements.txt"} <= set(map(str, files))
    assert not [file for file in files if file.name.startswith("test_") or file.suffix == ".safetensors"]


def test_nothing_that_comfyui_loads_can_start_pip(published):
    sources = [file for folder in ("models", "nodes") for file in (published / folder).rglob("*.py")]
    starts = re.compile(r"^\s*(import|from) (subprocess|pip|\.+install)\b|os\.(system|popen|exec|spawn)", re.MULTILINE)
    # The editors start one process, which runs the pack's own module.
    (starter,) = (file for file in sources if starts.search(file.read_text(encoding="utf-8")))
    assert starter.name == "outlining_process.py"
    assert not re.search(r"\b(pip|install)\b", starter.read_text(encoding="utf-8"))


class Neighbours:
    """A Python that other packs have installed into. It has only what pip's resolver reads: the libraries' metadata."""

    def __init__(self, folder, versions):
        venv.create(folder)
        paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
        self.python, self.site = Path(paths["scripts"], "python"), Path(paths["purelib"])
        for module in (pip, packaging):
            shutil.copytree(module.__path__[0], self.site / module.__name__)
        for one in metadata.distributions():
            if one.name not in versions and not one.name.startswith(("opencv", "comfyui-scenemate")):
                self.record(one.name, one.version, one.read_text("METADATA"))
        for name, version in versions.items():
            if version:
                self.record(name, version, f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        if any(name.startswith("opencv") for name in versions):
            (self.site / "cv2.py").touch()

    def record(self, name, version, text):
        folder = self.site / f"{name.replace('-', '_')}-{version}.dist-info"
        folder.mkdir(exist_ok=True)
        (folder / "METADATA").write_text(text, encoding="utf-8")

    def run(self, *arguments, cwd):
        environment = os.environ | {"PIP_DRY_RUN": "1", "PYTHONPATH": ""}
        return subprocess.run([self.python, *arguments], cwd=cwd, env=environment, capture_output=True, text=True)

    def install(self, pack):
        """What pip would install when the Manager runs its two steps, and all that they print."""
        runs = [
            self.run(*step, cwd=pack) for step in (("-m", "pip", "install", "-r", "requirements.txt"), ["install.py"])
        ]
        assert not any(run.returncode for run in runs), [run.stderr for run in runs]
        said = "".join(run.stdout for run in runs)
        return dict(one.rsplit("-", 1) for one in " ".join(re.findall("Would install (.*)", said)).split()), said


def test_installing_changes_no_library_of_another_pack_and_names_one_that_is_too_old(published, tmp_path):
    theirs = {"opencv-contrib-python": "4.10.0.84", "numpy": "1.26.4", "transformers": "4.51.3", "timm": "0.6.13"}
    added, said = Neighbours(tmp_path, theirs | {"tifffile": None}).install(published)
    assert added.keys() == {"tifffile"} and "needs transformers>=4.56 for some of its work. You have 4.51.3" in said


def test_a_transformers_that_is_too_old_for_cut_outs_is_named_with_the_command_to_run(tmp_path, monkeypatch):
    (record := tmp_path / "transformers-4.51.3.dist-info").mkdir()
    (record / "METADATA").write_text("Name: transformers\nVersion: 4.51.3\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImportError, match=r'(?s)found transformers==4\.51\.3.*pip install "transformers>=4\.56"'):
        _resident(OUTLINER, tmp_path, None)


def test_someone_with_no_opencv_is_told_so_and_gets_one_that_suits_their_numpy(published, tmp_path):
    neighbours = Neighbours(tmp_path, {"numpy": "1.26.4"})
    failure = neighbours.run("-c", "from models.opencv import cv2; cv2.resize", cwd=published).stderr
    assert f'"{published / "install.py"}"' in failure.splitlines()[-1]
    assert neighbours.install(published)[0].keys() == {"opencv-python-headless"}


def test_the_wheel_holds_every_file_and_its_demo_runs_offline_outside_the_checkout(published, networks, tmp_path):
    shutil.copytree(published, tmp_path / "source")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "site"]
    subprocess.run([*install, tmp_path / "source"], check=True)
    assert files_in(tmp_path / "site" / "scenemate" / "models") == files_in(ROOT / "models")
    (wheel,) = metadata.distributions(path=[str(tmp_path / "site")])
    assert any(line.startswith("opencv-python-headless") for line in wheel.requires)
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
