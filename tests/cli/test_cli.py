import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from scenemate.models.arrays import to_float
from scenemate.models.imaging.box import Box
from scenemate.models.io.photo import Photo
from scenemate.models.io.reading import read_photo
from scenemate.models.io.writing import write_photo
from scenemate.models.sample_photos import FOLDER as PICTURES
from scenemate.models.vision import make_subject, read_references
from support.cli import typed
from support.comfyui import ROOT
from support.photos import backdrop, ball
from support.profiles import ADOBE_RGB, grey_profile, rgb_profile, to_srgb
from support.silhouettes import placed

SCENE = np.rint(backdrop() * 65535).astype(np.uint16)
INSERT = "insert scene.png --reference ball.png"


@pytest.fixture
def scenemate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_photo(tmp_path / "scene.png", Photo(SCENE, rgb_profile(ADOBE_RGB)))
    write_photo(tmp_path / "ball.png", Photo(np.rint(ball() * 255).astype(np.uint8)))
    return typed


@pytest.mark.parametrize("output", ["out.png", "out.tif"])
def test_a_16_bit_scene_keeps_its_bits_and_profile_and_the_subject_its_colour(scenemate, tmp_path, output):
    status, out, _ = scenemate(f"{INSERT} --box 150,100,100,100 --match-light 0 --output {output}")
    result = read_photo(tmp_path / output)
    assert status == 0 and "Pasted" in out
    assert result.pixels.dtype == np.uint16 and result.profile == rgb_profile(ADOBE_RGB)
    assert np.array_equal(result.pixels[:, :100], SCENE[:, :100])
    assert np.abs(to_srgb(to_float(result.pixels[130, 200]), ADOBE_RGB) - (0.9, 0.1, 0.1)).max() < 0.02


def test_a_grey_scene_stays_grey_with_its_profile(scenemate, tmp_path):
    write_photo(tmp_path / "scene.png", Photo(SCENE[..., :2], grey_profile(1.8)))
    scenemate(f"{INSERT} --box 150,100,100,100 --output out.png")
    result = read_photo(tmp_path / "out.png")
    assert np.array_equal(result.pixels[:, :100], SCENE[:, :100, :2]) and result.pixels[150, 200, 1] == 65535
    assert result.profile == grey_profile(1.8)


def test_a_mask_file_does_what_its_box_does_and_json_is_one_document(scenemate, tmp_path):
    mask = Image.new("1", (400, 300))
    mask.paste(1, (150, 100, 250, 200))
    mask.save(tmp_path / "mask.png")
    scenemate(f"{INSERT} --box 150,100,100,100 --output box.png")
    _, out, _ = scenemate(f"{INSERT} --mask mask.png --output mask-out.png --json")
    assert json.loads(out)["recipe"] == "paste"
    assert (tmp_path / "box.png").read_bytes() == (tmp_path / "mask-out.png").read_bytes()


def test_the_options_are_the_placement_and_the_view_is_named(scenemate, tmp_path):
    write_photo(tmp_path / "scene.png", Photo(SCENE))
    options = "--shadow-to 60,240 --shadow-softness 0.5 --reflection 0.4 --rotate -20 --mirror --white 30,30"
    light = "--exposure 0.5 --warmth -0.3 --lock-colour"
    _, out, said = scenemate(f"{INSERT} --box 340,100,100,100 {options} {light} --output out.png --json")
    how = {"turn": -20, "mirror": True, "shadow_to": (60, 240), "shadow_softness": 0.5, "reflection": 0.4}
    how |= {"white": (30, 30), "exposure": 0.5, "warmth": -0.3, "lock_colour": True}
    expected = placed(
        to_float(SCENE), make_subject(read_references([tmp_path / "ball.png"])), Box(340, 100, 100, 100), **how
    )
    assert np.allclose(to_float(read_photo(tmp_path / "out.png").pixels), expected.image[0], atol=1e-3)
    assert json.loads(out)["used_views"] == [1] and "view 1, ball.png" in said


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{INSERT} --output out.png", "either --box"),
        (f"{INSERT} --box 1,2,3 --output out.png", "X,Y,W,H"),
        (f"{INSERT} --box 900,0,50,50 --output out.png", "400×300"),
        (f"{INSERT} --box 9,9,0,50 --output out.png", "covers no pixel"),
        (f"{INSERT} --box 9,9,50,50 --output out.jpg", "16 bits"),
        (f"{INSERT} --box 9,9,50,50 --output out.xyz", "format"),
        (f"{INSERT} --box 9,9,50,50 --output missing/out.png", "no folder"),
        (f"{INSERT} --box 9,9,50,50 --output scene.png", "one of the inputs"),
        (f"{INSERT} --box 9,9,50,50 --output out.png --view 2", "no view 2"),
        (f"{INSERT} --box 9,9,50,50 --output out.png --reference-box 2:0,0,9,9", "photo 2"),
        (f"{INSERT} --box 9,9,50,50 --output out.png --reference gone.jpg", "gone.jpg"),
        (f"{INSERT} --box 9,9,50,50 --output out.png --white 500,9", "400×300"),
        (f"{INSERT} --box 9,9,50,50 --output out.png --shadow-softness 1", "--shadow-to"),
        (f"{INSERT} --box 9,9,50,50 --output {'a' * 300}.png", "too long"),
        (f"{INSERT} --box 9,9,50,50 --output out.png --reference {'a' * 300}", "too long"),
        (f"{INSERT} --box 9,9,50,50 --output out.png --candidates 2", "--model"),
        ("cutout ball.png --output .", "one of the inputs"),
        (f"{INSERT} --box 9,9,50,50", "--output"),
        ("inset", "inset"),
    ],
)
def test_a_mistake_is_one_line_and_status_2_and_writes_nothing(scenemate, tmp_path, line, message):
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    status, out, error = scenemate(line)
    assert (status, out, len(error.splitlines())) == (2, "", 1)
    assert message in error
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_the_demo_shows_each_subject_in_its_scenes_and_overwrites_nothing(scenemate, tmp_path, networks):
    (tmp_path / "scenemate-demo.png").write_bytes(b"mine")
    status, out, _ = scenemate("demo --json")
    sheet = to_float(read_photo(tmp_path / json.loads(out)["output"]).pixels)
    assert status == 0 and (tmp_path / "scenemate-demo.png").read_bytes() == b"mine"
    for name, left, top in (("sunny_tiles", 616, 8), ("evening", 1224, len(sheet) // 2 + 4)):
        before, after = to_float(read_photo(PICTURES / f"{name}.jpg").pixels), sheet[top:, left:][:450, :600]
        assert 0.08 < (np.abs(before - after).max(axis=2) > 0.1).mean() < 0.4


def test_row_15_the_base_install_pins_nothing_and_models_load_without_heavy_imports(tmp_path):
    assert all(
        ">=" in line and "<" not in line for line in (ROOT / "requirements-nodes.txt").read_text().split("\n")[1:-1]
    )
    script = (
        "import sys, scenemate.models.cli; assert 'torch' not in sys.modules;"
        "import scenemate.models.generation.recipes.edit; print({'cv2', 'transformers', 'comfy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "set()"
