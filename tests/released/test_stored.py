"""The files that release 0.1.0 stored still open and run. Its workflows and shards are tested with today's."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from safetensors.torch import load_file

from scenemate.models.datasets.examples import TRAIN, Dataset
from scenemate.models.io.photo_names import stamp_of
from scenemate.models.io.reading import read_photo
from scenemate.models.recurrence import Catalogue, Library
from scenemate.models.vision import open_encoder
from scenemate.models.vision.embedding.encoder import Band
from support import pipelines
from support.cli import succeeds
from support.objectmate import bench_with, install
from support.quadruplets import judges
from support.released import assert_mined_as_released, unpacked
from support.samples import astronaut, saved, shot

UNET = {"down_block_types": ("CrossAttnDownBlock2D",), "up_block_types": ("CrossAttnUpBlock2D",)}
UNET |= {"block_out_channels": (32,), "layers_per_block": 1, "cross_attention_dim": 768}
VIEW = "--reference=evaluation/inputs/001-jug-2-view.png"
SCENE = "quadruplets/jug/without/0.png"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With the small bases that its checkpoints were trained on."""
    folder = unpacked(tmp_path_factory.mktemp("released").resolve())
    pipelines.stable_diffusion(UNET).save_pretrained(folder / "sd")
    pipelines.stable_diffusion(UNET | {"in_channels": 9}).save_pretrained(folder / "inpainting")
    pipelines.klein().save_pretrained(folder / "klein")
    pipelines.clip().save_pretrained(folder / "clip")
    return folder


@pytest.fixture(autouse=True)
def in_the_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def test_its_library_gives_the_same_pairs_and_is_followed_and_added_to(networks):
    assert_mined_as_released(succeeds("mine", "--library", "library"))
    saved(Path("photos/cup/03.jpg"), shot("cup", 3))
    indexed = succeeds("index", "photos", "--library", "library")
    assert indexed == {"added": 1, "unchanged": 5, "removed": 0, "skipped": 0}
    pairs = succeeds("mine", "--library", "library")["pairs"]
    found = [Path(one["b"]) for one in pairs if one["a"].endswith("03.jpg")]
    assert sorted(found) == [Path(f"photos/cup/0{number}.jpg").resolve() for number in range(3)]


@pytest.mark.parametrize(
    "command", [("index", "photos"), ("mine",), ("find", "photos/cup/00.jpg")], ids=lambda one: one[0]
)
def test_any_command_brings_its_library_up_to_date(networks, tmp_path, monkeypatch, command):
    monkeypatch.chdir(folder := unpacked(tmp_path.resolve()))
    with closing(sqlite3.connect("library")) as database, database:  # as if only the cups had never moved
        for file in sorted(folder.glob("photos/cup/0[01].jpg")):
            row = os.fsencode(file), stamp_of(file.stat()), os.fsencode(folder / "photos"), f"%/cup/{file.name}"
            database.execute("UPDATE photos SET path = ?, stamp = ?, drive = ? WHERE CAST(path AS TEXT) LIKE ?", row)
    for file in (*folder.glob("photos/cat/*"), folder / "photos/cup/02.jpg"):
        file.unlink()
    library = Library.open(Path("library"))
    assert len(library.outdated()) == 5 and not any(Catalogue.read(library).patches(range(5)))
    succeeds(*command, "--library", "library")
    renewed = Catalogue.read(library, [folder])
    assert renewed.files == 2 and all(renewed.patches(range(len(renewed.vectors))))
    assert (len(library.outdated()), Catalogue.read(library).files) == (3, 5)


def test_its_saved_band_is_found_beside_its_encoder():
    assert open_encoder(Path("encoder")).band == Band(0.61, 0.97, 0.05)


def test_its_dataset_gives_whole_examples():
    examples = [one for _, one in Dataset.open(Path("dataset")).examples(TRAIN)]
    assert [one.source for one in examples] == [f"object 0, shot {number}" for number in range(4)]
    for one in examples:
        new = np.abs(one.target - one.background).max(axis=2) > 0.02
        assert new[one.box.slices].mean() > 0.4 > new.mean() and one.caption.startswith("on ")
        assert {view.shape[2] for view in one.references} == {4}


