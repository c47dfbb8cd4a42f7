"""What `insert`, `cutout` and `remove` write."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from scenemate.models.arrays import to_float, to_samples
from scenemate.models.imaging.box import Box
from scenemate.models.inference import jobs
from scenemate.models.io.metadata import Metadata
from scenemate.models.io.photo import Photo
from scenemate.models.io.reading import read_photo
from scenemate.models.io.writing import write_photo
from scenemate.models.recurrence import ranking
from scenemate.models.vision import make_subject, read_references, reference_photos
from support.cli import refusal, succeeds
from support.documents import levels_off, read_layers
from support.photos import backdrop, ball, save_ball
from support.profiles import ADOBE_RGB, grey_profile, rgb_profile
from support.proof import WEIGHTS
from support.proof import trial as proof_trial

INSERT = "insert", "scene.tif", "--reference=ball.png", "--box=150,100,100,100"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_photo(Path("scene.tif"), Photo.of(backdrop()))
    save_ball(tmp_path / "ball.png")


def made(*options, output="out.tif"):
    succeeds(*INSERT, *options, "--output", output)
    return read_photo(Path(output))


def credited(name):
    (exif := Image.Exif())[ExifTags.Base.Artist] = name
    return Metadata(exif.tobytes())


@pytest.mark.parametrize(("dtype", "channels"), [("u1", 3), ("u2", 3), ("u1", 4), ("u2", 1)])
def test_a_psds_layers_add_up_to_the_flat_result_and_hold_the_whole_subject(dtype, channels):
    profile = grey_profile(1.8) if channels == 1 else rgb_profile(ADOBE_RGB)
    alpha = np.broadcast_to(np.linspace(-1, 2, 400, dtype=np.float32), (300, 400))
    pixels = to_samples(np.dstack([backdrop(), alpha])[..., :channels], dtype)
    write_photo(Path("scene.tif"), Photo(pixels, profile, (300, 300), credited("Zoe")))
    write_photo(Path("post.png"), Photo.of((np.abs(np.indices((300, 400))[1] - 200) < 10).astype(np.float32)))
    options = "--box=230,130,90,90", "--protect=post.png", "--reflection=0.6", "--shadow-to=60,240"
    succeeds(*INSERT, *options, "--output=out.psd")
    stored, layers = read_layers("out.psd")
    assert list(layers) == ["scene", "shadow", "effects", "subject", "subject 2"] and stored == profile
    assert [multiplies for *_, multiplies in layers.values()] == [False, True, False, False, False]
    assert levels_off(layers, made(*options)) <= 2 and b"Zoe" in Path("out.psd").read_bytes()
    colours, alpha, mask, _ = layers["subject"]
    assert alpha[130, 200] == 1 and mask[130, 200] == 0 == mask[5, 200] and mask[130, 180] == 1
    assert np.abs(colours[130, 200] - colours[130, 180]).max() < 0.1
    assert np.array_equal(layers["scene"][0], to_float(pixels)[..., : min(channels, 3)])


def test_each_box_gets_a_subject_and_the_reach_limits_the_change():
    scene = read_photo(Path("scene.tif")).pixels
    changed = (made("--box=20,20,60,60").pixels != scene).any(axis=2)
    assert changed[35:65, 35:65].all() and changed[130:170, 180:220].all()
    changed = (made("--reach=0", "--shadow=2").pixels != scene).any(axis=2)
    assert Box.around(changed) & Box(150, 100, 100, 100).grown(12) == Box.around(changed)


def test_a_subject_shows_on_a_transparent_scene_whatever_colour_that_hides():
    results = []
    for hidden in (0, 200):
        write_photo(Path("scene.tif"), Photo(np.full((300, 400, 4), (hidden, hidden, 0, 0), np.uint8)))
        results.append(to_float(made().pixels))
    one, other = results
    assert one[130, 200, 3] == 1 and np.abs(one[130, 200, :3] - (0.9, 0.1, 0.1)).max() < 0.1
    assert not one[:, :140, 3].any() and np.abs((one - other) * one[..., 3:]).max() < 0.01


def test_the_result_has_the_scenes_credit_and_never_the_references():
    write_photo(Path("scene.tif"), Photo(Photo.of(backdrop()).pixels, metadata=credited("Zoe")))
    write_photo(Path("ball.png"), Photo(Photo.of(ball()).pixels, metadata=credited("Supplier")))
    assert b"Zoe" in made(output="out.jpg").exif() and b"Supplier" not in Path("out.jpg").read_bytes()


def test_a_32_bit_scene_keeps_its_floats():
    write_photo(Path("scene.tif"), Photo(bright := backdrop() * 1.5))
    result = made().pixels
    assert np.array_equal(result[:, :90], bright[:, :90]) and result[130, 200, 0] > 3 * result[130, 200, 2]
    assert "32 bits" in refusal(*INSERT, "--output=out.png")


def test_a_mask_in_a_reference_folder_is_its_photos_matte_and_cutout_saves_it():
    Path("toy").mkdir()
    write_photo(Path("toy/a.jpg"), Photo.of(ball()[..., :3]))
    write_photo(Path("toy/a-mask.png"), Photo.of(1 - ball()[..., 3]))
    (view,) = succeeds("cutout", "toy", "--output=cut")["views"]
    saved = to_float(read_photo(Path("cut/a.png")).pixels)
    assert np.abs(saved[..., 3] - ball()[..., 3][Box(*view["box"]).slices]).max() < 0.01
    assert np.abs(saved[30, 48, :3] - (0.9, 0.1, 0.1)).max() < 0.03 and not saved[0, 0].any()
    assert "--overwrite" in refusal("cutout", "toy", "--output=cut")


def test_many_large_references_stay_on_disk_and_give_the_same_views(tmp_path, monkeypatch):
    for number in range(8):
        save_ball(tmp_path / "many" / f"{number}.png", (900 - number, 900))
    held = make_subject(read_references([Path("many/3.png")])).views[0]
    monkeypatch.setattr(reference_photos, "HELD", 10**6)
    tracemalloc.start()
    subject = make_subject(read_references([Path("many")]))
    in_use = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert in_use < 8 * 900 * 900 * 4 / 2
    assert np.array_equal(subject.views[3].image, held.image) and subject.views[3].box == held.box


def test_a_paste_makes_no_copy_of_the_scene_in_floats():
    write_photo(Path("scene.tif"), Photo(np.full((2000, 3000, 3), 128, np.uint8)))
    made()
    tracemalloc.start()
    succeeds(*INSERT, "--output=out.jpg")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # Two copies of its bytes, and three masks of which only the written pages are real. Floats would add 12 a pixel.
    assert peak < (2 * 3 + 3 * 4 + 4) * 6e6


@pytest.mark.proof
def test_remove_takes_the_object_and_its_shadow_and_its_psd_adds_up(networks):
    truth = proof_trial(0).truth
    write_photo(Path("scene.tif"), Photo.of(truth.image))
    write_photo(Path("mask.png"), Photo.of(truth.matte))
    line = "remove", "scene.tif", "--mask=mask.png", "--model", WEIGHTS / "removal.safetensors"
    for output in ("out.png", "out.psd"):
        succeeds(*line, "--output", output)
    result = read_photo(Path("out.png"))
    for where in (truth.matte > 0.3, truth.shadow > 0.3):
        after, before = (np.abs(one - truth.background)[where].mean() for one in (to_float(result.pixels), truth.image))
        assert after < before / 2
    assert levels_off(read_layers("out.psd")[1], result) <= 2


@pytest.mark.proof
def test_of_several_candidates_the_best_by_its_score_is_stitched(networks, monkeypatch):
    trial, seen = proof_trial(0), {}
    write_photo(Path("scene.tif"), Photo.of(trial.truth.background))
    write_photo(Path("vase.png"), Photo.of(trial.references[0]))
    rank, stitch = ranking.ranked, jobs.stitch
    monkeypatch.setattr(ranking, "ranked", lambda *a, **k: seen.setdefault("ranks", (a[0], rank(*a, **k)))[1])
    monkeypatch.setattr(jobs, "stitch", lambda window, image, **k: stitch(window, seen.setdefault("image", image), **k))
    line = "insert", "scene.tif", "--reference=vase.png", f"--box={trial.take.box}", "--candidates=3", "--steps=4"
    succeeds(*line, "--model", WEIGHTS / "insertion-cached.safetensors", "--output=out.png")
    images, ranks = seen["ranks"]
    scores = [one.score for one in ranks.results]
    assert len(set(scores)) == 3 and np.array_equal(seen["image"][0], images[np.argmax(scores)])
