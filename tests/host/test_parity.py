"""For the same weights and inputs, diffusers and ComfyUI give the same result."""

from dataclasses import replace

import pytest
import torch
from diffusers.loaders import single_file_utils as converters
from safetensors.torch import load_file

from scenemate.models.generation.card import read_card
from scenemate.models.generation.plan import Request
from scenemate.models.generation.recipes import plan_generation, plan_insertion
from scenemate.models.imaging import crop_window
from scenemate.models.inference.checkpoints import load_model
from scenemate.models.inference.sampler import sample
from scenemate.models.training.settings import Settings
from scenemate.models.training.trainable import model_to_train
from support import pipelines
from support.cli import succeeds
from support.objectmate import Bench, bench_with, install
from support.parity import BOLD, host_weights, load_on_cpu, on_hosts_encoders
from support.proof import WEIGHTS, trial
from support.setups import Setup, close, differs, distance
from support.training import trained

pytestmark = pytest.mark.families
HOST_FILES = {"SD1.5": "v1-5-pruned-emaonly-fp16.safetensors", "SDXL": "sd_xl_base_1.0.safetensors"}
TRIAL, PROMPT = replace(trial(0), references=trial(0).references[:2]), "on sand at dusk"
KLEIN_REQUEST = Request(pose="free", view_megapixels=0.01)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """A dataset of one object."""
    folder = tmp_path_factory.mktemp("rendered") / "data"
    succeeds("dataset", "--rendered", 1, "--output", folder)
    return folder


def as_in_training(checkpoint):
    """The network with its LoRA as peft's layers, not merged as it is for sampling."""
    settings = Settings(**read_card(checkpoint).made["settings"] | {"start_from": str(checkpoint)})
    return model_to_train(settings, {})


def window_of(side):
    return crop_window(TRIAL.scene, TRIAL.mask, resolution=side, square=True)


def plan_and_nodes(network, bench, side):
    if network.card.task == "subject":
        given = {"subject": bench.subject(TRIAL), "prompt": PROMPT, "width": side, "height": side + 16, "steps": 2}
        plan = plan_generation(network.preset, TRIAL.subject(), (side, side + 16), Request(PROMPT))
        return plan, bench.add("SceneMateSubjectConditioning", **bench.models, **given)
    return plan_insertion(network.preset, TRIAL.subject(), window_of(side), Request()), bench.conditioning(
        TRIAL, side, steps=2
    )


def bench_for(host, checkpoint, family):
    bench = bench_with(host, install(host, checkpoint, f"{checkpoint.parent.name}.safetensors"), HOST_FILES[family])
    bench.models["clip"] = bench.add("ProbeSmallTextEncoder", family=family.lower().replace(".", ""))[0]
    return bench


def assert_parity(host, checkpoint):
    network = as_in_training(checkpoint)
    family = network.card.family
    on_hosts_encoders(network, host, ("checkpoints", HOST_FILES[family]), family.lower().replace(".", ""))
    bench = bench_for(host, checkpoint, family)
    plan, made = plan_and_nodes(network, bench, 64)
    ours, (theirs,) = sample(network, plan, seed=1, steps=2), bench.values(bench.sample(made))
    fewer = sample(network, replace(plan, references=plan.references[:1]), seed=1, steps=2)
    assert close(ours, theirs["samples"]) and differs(fewer, ours, distance(ours, theirs["samples"]))


@pytest.mark.proof
@pytest.mark.parametrize("name", ["insertion-grid", "insertion-cached", "subject-cached"])
def test_the_proof_models_give_the_same_picture(host, name):
    network, bench = load_model(str(WEIGHTS / f"{name}.safetensors")), bench_with(host, name)
    plan, made = plan_and_nodes(network, bench, 64)
    (theirs,) = bench.values(bench.add("VAEDecode", samples=bench.sample(made), vae=bench.models["vae"])[0])
    assert close(sample(network, plan, seed=1, steps=2), theirs)


@pytest.mark.parametrize(
    ("unet", "prediction", "task"),
    [(pipelines.SD15, "epsilon", "insertion"), (pipelines.SDXL, "v_prediction", "subject")],
    ids=["SD1.5", "SDXL"],
)
def test_a_whole_unet_with_a_cache(host, pair, tmp_path, unet, prediction, task):
    pipelines.stable_diffusion(unet, prediction).save_pretrained(tmp_path / "base")
    settings = BOLD | {"base": tmp_path / "base", "task": task, "learning_rate": 1e-3}
    assert_parity(host, trained(pair, tmp_path / task, **settings))


