"""A step's gradient however it is divided, running out of memory, and what a step asks of its device."""

import weakref

import pytest
import torch

from scenemate.models.inference.diffusion_model import DiffusionModel
from scenemate.models.inference.objectmate_model import ObjectMateModel
from scenemate.models.training import passes
from scenemate.models.training.composition import Composition
from scenemate.models.training.passes import divisions
from scenemate.models.training.settings import Settings, read_settings
from support import learners
from support.cli import refusal, succeeds
from support.operators import second_step
from support.training import ONE_GRADIENT, SMALL, assert_same_gradient, train_line, trained

FULL = "CUDA out of memory. Tried to allocate 2.00 GiB."


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("passes") / "data"
    succeeds("dataset", "--rendered", 2, "--held-out", 0, "--output", folder)
    return folder


@pytest.fixture(scope="module")
def sdxl(data):
    """The settings of a LoRA on a small SDXL. A step's seven examples have from no references to three."""
    learners.stable_diffusion(learners.SDXL, "epsilon").save_pretrained(data.with_name("sdxl"))
    return {"base": str(data.with_name("sdxl")), "lora_rank": 4, "drop_references": 0.3, "batch": 1, "accumulate": 7}


@pytest.fixture(scope="module")
def one_by_one(data, sdxl):
    return trained(data, data.with_name("one by one"), **ONE_GRADIENT, **sdxl).parent


def small_gpu(monkeypatch, fits):
    """A device that fills up at the end of a backward pass, when most gradients are written. Returns what was tried."""
    tried, held, forward = [], [], Composition.forward

    def fail(_):
        raise torch.OutOfMemoryError(FULL)

    def limited(task, draws):
        assert not any(one() for one in held), "a failed pass still holds its memory"
        tried.append((len(draws), task.trained.is_gradient_checkpointing))
        if fits(tried):
            return forward(task, draws)
        with task.trained.conv_in.register_forward_hook(lambda _, __, output: output.register_hook(fail) and None):
            loss = forward(task, draws)
        activations = torch.zeros(1)  # they live as long as the pass's graph does
        held.append(weakref.ref(activations))
        loss.register_hook(lambda _, kept=activations: None)
        return loss

    monkeypatch.setattr(passes, "limit_memory", lambda _: True)
    monkeypatch.setattr(Composition, "forward", limited)
    return tried


@pytest.mark.parametrize(
    ("fits", "expected"),
    [
        (lambda _: True, [(7, False)]),
        (lambda tried: tried[-1][1], [(7, False), (7, True)]),
        (
            lambda tried: tried[-1][0] <= 3,
            [(7, False), (7, True), (4, False), (4, True), (3, False), (3, False), (1, False)],
        ),
        (lambda tried: len(tried) in (3, 5, 6), [(7, False), (7, True), (4, False), (3, False), (4, True), (3, True)]),
    ],
    ids=["all at once", "checkpointed", "uneven passes", "full in a later pass"],
)
def test_what_fits_is_taken_and_gives_the_same_gradient(data, sdxl, one_by_one, monkeypatch, tmp_path, fits, expected):
    tried = small_gpu(monkeypatch, fits)
    trained(data, tmp_path, **ONE_GRADIENT, **sdxl, gradient_checkpointing=True)
    assert tried == expected
    assert_same_gradient(one_by_one, tmp_path)


def test_a_gpu_that_is_too_small_is_said_and_the_run_resumes_on_another(data, sdxl, monkeypatch, tmp_path):
    settings = sdxl | {"accumulate": 2, "steps": 3, "save_every": 2, "gradient_checkpointing": True}
    tried = small_gpu(monkeypatch, lambda tried: len(tried) in (2, 3) or len(tried) > 6)
    assert "out of memory with 1 at once, checkpointed" in refusal(*train_line(data, tmp_path, **settings))
    assert tried == [(2, False), *[(2, True)] * 3, (1, False), (1, True)]  # what fitted is kept from step to step
    assert trained(data, tmp_path, "--resume", **settings, fit_memory=False).name == "step-0000003.safetensors"
    assert tried[6:] == [(1, True)] * 2


def test_another_error_is_not_taken_for_a_full_gpu(data, sdxl, monkeypatch, tmp_path):
    tried = small_gpu(monkeypatch, lambda _: torch.zeros(2) + torch.zeros(3))
    with pytest.raises(RuntimeError, match="size of tensor"):
        trained(data, tmp_path, **sdxl)
    assert len(tried) == 1


def test_klein_takes_one_example_at_a_time_and_checkpointing_can_be_forbidden():
    assert list(map(str, divisions(read_settings("klein"), False))) == ["1 at once", "1 at once, checkpointed"]
    never = divisions(Settings(batch=2, accumulate=2, gradient_checkpointing=False), True)
    assert list(map(str, never)) == ["4 at once", "2 at once", "1 at once"]


def test_one_pass_with_the_references_gives_the_gradient_of_the_cache(data, sdxl, one_by_one, monkeypatch, tmp_path):
    monkeypatch.setattr(ObjectMateModel, "predict_once", DiffusionModel.predict_once)
    trained(data, tmp_path, **ONE_GRADIENT, **sdxl)
    assert_same_gradient(one_by_one, tmp_path)


def test_the_host_waits_once_in_a_step_and_attention_has_no_mask(data, sdxl, tmp_path):
    settings = Settings(**SMALL | sdxl | {"cell": 64, "batch": 7, "accumulate": 1})
    counts = second_step(data, tmp_path, settings)
    assert counts["attention"] > 2 and not counts["masked attention"]
    assert second_step(data, tmp_path, settings, "meta")["waits"] == 1
