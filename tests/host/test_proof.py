"""Trained models, from subject to stitch, through ComfyUI's HTTP API, on objects that they never saw."""

import numpy as np
import pytest
import torch

from scenemate.models.imaging.pixels import grow
from support.objectmate import bench_with
from support.odds import assert_rate
from support.proof import CHANCE, caption_of, trial
from support.setups import Setup, close, differs, distance, window

pytestmark = pytest.mark.proof
TRIALS = [trial(number) for number in range(20)]
# As benchmarks/proof_table.py and subject_proof.py measure them. 50 right of 50 is taken as 98%.
FORM = {"insertion-grid": 0.9, "insertion-cached": 0.96}
COLOURS = {"insertion-grid": 0.92, "insertion-cached": 0.98}
SUBJECTS_FORM, SUBJECTS_COLOURS, CAPTION = 0.59, 0.81, 0.99
SUBJECT_TRIALS = 34  # its rate is nearer to chance


def share(results):
    return np.mean(list(results))


@pytest.fixture(scope="module", params=["insertion-grid", "insertion-cached"])
def checkpoint(request):
    return request.param


@pytest.fixture(scope="module")
def inserted(host, checkpoint):
    bench = bench_with(host, checkpoint)
    pictures = bench.pictures(bench.insert(one, seed=number)[0] for number, one in enumerate(TRIALS))
    return list(zip(TRIALS, pictures, strict=True))


def test_the_result_has_the_shape_the_pattern_and_the_colours_of_its_own_object(inserted, checkpoint):
    assert_rate((one.has_its_form(result) for one, result in inserted), FORM[checkpoint], CHANCE)
    assert_rate((one.has_its_colours(result) for one, result in inserted), COLOURS[checkpoint], CHANCE)


def test_with_the_references_dropped_it_is_near_chance(host, checkpoint):
    bench = bench_with(host, checkpoint)
    # γI = 0 leaves the branch without references. No subject enters it, so all the scenes can go as one batch.
    scenes, masks = (bench.give(torch.cat([getattr(one, part) for one in TRIALS])) for part in ("scene", "mask"))
    (results,) = bench.values(bench.insert(TRIALS[0], scene=scenes, mask=masks, reference_guidance=0)[0])
    pairs = list(zip(TRIALS, results.numpy(), strict=True))
    assert_rate((one.has_its_form(result) for one, result in pairs), CHANCE, FORM[checkpoint])
    assert_rate((one.has_its_colours(result) for one, result in pairs), CHANCE, COLOURS[checkpoint])


def test_it_lands_in_the_box_and_nothing_changes_beyond_the_reach(inserted):
    assert share(one.overlap(result) > 0.6 for one, result in inserted) >= 0.9
    for one, result in inserted:
        beyond = ~grow(one.mask[0].numpy() > 0, 0.5 * one.take.box.area**0.5 + 3)
        assert np.array_equal(result[beyond], one.truth.background[beyond])


def test_it_darkens_the_ground_where_the_true_shadow_is_and_not_on_the_other_side(inserted):
    shades = [one.shade(result) for one, result in inserted]
    assert share(shadow > 0.1 and opposite < shadow / 2 for shadow, opposite in shades) >= 0.9
    assert np.mean(shades, axis=0)[0] > 0.25


def test_the_subject_model_follows_both_the_prompt_and_the_references(host):
    bench, trials = bench_with(host, "subject-cached"), [trial(number) for number in range(SUBJECT_TRIALS)]
    pictures = bench.pictures(
        bench.add(
            "SceneMateGenerate", **bench.models, subject=bench.subject(one), prompt=one.take.stage.caption, seed=n
        )[0]
        for n, one in enumerate(trials)
    )
    made = list(zip(trials, pictures, strict=True))
    assert_rate((caption_of(picture) == one.take.stage.caption for one, picture in made), CAPTION, 1 / 15)
    form, colours = zip(*(one.shown_in(picture) for one, picture in made), strict=True)
    assert_rate(form, SUBJECTS_FORM, CHANCE)
    assert_rate(colours, SUBJECTS_COLOURS, CHANCE)


def test_remove_takes_the_object_and_its_shadow(host):
    bench, trials = bench_with(host, "removal"), TRIALS[:10]
    scenes = bench.give(torch.from_numpy(np.stack([one.truth.image for one in trials])))
    masks = bench.give(torch.from_numpy(np.stack([one.truth.matte for one in trials])))
    (results,) = bench.values(bench.add("SceneMateRemove", **bench.models, scene=scenes, mask=masks)[0])
    for part in ("matte", "shadow"):
        left = []
        for truth, result in zip((one.truth for one in trials), results.numpy(), strict=True):
            where = getattr(truth, part) > 0.3
            after, before = (np.abs(image - truth.background)[where].mean() for image in (result, truth.image))
            left.append(after / before)
        assert np.mean(left) < 0.25, part


