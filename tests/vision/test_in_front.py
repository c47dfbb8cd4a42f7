"""Things in front, on Middlebury's motorcycle with its measured depth; chains; and the notes on what will show."""

import cv2
import numpy as np
import pytest
import torch
from skimage import data

from scenemate.models.errors import InputError
from scenemate.models.generation.plan import Request
from scenemate.models.generation.presets import PRESETS
from scenemate.models.generation.recipes.paste import paste
from scenemate.models.generation.visibility import FLOATING_NOTE, HIDDEN_NOTE
from scenemate.models.imaging import crop_window
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from scenemate.models.inference.steps import Company, planned
from scenemate.models.io.photo import Photo
from scenemate.models.io.reading import read_photo
from scenemate.models.vision import Click, Reference, make_subject, things_in_front
from support.cli import refusal, succeeds
from support.photos import ball, balls, save_ball
from support.samples import launch_pad, saved

PHOTO, _, DISPARITY = data.stereo_motorcycle()
DISPARITY = np.where(np.isfinite(DISPARITY), DISPARITY, np.nan).astype(np.float32)
SCENE, PLACE = Photo(PHOTO).tensor(), Box(60, 120, 330, 205)
MASK = box_mask((741, 500), [[PLACE]])
TANK, TYRE, SHELF, FLOOR, BETWEEN_SPOKES = (400, 195), (660, 420), (560, 60), (400, 470), (630, 396)


def at(mask, *pixels):
    return [round(float(mask[y, x])) for x, y in pixels]


@pytest.mark.parametrize(
    "depth",
    [DISPARITY, 1 - DISPARITY / 70, 3000 / (DISPARITY + 31), cv2.resize(np.nan_to_num(DISPARITY), (370, 250))],
    ids=["disparity", "black is near", "distance", "half the size"],
)
def test_any_depth_map_puts_what_is_nearer_in_front_with_its_holes_and_never_the_floor(depth):
    protect = things_in_front(SCENE, depth=torch.from_numpy(depth), mask=MASK)[0]
    assert at(protect, TANK, TYRE, SHELF, FLOOR, BETWEEN_SPOKES) == [1, 1, 0, 0, 0]
    assert protect[460:, 150:].mean() < 0.01


def test_the_subject_steps_back_or_comes_forward():
    depth, near = torch.from_numpy(DISPARITY), box_mask((741, 500), [[Box(300, 300, 150, 190)]])
    found = (things_in_front(SCENE, depth=depth, mask=near, step_back=step)[0] for step in (0, 0.4))
    assert [at(one, TANK, FLOOR) for one in found] == [[0, 0], [1, 0]]


def test_one_click_takes_the_whole_motorcycle_as_its_depth_has_it(networks):
    clicked = things_in_front(SCENE, [Click(*TYRE)], networks=networks)[0] > 0.5
    truth = things_in_front(SCENE, depth=torch.from_numpy(DISPARITY), mask=MASK)[0] > 0.5
    assert (clicked & truth).sum() / (clicked | truth).sum() > 0.8


def test_what_cannot_say_what_is_in_front_is_refused():
    flat = torch.full((500, 741), 0.5)
    for options, said in (
        ({"clicks": [Click(741, 5)]}, "outside the scene"),
        ({"clicks": [Click(5, 5, False)]}, "Every click removes"),
        ({"depth": flat}, "needs the placement"),
        ({"depth": flat, "mask": MASK}, "one flat tone"),
        ({"depth": flat.T, "mask": MASK}, "depth map"),
        ({"depth": SCENE, "mask": MASK}, "in colours"),
    ):
        with pytest.raises(InputError, match=said):
            things_in_front(SCENE, **options)


def test_the_command_puts_the_subject_behind_a_click_or_a_depth_map(tmp_path):
    save_ball(tmp_path / "ball.png")
    depth = saved(tmp_path / "depth.png", np.uint16(np.nan_to_num(DISPARITY) * 900))
    line = ["insert", saved(tmp_path / "scene.png", PHOTO), "--reference", tmp_path / "ball.png"]
    line += ["--box", "250,100,230,225", "--output", tmp_path / "out.png"]
    for options in (("--behind", "660,420"), ("--depth", depth)):
        succeeds(*line, *options)
        assert at((read_photo(tmp_path / "out.png").pixels != PHOTO).any(axis=2), TANK, (300, 170)) == [0, 1]
    assert "--depth FILE" in refusal(*line, "--step-back", "0.1")


def test_in_a_chain_of_commands_the_third_keeps_clear_of_the_first(tmp_path):
    save_ball(tmp_path / "ball.png")
    saved(tmp_path / "0.png", launch_pad())
    for step, box in enumerate(("100,300,100,100", "400,300,100,100", "140,290,100,100"), 1):
        line = ["insert", tmp_path / f"{step - 1}.png", "--reference", tmp_path / "ball.png", "--box", box]
        line += ["--output", tmp_path / f"{step}.png", "--save-protect", tmp_path / f"mask{step}.png"]
        succeeds(*line, *(["--protect", tmp_path / f"mask{step - 1}.png"] if step > 1 else []))
    changed = (read_photo(tmp_path / "3.png").pixels != read_photo(tmp_path / "2.png").pixels).any(axis=2)
    assert at(changed, (175, 330), (215, 330)) == [0, 1]


def notes_of(subject, place, protected=None):
    """Those of a paste, which a model's plan must have too."""
    window = crop_window(SCENE, *(box_mask((741, 500), [[box]]) for box in (place, protected) if box), resolution=128)
    plan = planned(PRESETS["FLUX.2 klein"], window, subject, Company(), Request(view_megapixels=0.02), None)
    assert set(plan.notes) == set(paste(window, subject).notes)
    return plan.notes


def test_a_subject_that_is_mostly_hidden_gets_a_note():
    place = Box(200, 200, 100, 100)
    assert notes_of(balls(), place, Box(200, 200, 75, 100)) == (HIDDEN_NOTE,)
    assert notes_of(balls(), place, Box(200, 200, 45, 100)) == ()


def test_a_bust_gets_a_note_unless_its_cut_edge_is_out_of_sight():
    bust, place = make_subject([Reference.of("bust", ball()[:80])]), Box(200, 200, 100, 100)
    assert notes_of(bust, place) == (FLOATING_NOTE,)
    assert notes_of(bust, place.moved(0, 200)) == notes_of(bust, place, Box(180, 285, 140, 50)) == ()
    carton = np.pad(np.ones((60, 60, 4), np.float32), ((0, 0), (5, 5), (0, 0)))
    assert notes_of(make_subject([Reference.of("carton", carton)]), place) == ()
