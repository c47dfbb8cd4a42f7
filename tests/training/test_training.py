"""The training loop and its settings, through the real command on a narrow proof network."""

import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import replace
from itertools import groupby

import pytest
import torch
from safetensors.torch import load_file, save_file

from scenemate.models.datasets.examples import Dataset
from scenemate.models.generation.card import read_card
from scenemate.models.training.composition import Composition
from scenemate.models.training.settings import PRESET_FILES, Settings, read_settings
from scenemate.models.training.trainable import model_to_train
from support.cli import ON_CPU, refusal, succeeds
from support.training import ONE_GRADIENT, SMALL, assert_same_gradient, gradient, train_line, trained

MODULE = ["-m", "scenemate.models.cli"]


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rendered") / "data"
    succeeds("dataset", "--rendered", 4, "--output", folder)
    return folder


def start(arguments, log):
    with log.open("w") as file:
        environment = os.environ | {"OMP_NUM_THREADS": "1"} | ON_CPU
        return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, stdout=file, stderr=file)


def task_for(rendered, folder, **settings):
    """The task of a finished run, whose latents it reads."""
    trained(rendered, folder, steps=1, **settings)
    chosen = Settings(**json.loads((folder / "run.json").read_text())["settings"])
    return Composition(model_to_train(chosen, {}), chosen, Dataset.open(rendered), folder / "latents")


def draws(task, count):
    return [task.draw(number % task.count, torch.Generator().manual_seed(number)) for number in range(count)]