def test_remove_shows_an_edit_model_the_outlined_window_and_refuses_an_inpainting_model(host):
    setup = Setup(host)
    name, given = setup.record(), {"scene": setup.scene, "mask": setup.mask, "resolution": 128, "steps": 1}
    image, scene = setup.values(setup.add("SceneMateRemove", **setup.models | given)[0], setup.scene)
    (call,) = host.taken(name)["model"]
    assert len(call["named"]["ref_latents"]) == 1
    beyond = window(task="removal").crops[0].bounds.x  # the columns to the left of a removal's reach
    assert not torch.equal(image, scene) and beyond > 0 and torch.equal(image[:, :, :beyond], scene[:, :, :beyond])
    setup = Setup(host, "FLUX Fill")
    assert "leave the shadow" in setup.error(setup.add("SceneMateRemove", **setup.models | given)[0])


def test_a_stock_samplers_cfg_is_the_reference_guidance(host, checkpoint):
    bench = bench_with(host, checkpoint)
    made = bench.conditioning(TRIALS[0])
    sides = {"model": made[0], "positive": made[1], "negative": made[2], "latent_image": made[3]}
    settings = {"seed": 1, "steps": 4, "cfg": 2, "sampler_name": "euler", "scheduler": "simple", "denoise": 1}
    links = bench.add("KSampler", **sides, **settings)[0], bench.sample(made), bench.sample(made, reference_guidance=1)
    stock, ours, unguided = (one["samples"] for one in bench.values(*links))
    assert close(stock, ours) and differs(stock, unguided, distance(stock, ours), 0.01)


def test_the_cache_is_made_once_a_run_and_equals_recomputing_it_at_every_step(host):
    bench = bench_with(host, "insertion-cached")
    bench.models["model"] = bench.add("ProbeTimesteps", model=bench.models["model"], name="timesteps")[0]
    made, sigmas, latent = bench.conditioning(TRIALS[0]), torch.tensor([12.0, 5, 2, 0]), None
    (whole,) = bench.values(bench.sample(made, bench.give(sigmas)))
    assert host.taken("timesteps").count([0, 0, 0]) == 1
    for step in range(3):  # each step is a run of its own
        latent = bench.sample(made, bench.give(sigmas[step : step + 2]), latent, None if step else 1)
    assert close(bench.values(latent)[0]["samples"], whole["samples"])
    assert host.taken("timesteps").count([0, 0, 0]) == 1 + 3


def test_two_subjects_sampled_in_turn_never_share_a_cache(host):
    bench = bench_with(host, "insertion-cached")

    def sampled(subject):
        """In the same scene, with the same model and seed."""
        made = bench.conditioning(TRIALS[0], subject=bench.subject(TRIALS[subject]))
        return bench.values(bench.sample(made))[0]["samples"]

    first, second, first_again, second_again = map(sampled, (0, 1, 0, 1))
    assert torch.equal(first, first_again) and torch.equal(second, second_again) and differs(first, second, least=0.1)


def test_a_checkpoint_that_is_used_otherwise_than_it_was_trained_says_so(host):
    bench = bench_with(host, "insertion-cached")
    run = host.run(bench.graph.ending_in(bench.insert(TRIALS[0], resolution=96, prompt="turned", steps=1)[0]))
    assert ["trained at 64×64" in run.notes[0], "no prompt" in run.notes[1]] == [True, True]
    assert "Use it to Insert" in bench.error(bench.add("SceneMateRemove", **bench.models, **bench.place(TRIALS[0]))[0])
    assert "Set it to 'auto'" in bench.error(bench.insert(TRIALS[0], preset="SDXL")[0])


@pytest.mark.parametrize("name", ["../checkpoints/sd_xl_base_1.0.safetensors", "pickled.ckpt"])
def test_a_name_that_comes_over_a_link_is_held_to_the_folders_safetensors(host, name):
    bench = bench_with(host, "removal")
    (host.base / "models" / "objectmate" / "pickled.ckpt").touch()
    bench.graph.inputs_of("SceneMateLoadObjectMate")["checkpoint"] = bench.give(name)
    assert "There is no safetensors file" in bench.error(bench.models["model"])