@pytest.fixture(scope="module")
def sdxl_lora(host, pair, tmp_path_factory):
    """On the host's own SDXL, for which it has a ControlNet and a LoRA."""
    folder, pipeline = tmp_path_factory.mktemp("sdxl"), pipelines.stable_diffusion(pipelines.HOSTS_SDXL)
    weights = host_weights(host, "checkpoints", HOST_FILES["SDXL"])
    pipeline.unet.load_state_dict(converters.convert_ldm_unet_checkpoint(weights, pipeline.unet.config))
    pipeline.save_pretrained(folder / "base")
    return trained(pair, folder / "lora", **BOLD, base=folder / "base", lora_rank=4, form="grid")


def test_a_lora_on_a_unet(host, sdxl_lora):
    assert {name.split(".")[-2] for name in load_file(sdxl_lora)} == {"lora_A", "lora_B", "conv_in"}
    assert_parity(host, sdxl_lora)
    wrong = bench_for(host, sdxl_lora, "SD1.5")
    assert "does not fit this base" in wrong.error(wrong.models["model"])


def test_the_bases_loras_apply_and_its_controlnets_act_on_the_targets_cell_alone(host, sdxl_lora):
    bench = bench_for(host, sdxl_lora, "SDXL")
    bench.models["model"], name = bench.graph.recorded(bench.models["model"])
    made = bench.conditioning(TRIAL, 80, steps=1)  # 10 cells, then 5, then 3; the grid has 20, 10 and 5
    hint = {"image": bench.give(torch.rand(1, 80, 80, 3)), "strength": 1, "start_percent": 0, "end_percent": 1}
    control = bench.add("ControlNetLoader", control_net_name="controlnet-depth-sdxl-1.0.safetensors")[0]
    applied = bench.add("ControlNetApplyAdvanced", positive=made[1], negative=made[2], control_net=control, **hint)
    styled = bench.add("LoraLoaderModelOnly", model=made[0], lora_name="style.safetensors", strength_model=1)[0]
    (controlled,) = bench.values(bench.sample([made[0], applied[0], applied[1], made[3], made[4]]))
    residuals = host.taken(name)["network"][0]["arguments"][4]
    plain, with_style = bench.values(bench.sample(made), bench.sample([styled, *(made[n] for n in range(1, 5))]))
    assert all(differs(one["samples"], plain["samples"]) for one in (controlled, with_style))
    assert {one.shape[2] for one in residuals["output"]} == {20, 10, 5}
    for one in residuals["output"]:
        side = (one.shape[2] + 1) // 2
        assert one[..., :side, :side].count_nonzero() == one.count_nonzero() > 0


def test_a_lora_for_klein_goes_through_the_stock_loader_with_no_key_left_over(host, pair, tmp_path):
    pipeline, weights = pipelines.klein(), host_weights(host, "diffusion_models", "flux-2-klein-4b-fp8.safetensors")
    weights = {name.replace("_norm.weight", "_norm.scale"): one for name, one in weights.items()}
    pipeline.transformer.load_state_dict(converters.convert_flux2_transformer_checkpoint_to_diffusers(weights))
    pipeline.save_pretrained(tmp_path / "base")
    settings = BOLD | {"base": tmp_path / "base", "lora_rank": 4, "learning_rate": 0.1, "gradient_checkpointing": True}
    lora = trained(pair, tmp_path / "run", **settings, samples=1, view_megapixels=KLEIN_REQUEST.view_megapixels)

    setup = Setup(host)
    setup.load_lora(install(host, lora, "inserts.safetensors", "loras").removesuffix(".safetensors"))
    bench = Bench(host, setup.graph, setup.models)
    made = bench.conditioning(TRIAL, view_megapixels=KLEIN_REQUEST.view_megapixels)
    theirs, patched = bench.values(bench.sample(made), bench.add("ProbePatches", model=made[0], after=made[3])[0])
    assert "lora key not loaded: transformer." not in (host.base / "log.txt").read_text(errors="replace")
    assert (len(load_file(lora)), len(patched[3])) == (2 * 14, 10)  # the host holds q, k and v in one layer

    network = on_hosts_encoders(as_in_training(lora), host, ("vae", "flux2-vae.safetensors"), "flux2")
    plan, results = plan_insertion(network.preset, TRIAL.subject(), window_of(64), KLEIN_REQUEST), []
    for other in (network, load_on_cpu(lora), load_on_cpu(tmp_path / "base")):
        network.base.denoiser = other.base.denoiser
        results.append(network.base._scaled(sample(network, plan, seed=1)))
    unmerged, merged, without = results
    assert close(unmerged, theirs["samples"]) and close(merged, unmerged)
    assert differs(without, unmerged, distance(unmerged, theirs["samples"]), 1e-2)
