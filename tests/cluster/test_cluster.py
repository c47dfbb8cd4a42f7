"""`index`, `mine` and `dataset` on two Ray nodes."""

import os
import signal

import pyarrow.parquet as pq
import pytest
import ray

from scenemate.models.cluster import sharded_mining
from scenemate.models.cluster.sharded_indexing import _name, _parts
from scenemate.models.cluster.shards import Contents, Shards, picture_in, read_picture, read_shard
from scenemate.models.datasets.examples import TRAIN, Dataset
from scenemate.models.io.photo_names import stamp_of
from scenemate.models.recurrence.store.library import File
from support.cli import refusal, succeeds
from support.cluster import twin_libraries, two_nodes
from support.released import assert_mined_as_released, unpacked
from support.samples import save_shots

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def address():
    with two_nodes() as cluster:
        yield cluster.address


def assert_same_pairs(spread, alone):
    assert spread["statistics"] == alone["statistics"]
    ours, theirs = ({(one["a"], one["b"]): one["similarity"] for one in told["pairs"]} for told in (spread, alone))
    assert ours == pytest.approx(theirs, abs=2e-4) and ours


def test_the_pairs_equal_one_processs_though_a_worker_is_killed_and_none_holds_all_vectors(
    address, tmp_path, monkeypatch
):
    library, shards = twin_libraries(tmp_path, 300)
    search = sharded_mining._search_blocks

    def watched(references, *settings):
        """Notes each task's node and number of vectors. The worker that gets the third task is killed."""
        held = sum(len(ray.get(references[number]).kept) for number in settings[-1])
        with (tmp_path / "log").open("a") as log:
            print(ray.get_runtime_context().get_node_id(), held, file=log)
        if settings[-1] == (0, 3) and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return search(references, *settings)

    monkeypatch.setattr(sharded_mining, "_search_blocks", watched)
    spread, alone = (
        succeeds("mine", "--library", shards.file, "--ray", address),
        succeeds("mine", "--library", library.file),
    )
    assert_same_pairs(spread, alone)
    assert read_picture(shards.listed()[0], 17).objects[1][:6] == (10, 5, 60, 50, "cup", 1)
    assert alone["statistics"]["copies"] == 30 and len(alone["pairs"]) > 200 and (tmp_path / "killed").exists()
    nodes, held = zip(*(line.split() for line in (tmp_path / "log").read_text().splitlines()), strict=True)
    assert (
        len(set(nodes)) == 2
        and max(map(int, held)) < 0.65 * 990
        and not Contents.read(shards).catalogue.vectors.numel()
    )
    written = pq.read_table(shards.file / "pairs.parquet").to_pylist()
    assert {(one["a"], one["b"]) for one in written} == {(one["a"], one["b"]) for one in alone["pairs"]}


def test_real_photos_give_the_library_and_the_dataset_of_one_machine(address, networks, tmp_path):
    photos = save_shots(tmp_path / "photos", count=4)
    (photos / "broken.jpg").write_text("no picture")
    alone, spread = ["--library", tmp_path / "file"], ["--library", tmp_path / "shards", "--ray", address]
    assert (
        succeeds("index", photos, *spread)
        == succeeds("index", photos, *alone)
        == {"added": 4, "unchanged": 0, "removed": 0, "skipped": 1}
    )
    assert succeeds("index", photos, *spread)["unchanged"] == 4
    assert "would be lost" in refusal("index", photos / "00.jpg", *spread)
    assert_same_pairs(succeeds("mine", *spread), succeeds("mine", *alone))
    succeeds("dataset", *spread, "--backgrounds", "classical", "--output", tmp_path / "data")
    dataset = Dataset.open(tmp_path / "data")
    assert len(dataset.files(TRAIN)) == 2 and (tmp_path / "data" / "sheet.png").exists()
    assert [(number, one.source) for number, one in dataset.examples(TRAIN)] == list(
        enumerate(map(str, sorted(photos.glob("0*"))))
    )
    assert "in no folder named 'with'" in refusal(
        "dataset", *spread, "--backgrounds", "pairs", "--output", tmp_path / "other"
    )


def test_the_shards_of_the_first_release_give_its_pairs(address, tmp_path):
    assert_mined_as_released(succeeds("mine", "--library", unpacked(tmp_path) / "shards", "--ray", address))


def test_a_shard_of_the_first_release_is_brought_up_to_date_where_its_photos_are_at_hand(address, networks, tmp_path):
    shards = Shards.open(unpacked(tmp_path) / "shards")
    table = pq.read_table(file := shards.listed()[0])
    rows = table.to_pylist()
    photo = tmp_path / "photos" / os.fsdecode(rows[0]["path"]).split("/photos/")[1]
    rows[0] |= {"path": os.fsencode(photo), "stamp": f"{stamp_of(photo.stat())} "}
    pq.write_table(table.from_pylist(rows, table.schema), file)
    assert len(succeeds("mine", "--library", shards.file, "--ray", address)["pairs"]) == 8
    pictures = [picture_in(row) for one in shards.listed() for row in read_shard(one).to_pylist()]
    assert [(one.is_current, any(one.patches)) for one in pictures] == [(True, True)] + [(False, False)] * 4


def test_a_new_photo_changes_one_shard_and_shifts_no_other():
    photos = [File(f"/photos/{number:05d}.jpg", "1 1", "") for number in range(10_000)]
    before, after = ({_name(part) for part in _parts(some)} for some in (photos[:77] + photos[78:], photos))
    assert len(before) > 8 and len(before - after) == 1 and len(after - before) <= 2
