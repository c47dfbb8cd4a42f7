"""An interrupted `scenemate dataset` goes on where it stopped."""

import json
import shutil

import numpy as np
import pytest

from scenemate.models.datasets import from_library, from_people
from scenemate.models.datasets.examples import SIDES, Dataset
from scenemate.models.datasets.from_library import Makers, Recurring, Sources, library_dataset
from scenemate.models.imaging.box import Box
from scenemate.models.vision.people.face import Face
from support.cli import command, refusal, succeeds
from support.samples import saved
from support.training import train_line

BOX = Box(8, 8, 40, 40)


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "fotos ä").mkdir()
    pictures = np.random.default_rng(0).integers(256, size=(7, 64, 64, 3), dtype=np.uint8)
    files = [saved(tmp_path / "fotos ä" / f"{number}.png", one) for number, one in enumerate(pictures)]
    files[1].write_bytes(b"damaged")
    return files


@pytest.fixture
def make(photos, monkeypatch):
    """Makes a dataset of the photos, two to a part, and gives it, what was skipped, and the photos that it read."""
    monkeypatch.setattr(from_library, "PART", 2)
    objects = [
        Recurring(path, BOX, "", number // 2, ((photos[0], BOX.moved(1, 1)),)) for number, path in enumerate(photos)
    ]

    def made(folder, stop_at=None, found=objects, seed=0):
        makers, read = Makers(Sources("classical"), None), []

        def cut_out(path, box):
            if path == stop_at:
                raise KeyboardInterrupt
            read.extend([photos.index(path)] * (box == BOX))
            return box, np.ones((8, 8, 4), np.float32)

        makers.cut_out = cut_out
        return *library_dataset(folder, folder.with_name("library"), lambda: found, {}, makers, 0.3, seed), read

    return made


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_an_interrupted_dataset_keeps_its_parts_and_ends_as_if_it_had_not_been(make, photos, tmp_path):
    whole, skipped, _ = make(tmp_path / "whole")
    assert len(skipped) == 1 and all(whole.counts.values())
    with pytest.raises(KeyboardInterrupt):
        make(tmp_path / "data", stop_at=photos[5])
    assert "is unfinished" in refusal(*train_line(tmp_path / "data", tmp_path / "run"))
    assert "exists already" in refusal("dataset", "--rendered", 1, "--output", tmp_path / "data")
    with pytest.raises(ValueError, match="--seed was 0"):
        make(tmp_path / "data", seed=1)
    (tmp_path / "data" / f".{'0' * 32}.part").write_text("left by a process that was killed")
    _, again, read = make(tmp_path / "data", found=[])  # the search is not repeated
    assert read == [4, 5, 6] and again == skipped
    assert contents(tmp_path / "data") == contents(tmp_path / "whole")
    with pytest.raises(ValueError, match="exists already"):
        make(tmp_path / "data")


@pytest.mark.parametrize("damaged", ["train-000001.parquet", "unfinished/part-000001.json"])
def test_a_part_that_a_power_cut_damaged_is_made_again(make, photos, tmp_path, damaged):
    with pytest.raises(KeyboardInterrupt):
        make(tmp_path / "data", stop_at=photos[6])
    (tmp_path / "data" / damaged).write_bytes(b"")
    dataset, _, read = make(tmp_path / "data")
    assert read == [2, 3, 6] and sum(dataset.counts.values()) == 6


def test_a_run_that_finished_no_part_leaves_nothing_in_the_way(make, photos, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        make(tmp_path / "data", stop_at=photos[0])
    assert not (tmp_path / "data").exists()


def test_a_dataset_of_people_goes_on_with_its_statistics_and_groups(photos, tmp_path, monkeypatch):
    looked_at, face = [], Face.in_box(BOX)

    def find_faces(pixels, _):
        looked_at.append(pixels)
        if len(looked_at) == 6 + 4:
            raise KeyboardInterrupt
        return [face]

    monkeypatch.setattr(from_people, "PART", 2)
    monkeypatch.setattr(from_people, "find_faces", find_faces)
    monkeypatch.setattr(from_people, "find_people", lambda *_: [])
    monkeypatch.setattr(from_people, "pair_up", lambda *_: {face: BOX})
    line = ["dataset", "--people", photos[0].parent, "--held-out", 0.4, "--output"]
    whole = succeeds(*line, tmp_path / "whole")
    assert command(*line, tmp_path / "data")[0]
    shutil.copy(photos[0], photos[0].with_name("00.png"))  # a new photo must not shift the parts
    assert succeeds(*line, tmp_path / "data")["skipped"] == whole["skipped"] and len(looked_at) == 6 + 4 + 3
    assert contents(tmp_path / "data") == contents(tmp_path / "whole")
    assert json.loads((tmp_path / "data" / "statistics.json").read_text())["photos"] == 6
    dataset = Dataset.open(tmp_path / "data")
    assert sorted(one.group for side in SIDES for _, one in dataset.examples(side)) == [1, 2, 3, 4, 5, 6]