def test_its_run_goes_on_from_where_it_stopped():
    settings = json.loads(Path("run/run.json").read_text())["settings"] | {"steps": 3}
    before, earlier = load_file("run/resume.safetensors"), Path("run/step-0000002.safetensors")
    before, stamp = {name: one.clone() for name, one in before.items()}, earlier.stat().st_mtime_ns
    changes = (f"--set={name}={json.dumps(value)}" for name, value in settings.items())
    told = succeeds("train", "dataset", "--output", "run", "--resume", *changes)
    after = load_file("run/resume.safetensors")
    assert Path(told["checkpoint"]).name == "step-0000003.safetensors" and earlier.stat().st_mtime_ns == stamp
    assert after["losses"].tolist()[:-1] == before["losses"].tolist() and after["0.step"] == 3
    moved = max((after[name] - one).abs().max() for name, one in before.items() if name.endswith(".weight"))
    assert 0 < moved < 1.1 * settings["learning_rate"]  # one step of AdamW


@pytest.mark.parametrize(
    ("checkpoint", "recipe", "options"),
    [
        ("run/step-0000002", "objectmate", [VIEW]),
        ("checkpoints/klein", "edit", [VIEW, "--view-megapixels=0.01"]),
        ("checkpoints/addme", "addme", ["--reference=her.png", "--person"]),
    ],
)
def test_its_checkpoints_insert(networks, checkpoint, recipe, options, tmp_path):
    saved(Path("her.png"), np.dstack([astronaut(), np.uint8(255 * (np.indices((512, 512))[1] < 360))]))
    line = ["insert", SCENE, "--box", "150,60,50,60", "--steps", 1, "--output", tmp_path / "out.png"]
    assert succeeds(*line, "--model", f"{checkpoint}.safetensors", *options)["recipe"] == recipe
    changed = (read_photo(tmp_path / "out.png").pixels != read_photo(Path(SCENE)).pixels).any(axis=2)
    assert changed[60:120, 150:200].mean() > 0.5 and not changed[:, :80].any()


def test_its_subject_checkpoint_generates(tmp_path):
    model = "checkpoints/subject-grid.safetensors"
    succeeds("generate", "on sand", VIEW, "--model", model, "--steps", 1, "--output", tmp_path / "out.png")
    pixels = read_photo(tmp_path / "out.png").pixels
    assert pixels.shape == (64, 64, 3) and pixels.std() > 1


def test_its_trained_checkpoint_still_removes_in_comfyui(host, folder):
    bench = bench_with(host, install(host, folder / "checkpoints" / "removal.safetensors", "released.safetensors"))
    scene, mask, empty = (
        read_photo(folder / "quadruplets" / "jug" / f"{name}.png").tensor()
        for name in ("with/0", "with/0-mask", "without/0")
    )
    given = {"scene": bench.give(scene), "mask": bench.give(mask[..., 0])}
    (result,) = bench.values(bench.add("SceneMateRemove", **bench.models, **given)[0])
    after, before = ((one - empty)[mask[..., 0] > 0.3].abs().mean() for one in (result, scene))
    assert after < before / 4


def test_its_evaluation_keeps_its_results_and_scores_and_takes_another_method(networks, folder):
    stored = json.loads(Path("evaluation/report.json").read_text())["methods"]["paste"]["scores"]
    results = {file: file.read_bytes() for file in Path("evaluation/results/paste").glob("*.png")}
    for file in results:
        saved(Path("blank", file.name), np.zeros((160, 240, 3), np.uint8))
    line = ["evaluate", "insertion", "quadruplets", "--output", "evaluation", "--limit", 2, *judges(folder)]
    methods = succeeds(*line, "--model", "paste", "--results", "blank")["methods"]
    assert len(results) == methods["blank"]["results"] == 2
    assert all(file.read_bytes() == content for file, content in results.items())
    for name, scores in stored.items():
        now = methods["paste"]["scores"][name]
        # Results are scored again, so that all methods have one judge. Markings raise the identity score since 0.1.0.
        assert scores.pop("identity") - 0.03 <= now.pop("identity") <= 1
        assert now == pytest.approx(scores, abs=0.03)
    assert succeeds("study", "evaluation", "--output", "study.html")["pairs"] == 2
