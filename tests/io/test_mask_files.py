import os

import numpy as np
import pytest
from PIL import Image, ImageFilter
from skimage import data

from scenemate.models.errors import InputError
from scenemate.models.imaging.masks import read_mask
from scenemate.models.imaging.shoot import scene_files
from scenemate.models.io.mask_files import paired
from scenemate.models.io.reading import list_shoot

BLACK, WHITE, RED, NOTHING = (0, 0, 0, 255), (255,) * 4, (255, 0, 0, 255), (0,) * 4
PHOTO = Image.fromarray(data.coffee()[::4, ::4])
BOXES = {"inside": (50, 40, 80, 70), "in a corner": (0, 60, 40, 100), "most of it": (5, 5, 145, 100)}


def painted(ground, paint, box=BOXES["inside"]):
    image = Image.new("RGBA", PHOTO.size, ground)
    image.paste(paint, box)
    return image


def marks(path, box, **how):
    return np.array_equal(read_mask(path, **how)[0] > 0.5, np.asarray(painted(BLACK, WHITE, box))[..., 0] > 0)


@pytest.mark.parametrize("box", BOXES.values(), ids=BOXES)
def test_a_mask_file_marks_what_was_painted_on_any_ground(tmp_path, box):
    pairs = [(BLACK, WHITE), (BLACK, RED), (WHITE, BLACK), (WHITE, RED), ((255, 255, 255, 0), WHITE), (NOTHING, BLACK)]
    for ground, paint in [*pairs, (BLACK, NOTHING), (WHITE, NOTHING), (BLACK, (1, 1, 1, 255))]:
        if box == BOXES["most of it"] and ground == WHITE:
            box = (5, 5, 145, 95)
        painted(ground, paint, box).save(tmp_path / "mask.png")
        assert marks(tmp_path / "mask.png", box), (ground, paint)


@pytest.mark.parametrize("box", BOXES.values(), ids=BOXES)
@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("white_marks", [False, True])
def test_a_hole_in_a_photo_is_the_mask_and_so_is_a_part_cut_out_of_it(tmp_path, box, mode, white_marks):
    for ground, paint in ((255, 0), (0, 255)):
        alpha, photo = Image.new("L", PHOTO.size, ground), PHOTO.convert(mode)
        alpha.paste(paint, box)
        photo.putalpha(alpha)
        photo.save(tmp_path / "mask.png")
        assert marks(tmp_path / "mask.png", box, white_marks=white_marks)


@pytest.mark.parametrize(
    ("dtype", "suffix"), [("u1", "png"), ("u2", "png"), ("i4", "tif"), ("f4", "tif"), ("?", "tif")]
)
def test_zeros_and_ones_are_a_mask(tmp_path, dtype, suffix):
    Image.fromarray((np.asarray(painted(BLACK, WHITE))[..., 0] > 0).astype(dtype)).save(tmp_path / f"a.{suffix}")
    assert read_mask(tmp_path / f"a.{suffix}").sum() == 900


def test_white_is_what_stays_even_if_it_is_nearly_all_and_a_soft_edge_stays_soft(tmp_path):
    soft = painted(WHITE, BLACK).convert("L").filter(ImageFilter.GaussianBlur(12))
    soft.save(tmp_path / "mask.png")
    assert np.allclose(read_mask(tmp_path / "mask.png", white_marks=True)[0], np.asarray(soft) / 255)
    assert np.allclose(read_mask(tmp_path / "mask.png")[0], 1 - np.asarray(soft) / 255, atol=0.01)


@pytest.mark.parametrize("mode", ["RGB", "L", "RGBA"])
def test_a_photo_is_no_mask(tmp_path, mode):
    PHOTO.convert(mode).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="is a photo, not a mask"):
        read_mask(tmp_path / "a.png")


def test_a_photo_of_a_mask_is_a_photo_and_the_latest_correction_is_the_mask(tmp_path):
    photos = ["ski.jpg", "ski mask.jpg", "ski-mask.jpg", "gas_mask.png", "hall.jpg", "room.jpg", "yard.jpg"]
    masks = ["hall mask.png", "room-mask.png", "room-mask (2).png", "yard_mask.png", "yard-mask.jpg", "loft-mask.png"]
    for number, name in enumerate(photos + masks):
        (PHOTO if name in photos else painted(BLACK, WHITE).convert("RGB")).save(tmp_path / name)
        os.utime(tmp_path / name, (number, number))
    pairs = paired([tmp_path / name for name in photos + masks])
    assert [file.name for file in pairs.masks] == photos
    assert [mask and mask.name for mask in pairs.masks.values()] == [None] * 4 + masks[::2]
    assert {file.name for file in pairs.unused} == set(masks[1::2])


def test_scenes_of_one_name_are_kept_apart_and_a_raw_twin_is_passed_over(tmp_path):
    for name in ("day/room.jpg", "day/room.NEF", "night/Room.jpg", "night/hall.jpg", "night/hall.png", "night/b.dng"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "night/room-mask.png").touch()
    scenes, unused = scene_files(list_shoot([tmp_path]))
    assert [one.name for one in scenes] == ["day/room", "b", "hall-jpg", "hall-png", "night/Room"]
    assert [bool(one.mask) for one in scenes] == [False] * 4 + [True] and not unused
