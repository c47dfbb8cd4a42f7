import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from scenemate.models.io.disk_cache import DiskCache

PICTURE = np.arange(24, dtype=np.uint8).reshape(4, 6)


def ask(cache, *inputs, value=1, size=1):
    return int(
        cache.kept(inputs, lambda: {"value": np.array(value), "bulk": np.random.default_rng(0).random(size)})["value"]
    )


def test_the_same_content_is_answered_from_disk_and_any_other_is_computed(tmp_path):
    assert ask(DiskCache(tmp_path), PICTURE, 1, value=7) == 7
    assert ask(DiskCache(tmp_path), np.asfortranarray(PICTURE), 1) == 7
    changed = PICTURE.copy()
    changed[3, 5] += 1
    for inputs in ((changed, 1), (PICTURE.reshape(6, 4), 1), (PICTURE.view(np.int8), 1), (PICTURE, 2), (PICTURE,)):
        assert ask(DiskCache(tmp_path), *inputs) == 1


def test_over_the_limit_the_longest_unused_go_and_no_other_file_does(tmp_path):
    cache, own = DiskCache(tmp_path, 28_000), tmp_path / "mine.npz"
    own.write_bytes(bytes(50_000))
    for name in "abc":
        ask(cache, name, value=7, size=1000)
        for file in tmp_path.iterdir():
            os.utime(file, (file.stat().st_mtime - 10,) * 2)
    ask(cache, "a")
    ask(cache, "d", value=7, size=1000)
    assert [ask(cache, name) for name in "acdb"] == [7, 7, 7, 1] and own.exists()


@pytest.mark.parametrize("damage", ["empty", "cut short", "a changed byte", "a pickle", "objects"])
def test_a_damaged_entry_is_computed_again_and_no_pickle_is_loaded(tmp_path, damage):
    ask(DiskCache(tmp_path), "a", value=7, size=100)
    (file,) = tmp_path.iterdir()
    whole = file.read_bytes()
    changed = whole[:600] + bytes([whole[600] ^ 1]) + whole[601:]
    file.write_bytes(
        {"cut short": whole[:-30], "a changed byte": changed, "a pickle": pickle.dumps({"value": 7})}.get(damage, b"")
    )
    if damage == "objects":
        np.savez(file, value=np.array(7, object))
    assert [ask(DiskCache(tmp_path), "a", value=value) for value in (2, 3)] == [2, 2]


def test_a_folder_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    assert ask(DiskCache(tmp_path / "file" / "cache"), "a", value=5) == 5


def test_two_processes_share_a_folder_and_one_may_be_killed(tmp_path):
    script = """if True:
        import itertools, sys, pathlib, numpy
        from scenemate.models.io.disk_cache import DiskCache
        for number in itertools.cycle(range(9)):
            arrays = {"value": numpy.array(number), "bulk": numpy.random.rand(900)}
            DiskCache(pathlib.Path(sys.argv[1]), 30_000).kept([number], lambda: arrays)
            print(flush=True)"""  # fmt: skip
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE) as other:
        try:
            for number in list(range(9)) * 8:
                assert other.stdout.readline()
                assert ask(DiskCache(tmp_path, 30_000), number, value=number, size=900) == number
        finally:
            other.kill()
    assert [ask(DiskCache(tmp_path, 30_000), number, value=number, size=900) for number in range(9)] == list(range(9))
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) <= 30_000