def test_two_processes_give_the_gradient_of_one_with_twice_the_batch(rendered, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2", f"--main_process_port={port}"]
    line = train_line(rendered, tmp_path / "two", **ONE_GRADIENT, batch=1, accumulate=2)
    process = start([*launch, *MODULE, *line, "--json"], tmp_path / "log")
    try:
        for name, batch in (("one", 4), ("half", 2)):
            trained(rendered, tmp_path / name, **ONE_GRADIENT, batch=batch)
        assert process.wait(300) == 0, (tmp_path / "log").read_text()
    finally:
        process.terminate()
    assert (tmp_path / "log").read_text().count('"checkpoint"') == 1
    assert json.loads((tmp_path / "two" / "run.json").read_text())["processes"] == 2
    assert_same_gradient(tmp_path / "one", tmp_path / "two")
    assert (gradient(tmp_path / "one") - gradient(tmp_path / "half")).norm() > 0.1 * gradient(tmp_path / "one").norm()


@pytest.mark.parametrize("form", ["grid", "cached"])
def test_accumulation_and_gradient_checkpointing_leave_the_gradient_as_it_is(rendered, tmp_path, form):
    trained(rendered, tmp_path / "plain", **ONE_GRADIENT, form=form, batch=4)
    trained(rendered, tmp_path / "lean", **ONE_GRADIENT, form=form, batch=2, accumulate=2, gradient_checkpointing=True)
    assert_same_gradient(tmp_path / "plain", tmp_path / "lean")


def test_a_killed_run_resumes_to_the_same_weights(rendered, tmp_path):
    killed, settings = tmp_path / "killed", {"schedule": "constant", "warmup": 20, "optimizer": "adamw"}
    process = start([*MODULE, *train_line(rendered, killed, **settings, steps=10_000, save_every=3)], tmp_path / "log")
    while not (killed / "loss.csv").exists():
        assert process.poll() is None, (tmp_path / "log").read_text()
        time.sleep(0.02)
    process.kill()
    process.wait()
    settings["steps"] = len(load_file(killed / "resume.safetensors")["losses"]) + 5  # into a second pass over the data
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as in the killed process: the order of a sum decides its last bit
    try:
        resumed = trained(rendered, killed, "--resume", **settings)
        whole = trained(rendered, tmp_path / "whole", **settings)
    finally:
        torch.set_num_threads(threads)
    for a, b in ((resumed, whole), (killed / "resume.safetensors", tmp_path / "whole" / "resume.safetensors")):
        torch.testing.assert_close(load_file(a), load_file(b), rtol=0, atol=0)


def test_a_run_in_bf16_with_muon_resumes_exactly_and_leaves_its_record(rendered, tmp_path):
    settings = {"schedule": "constant", "precision": "bf16", "save_every": 1, "keep": 2, "background": "blanked"}
    whole = trained(rendered, tmp_path / "whole", **settings, steps=3)
    trained(rendered, tmp_path / "run", **settings, steps=2)
    resumed = trained(rendered, tmp_path / "run", "--resume", **settings, steps=3, samples=1)
    torch.testing.assert_close(load_file(resumed), load_file(whole), rtol=0, atol=0)
    assert sorted(file.name for file in resumed.parent.glob("*.*")) == [
        *("loss.csv", "loss.png", "resume.safetensors", "run.json", "samples-0000003.png"),
        *("step-0000002.safetensors", "step-0000003.safetensors"),
    ]
    card, state = read_card(resumed), load_file(resumed.with_name("resume.safetensors"))
    assert (card.task, card.form, card.cell, card.background) == ("insertion", "cached", 64, "blanked")
    assert (card.made["step"], card.made["dataset"]["backgrounds"], card.made["settings"]["batch"]) == (
        3,
        "rendered",
        2,
    )
    first = load_file(resumed)["conv_in.weight"]
    assert torch.equal(first, state["0.average"].half()) and not torch.equal(first, state["0.weight"].half())
    exact = trained(rendered, tmp_path / "fp32", **settings | {"precision": "fp32"}, steps=1).with_name("loss.csv")
    losses = [float(file.read_text().splitlines()[1][2:]) for file in (exact, resumed.with_name("loss.csv"))]
    assert 0 < abs(losses[0] - losses[1]) < 0.02 * losses[0]


def test_a_non_finite_loss_stops_the_run_and_keeps_the_last_good_checkpoint(rendered, tmp_path):
    good = trained(rendered, tmp_path, save_every=1, schedule="constant")
    before = {file: file.read_bytes() for file in tmp_path.glob("*.safetensors")}
    for file in (tmp_path / "latents" / "train").rglob("*.safetensors"):  # as from a VAE that overflowed
        save_file({name: one * torch.inf for name, one in load_file(file).items()}, file, {"prompt": ""})
    message = refusal(*train_line(rendered, tmp_path, save_every=1, schedule="constant", steps=9), "--resume")
    assert "not finite at step 3" in message and good.name in message
    assert {file: file.read_bytes() for file in tmp_path.glob("*.safetensors")} == before


def test_an_earlier_run_is_neither_overwritten_nor_resumed_as_another(rendered, tmp_path):
    checkpoint = trained(rendered, tmp_path / "run", steps=1)
    content = checkpoint.read_bytes()
    assert "--resume" in refusal(*train_line(rendered, tmp_path / "run"))
    assert "seed was 0 and is 1" in refusal(*train_line(rendered, tmp_path / "run", seed=1), "--resume")
    succeeds("dataset", "--rendered", 2, "--seed", 1, "--output", tmp_path / "other")
    assert "the dataset was" in refusal(*train_line(tmp_path / "other", tmp_path / "run"), "--resume")
    assert "exists already" in refusal(*train_line(rendered, tmp_path / "other"), "--resume")
    assert checkpoint.read_bytes() == content


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"lerning_rate": 1}, "Did you mean 'learning_rate'?"),
        ({"form": "cache"}, "'grid' or 'cached'"),
        ({"steps": "many"}, "steps is 'many'"),
        ({"cell": 100}, "multiple of 16"),
        ({"precision": "fp16"}, "cannot train in fp16"),
        ({"batch": 13}, "Too few recurrences"),
        ({"lora_rank": 4}, "Set lora_rank to 0"),
        ({"start_from": "missing.safetensors"}, "cannot be read"),
    ],
)
def test_a_mistake_is_said_before_anything_is_written(rendered, tmp_path, settings, words):
    assert words in refusal(*train_line(rendered, tmp_path / "run", **settings))
    assert not (tmp_path / "run").exists()


def test_a_settings_file_from_notepad_goes_over_the_preset_and_under_the_command_line(tmp_path):
    file = tmp_path / "run.toml"
    file.write_bytes("\ufeff# für später\r\nsteps = 7\r\nbatch = 3\r\nbase = 'D:\\models\\sd'\r\n".encode())
    settings = read_settings("24gb", file, ["batch=5", "learning_rate=2e-4"])
    assert (settings.lora_rank, settings.steps, settings.batch, settings.base) == (64, 7, 5, "D:\\models\\sd")
    assert settings.learning_rate == 2e-4
    file.write_text("[training]\nsteps = 7")
    assert "no setting 'training'" in refusal("train", "data", "--output", "run", "--settings", file)


