"""For each task and base, a short run of `scenemate train` learns a few pictures, and sampling then makes them."""

from dataclasses import replace
from functools import partialmethod

import diffusers
import pytest

from support import learners, pipelines
from support.blocks import EVERYWHERE, MIDDLE, SMALL, VIEW_MEGAPIXELS, Blocks
from support.sittings import BASE
from support.training import trained

# A model that learned nothing has shares of 0, and noise or flat grey has an error of about 0.4.
LEAST_SHARE, MOST_ERROR = 0.4, 0.3

BY_HEART = {"optimizer": "adamw", "batch": 2, "warmup": 5, "ema": 0, "box_weight": 1, "steps": 60}
BY_HEART |= {"drop_references": 0, "drop_prompt": 0, "drop_both": 0, "view_megapixels": VIEW_MEGAPIXELS}
EPSILON = {"learning_rate": 0.002, "noise_shift": 2, "steps": 100}
QUICK = {"learning_rate": 0.01, "noise_shift": 12}  # for a target that holds the picture even at pure noise
PROOF = QUICK | {"base": "proof", "noise_shift": 50, "steps": 30}

COLOUR, GROUND = Blocks(("colour",), EVERYWHERE), Blocks(("ground",), MIDDLE)
SIMPLEST = {"insertion": COLOUR, "subject": COLOUR, "removal": GROUND, "inpainting": GROUND}
OBJECTMATE = "insertion", "subject", "removal"
UNETS = {"SD1.5": learners.SD15, "SD1.5 inpainting": learners.SD15 | {"in_channels": 9}, "SDXL": learners.SDXL}


@pytest.fixture
def on_unet(tmp_path):
    """The settings that train a new base of this family."""

    def settings(family, prediction):
        learners.stable_diffusion(UNETS[family], prediction).save_pretrained(tmp_path / "base")
        return {"base": tmp_path / "base"} | (EPSILON if prediction == "epsilon" else QUICK)

    return settings


def taught(blocks, folder, task, **settings):
    return trained(blocks.write(task, folder / "data"), folder / "run", task=task, **BY_HEART | settings)


def assert_learns(blocks, folder, task, **settings):
    checkpoint = taught(blocks, folder, task, **settings)
    error, shares = blocks.learned(checkpoint)
    assert min(shares.values()) > LEAST_SHARE and error < MOST_ERROR, (shares, error)
    return checkpoint


@pytest.mark.parametrize(
    ("task", "varied"),
    [
        ("insertion", ("colour", "ground", "place")),  # from the reference, the scene and the mask
        ("subject", ("colour", "ground")),  # from the reference and the prompt
        ("removal", ("ground",)),
        ("inpainting", ("ground", "place")),  # its prompt is tested where it is AddMe's base
    ],
)
def test_sd15_with_v_prediction_learns_what_each_of_its_inputs_says(on_unet, tmp_path, task, varied):
    settings = on_unet("SD1.5", "v_prediction") | {"batch": 2 if task == "removal" else 4}
    assert_learns(Blocks(varied), tmp_path, task, **settings)


@pytest.mark.parametrize(
    ("family", "prediction", "task"),
    [
        *(("SD1.5", "epsilon", task) for task in SIMPLEST),
        *(("SDXL", prediction, task) for prediction in ("epsilon", "v_prediction") for task in OBJECTMATE),
        ("SDXL", "epsilon", "inpainting"),
    ],
)
def test_a_whole_unet_learns(on_unet, tmp_path, family, prediction, task):
    assert_learns(SIMPLEST[task], tmp_path, task, **on_unet(family, prediction))


def test_a_unet_learns_from_references_in_the_grid(on_unet, tmp_path):
    assert_learns(COLOUR, tmp_path, "insertion", **on_unet("SDXL", "v_prediction"), form="grid")


@pytest.mark.parametrize("family", ["SD1.5", "SDXL"])
def test_a_lora_on_a_unet_learns(on_unet, tmp_path, family):
    settings = on_unet(family, "epsilon") | {"lora_rank": 8, "learning_rate": 0.007, "noise_shift": 3}
    assert_learns(COLOUR, tmp_path, "insertion", **settings)


def test_a_lora_on_klein_learns(tmp_path, monkeypatch):
    kind = diffusers.Flux2KleinPipeline  # it pads every prompt to 512 tokens, beside 48 of pictures
    monkeypatch.setattr(kind, "encode_prompt", partialmethod(kind.encode_prompt, max_sequence_length=4))
    learners.klein().save_pretrained(tmp_path / "base")
    assert_learns(COLOUR, tmp_path, "insertion", **QUICK, base=tmp_path / "base", lora_rank=8)


@pytest.mark.parametrize("task", ["insertion", "removal"])
def test_the_proof_base_learns_the_scene(tmp_path, task):
    assert_learns(Blocks(("ground",), SMALL), tmp_path, task, **PROOF)


def test_the_proof_base_learns_to_inpaint(tmp_path):
    assert_learns(GROUND, tmp_path, "inpainting", **PROOF | {"steps": 45, "learning_rate": 0.015})


def test_the_proof_base_learns_a_subject_with_muon(tmp_path):
    """It needs hundreds of steps to read a reference or a prompt, so this is one picture."""
    settings = {"optimizer": "muon", "learning_rate": 0.02, "noise_shift": 12, "batch": 1, "steps": 20}
    assert_learns(Blocks(), tmp_path, "subject", **PROOF | settings)


def assert_both_stages_learn(blocks, folder, settings, first_only):
    """Stage two cannot change what a face offers, only what is taken from it.

    So when it is taught the contrary colours, it learns to look away from the face; and taught the same, it does not.
    """
    first = assert_learns(blocks, folder / "first", "addme", **settings | {"learning_rate": 0.01} | first_only)
    second = settings | {"stage": 2, "start_from": first, "learning_rate": 0.2}
    alike, contrary = (
        blocks.learned(taught(lesson, folder / name, "addme", **second))[1]["colour"]
        for name, lesson in (("alike", blocks), ("contrary", replace(blocks, contrary=True)))
    )
    assert alike - contrary > 0.25


@pytest.fixture
def clip(tmp_path):
    pipelines.clip().save_pretrained(tmp_path / "clip")
    return {"face_encoder": tmp_path / "clip"}


@pytest.mark.addme
def test_addme_learns_on_sd15_inpainting(on_unet, clip, tmp_path):
    settings = on_unet("SD1.5 inpainting", "epsilon") | clip | {"noise_shift": 3, "steps": 50}
    assert_both_stages_learn(COLOUR, tmp_path, settings, {"steps": 100})


@pytest.mark.addme
def test_addme_learns_on_a_checkpoint_with_v_prediction(on_unet, clip, tmp_path):
    settings = on_unet("SD1.5", "v_prediction") | clip | {"noise_shift": 50, "steps": 40}
    settings["base"] = assert_learns(COLOUR, tmp_path, "inpainting", **settings)
    # The decay keeps stage one's attention from settling on one token, where it would have no gradient.
    assert_both_stages_learn(COLOUR, tmp_path, settings, {"steps": 60, "weight_decay": 5})


@pytest.mark.addme
def test_addme_learns_on_the_proof_base(tmp_path):
    settings = QUICK | {"base": BASE, "noise_shift": 50, "steps": 20}
    assert_both_stages_learn(Blocks(("colour",), MIDDLE), tmp_path, settings, {"steps": 50})
