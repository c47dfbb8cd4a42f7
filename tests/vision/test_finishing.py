"""Restore Detail on real labelled objects, and layers for retouching."""

import numpy as np
import pytest
import torch

from scenemate.models.arrays import to_float
from scenemate.models.generation.recipes.paste import paste
from scenemate.models.imaging import crop_window
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.split_layers import split_layers
from scenemate.models.io.photo import Photo
from scenemate.models.io.reading import read_photo
from scenemate.models.io.writing import write_photo
from scenemate.models.vision import Subject, View
from scenemate.models.vision.restore.detail import restore_detail
from support import labels, trials
from support.cli import succeeds
from support.photos import backdrop, balls, save_ball
from support.setups import MASK, SCENE


def subject(data, name):
    file, box, _ = labels.LABELLED[name]
    return labels.subject_in(data / "subjects" / file, box)


@pytest.mark.parametrize("name", ["can", "clock", "bowl"])
def test_smeared_lettering_comes_back_6_db_better(data, networks, name):
    assert labels.gain(data, name, seed=10) >= 6


def test_with_another_object_or_the_far_side_nothing_changes(data, networks):
    _, spoiled, place, _ = labels.garbled(data, "can", 10)
    (view,) = subject(data, "can").views
    far = view.image[:, ::-1].copy()
    mirrored = View(far.copy(), view.matte[:, ::-1].copy(), view.box)
    far[100:-40] = np.roll(view.image[100:-40], view.image.shape[1] // 2, axis=1)  # the label, half a turn round
    turned = View(far, view.matte, view.box)
    assert restore_detail(spoiled, place, Subject((*subject(data, "clock").views, mirrored, turned))) is None
    assert restore_detail(spoiled, place, Subject((turned, view))).view == 2


def test_what_stands_in_front_and_what_lies_beyond_the_mask_stay(data, networks):
    _, spoiled, place, label = labels.garbled(data, "bowl", 11)
    finger, mask = Box(place.x + 150, place.y + 200, 90, 200), np.ones(label.shape, np.float32)
    spoiled[finger.slices], mask[:, place.right - 150 :] = (0.6, 0.35, 0.25), 0
    found, result = restore_detail(spoiled, place, subject(data, "bowl"), mask), spoiled.copy()
    result[found.box.slices] = found.pixels
    changed = (result != spoiled).any(axis=2)
    assert changed[label].mean() > 0.5 and not changed[mask == 0].any()
    assert np.abs(result - spoiled)[finger.grown(-4).slices].max() < 0.05


def recombined(scene, subject, shadow, effects):
    image = scene * shadow
    for layer in (effects, subject):
        image = image * (1 - layer[..., 3:]) + layer[..., :3] * layer[..., 3:]
    return image


@pytest.mark.parametrize("source", ["paste", "stitch"])
def test_the_layers_recombine_to_the_result(source):
    if source == "paste":
        scene, result = SCENE, paste(crop_window(SCENE, MASK), balls())
    else:
        random = np.random.default_rng(0)
        trial = trials.draw(backdrop(), backdrop(seed=1) ** 3, random)
        scene, result = trials.batch(trial.scene), trials.run(trial, random)[2]
    layers = split_layers(scene, result.image, result.matte, result.shadow)
    torch.testing.assert_close(
        recombined(scene, layers.subject, layers.shadow, layers.effects), result.image, rtol=0, atol=1e-5
    )
    assert all(one.min() >= -1e-5 and one.max() <= 1 + 1e-5 for one in (layers.subject, layers.shadow, layers.effects))
    assert torch.equal(layers.matte, layers.subject[..., 3]) and torch.equal(layers.matte, result.matte.clip(0, 1))
    in_shadow = (result.shadow > 0.15) & (result.matte == 0)
    assert in_shadow.any() and layers.shadow[in_shadow].mean() < 0.85 and layers.matte[in_shadow].mean() < 0.02


def test_the_command_writes_layers_that_recombine_at_8_bits(tmp_path):
    write_photo(tmp_path / "scene.png", Photo.of(backdrop()))
    save_ball(tmp_path / "ball.png")
    given = "--reference", tmp_path / "ball.png", "--box", "150,110,110,70", "--output", tmp_path / "out.png"
    succeeds("insert", tmp_path / "scene.png", *given, "--layers", "--restore")
    result, *layers = (
        to_float(read_photo(tmp_path / f"{name}.png").pixels)
        for name in ("out", "scene", "out-subject", "out-shadow", "out-effects")
    )
    assert np.abs(recombined(*layers) - result).max() < 2 / 255