def test_every_preset_is_valid_and_the_papers_has_its_grid_loss_and_rates():
    presets = {file.stem: read_settings(file.stem) for file in PRESET_FILES.values()}
    paper = presets["paper"]
    assert presets.keys() == {"paper", "24gb", "klein", "addme", "proof"}
    assert (paper.form, paper.lora_rank, paper.background, paper.box_weight, paper.noise_shift) == (
        "grid",
        0,
        "whole",
        1,
        1,
    )
    assert paper.drop_references == paper.drop_prompt == 0.1


@pytest.mark.parametrize(("name", "prompts_dropped"), [("insertion", 0), ("subject", 0.1)])
def test_references_and_prompts_are_dropped_at_the_papers_rates(rendered, tmp_path, name, prompts_dropped):
    conditions = [one.condition for one in draws(task_for(rendered, tmp_path, task=name), 600)]
    bare = torch.tensor([not one.references for one in conditions])
    mute = torch.tensor([name == "subject" and not one.text["context"].any() for one in conditions])
    assert [bare.float().mean(), mute.float().mean()] == pytest.approx([0.1, prompts_dropped], abs=0.035)
    assert not (bare & mute).any()
    assert all((one.scene is not None) == (name == "insertion") for one in conditions)


def test_the_grid_holds_the_noisy_target_and_clean_references_and_the_loss_is_on_the_target(rendered, tmp_path):
    task, seen = task_for(rendered, tmp_path, form="grid", box_weight=1), []
    draw = next(one for one in draws(task, 30) if len(one.condition.references) == 2)
    task.trained.register_forward_hook(lambda _, given, output: seen.extend([given[0][0], output.sample[0]]))
    loss, (grid, output) = task([draw]), seen
    assert torch.equal(grid[:, :16, :16], torch.cat([draw.noisy, draw.condition.scene]))
    assert torch.equal(torch.stack([grid[:12, :16, 16:], grid[:12, 16:, :16]]), torch.stack(draw.condition.references))
    assert not grid[:, 16:, 16:].any() and not grid[12:, 16:].any() and not grid[12:, :, 16:].any()
    torch.testing.assert_close(loss, (output[:, :16, :16] - draw.wanted).square().mean())


def test_the_cache_equals_training_at_every_step_and_both_keep_pictures_apart(rendered, tmp_path):
    task, passes = task_for(rendered, tmp_path), []
    drawn = sorted(draws(task, 30), key=lambda one: len(one.condition.references))
    alike = [list(same)[:2] for _, same in groupby(drawn, lambda one: len(one.condition.references))]
    batch, model = [one for pair in alike for one in pair], task.diffusion
    assert len(batch) == 8  # two each with none, one, two and three references
    task.trained.register_forward_hook(lambda *_: passes.append(1))
    conditions, noisy = [one.condition for one in batch], [one.noisy for one in batch]
    with torch.no_grad():
        caches = [model.predictor(conditions[first : first + 2]) for first in range(0, 8, 2)]
        for step in (900.0, 20.0):
            times = torch.full((8,), step)
            cached = [one for n, cache in enumerate(caches) for one in cache(noisy[2 * n : 2 * n + 2], times[:2])]
            taught = model.predict_once(conditions, noisy, times)
            bare = model.predict_once([replace(one, references=()) for one in conditions], noisy, times)
            torch.testing.assert_close(cached, taught, rtol=0, atol=1e-5)
            differs = (torch.stack(bare) - torch.stack(taught)).flatten(1).abs().amax(1) > 1e-3
            assert differs.tolist() == [False] * 2 + [True] * 6
            alone = model.predictor(conditions[-1:])(noisy[-1:], times[:1])
            torch.testing.assert_close(alone, taught[-1:], rtol=0, atol=1e-5)
    assert len(passes) == 3 + 2 * (4 + 1 + 1 + 2)  # the three caches were filled once


def test_added_input_channels_start_at_zero_also_from_another_tasks_checkpoint(rendered, tmp_path):
    subject = trained(rendered, tmp_path, task="subject", steps=1)
    for start_from in ("", str(subject)):
        settings = Settings(**SMALL, base="proof", start_from=start_from)
        weight = model_to_train(settings, {}).base.denoiser.conv_in.weight
        assert weight.shape[1] == 25 and weight[:, :12].any() and not weight[:, 12:].any()
    assert torch.equal(weight[:, :12].half(), load_file(subject)["conv_in.weight"])
