"""Apply AddMe: the proof adapter through ComfyUI's HTTP API, and parity with diffusers on all 16 blocks."""

import diffusers
import pytest
import torch
from diffusers.loaders import single_file_utils as converters

from scenemate.models.generation.plan import Request
from scenemate.models.generation.recipes import plan_insertion
from scenemate.models.imaging import crop_window
from scenemate.models.inference.sampler import sample
from scenemate.models.proof.stage import GROUNDS
from support import pipelines
from support.cli import succeeds
from support.objectmate import bench_with, install
from support.odds import assert_rate
from support.parity import BOLD, load_on_cpu, on_hosts_encoders
from support.proof import CHANCE, WEIGHTS
from support.setups import Setup, close, differs, distance
from support.sittings import ADAPTER, BASE, sitting
from support.training import trained

pytestmark = [pytest.mark.addme, pytest.mark.usefixtures("networks")]
TRIALS = [sitting(number) for number in range(44)]
# As benchmarks/addme_proof.py measures them on 200 figures.
SKIN_AND_HAIR, HEAD_COLOUR, CLOTHES = 0.5, 0.84, 0.92
SIDE = 192  # at 64, the lowest level is one pixel, and normalising that blows rounding errors up
SD15 = "v1-5-pruned-emaonly-fp16.safetensors"


def applied(bench, trial, adapter=ADAPTER, scenes=None, side=64, **inputs):
    scene, mask = (
        bench.give(torch.cat([getattr(one, part) for one in scenes or [trial]])) for part in ("scene", "mask")
    )
    face = dict(
        zip(
            ("x", "y", "width", "height"), (trial.other.face.x, trial.other.face.y, *trial.other.face.size), strict=True
        )
    )
    view = {"images__image_1": bench.give(torch.from_numpy(trial.reference)[None]), "boxes__box_1": bench.give(face)}
    given = {
        "subject": bench.add("SceneMateSubjectFromImages", kind="person", **view)[0],
        "window": bench.add("SceneMateCropWindow", scene=scene, mask=mask, resolution=side, square=True)[0],
        "adapter": install(bench.host, adapter, folder="addme"),
        "prompt": trial.sitting.caption,
    }
    return bench.add("SceneMateApplyAddMe", **bench.models | given | inputs)


def stock(bench, made, cfg=1.5, steps=4, seed=1, **sides):
    sides = {"model": made[0], "positive": made[1], "negative": made[2], "latent_image": made[3]} | sides
    return bench.add(
        "KSampler", **sides, seed=seed, steps=steps, cfg=cfg, sampler_name="euler", scheduler="simple", denoise=1
    )[0]


def stitched(bench, made, latent):
    return bench.add(
        "SceneMateStitch", window=made[5], image=bench.add("VAEDecode", samples=latent, vae=bench.models["vae"])[0]
    )[0]


@pytest.mark.proof
def test_an_unseen_identity_is_carried_to_the_mask_and_the_clothes_follow_the_prompt(host):
    bench = bench_with(host, install(host, BASE))
    made = [applied(bench, one) for one in TRIALS]
    results = bench.pictures(stitched(bench, one, stock(bench, one, seed=seed)) for seed, one in enumerate(made))
    pairs = list(zip(TRIALS, results, strict=True))
    assert_rate((one.has_its_skin_and_hair(result) for one, result in pairs), SKIN_AND_HAIR, CHANCE)
    assert_rate((one.has_its_colour(result) for one, result in pairs), HEAD_COLOUR, CHANCE)
    clothes = (one.clothes_in(result, GROUNDS) == one.sitting.clothes for one, result in pairs)
    assert_rate(clothes, CLOTHES, 1 / len(GROUNDS))


@pytest.mark.proof
def test_with_the_face_dropped_it_is_near_chance(host):
    bench = bench_with(host, install(host, BASE))
    trials = TRIALS[:16]
    made = [applied(bench, one) for one in trials]  # each with its own face, which would show if it leaked
    negatives = (stock(bench, one, cfg=0, seed=seed) for seed, one in enumerate(made))
    results = bench.pictures(stitched(bench, one, latent) for one, latent in zip(made, negatives, strict=True))
    assert_rate((one.has_its_colour(result) for one, result in zip(trials, results, strict=True)), CHANCE, HEAD_COLOUR)


@pytest.mark.proof
def test_strength_0_is_the_plain_model_and_the_face_is_projected_once_a_run(host):
    bench = bench_with(host, install(host, BASE))
    off, on = (applied(bench, TRIALS[0], prompt="no known word", strength=strength) for strength in (0, 1))
    plain = stock(bench, off, cfg=1, model=bench.models["model"], positive=off[2])
    counted = stock(bench, on, model=bench.add("ProbeProjections", model=on[0], name="projections")[0])
    plain, without, with_face = (one["samples"] for one in bench.values(plain, stock(bench, off, cfg=1), counted))
    assert torch.equal(plain, without) and differs(plain, with_face, least=0.05)
    assert host.taken("projections") == 1


def test_a_wrong_model_subject_or_wiring_is_named(host):
    bench = bench_with(host, install(host, BASE))
    made = applied(bench, TRIALS[0])
    assert "came out of the same node" in bench.error(stock(bench, made, model=bench.models["model"]))
    assert "Load ObjectMate" in bench.error(applied(bench, TRIALS[0], WEIGHTS / "removal.safetensors")[1])
    setup = Setup(host, "SD1.5")
    bench.graph |= setup.graph
    assert "kind to person" in bench.error(applied(bench, TRIALS[0], subject=setup.subject)[1])
    assert "SD1.5 inpainting" in bench.error(applied(bench, TRIALS[0], model=setup.models["model"])[1])


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """An inpainting UNet with SD1.5's 16 blocks, a CLIP, and an adapter after a large step of each stage."""
    folder = tmp_path_factory.mktemp("addme")
    pipelines.stable_diffusion(pipelines.SD15 | {"in_channels": 9}).save_pretrained(folder / "sd")
    pipelines.clip().save_pretrained(folder / "clip")
    succeeds("dataset", "--figures", 1, "--output", folder / "data")
    settings = BOLD | {"drop_both": 0, "face_encoder": folder / "clip", "gradient_checkpointing": True}
    base = trained(
        folder / "data", folder / "0", **settings | {"learning_rate": 1e-4}, task="inpainting", base=folder / "sd"
    )
    settings |= {"task": "addme", "base": base.rename(folder / "sixteen.safetensors")}
    first = trained(folder / "data", folder / "1", **settings | {"learning_rate": 0.01})
    trained(folder / "data", folder / "2", **settings | {"learning_rate": 1}, stage=2, start_from=first).rename(
        folder / "adapter.safetensors"
    )
    return folder


def test_diffusers_and_comfyui_agree_under_both_guiders_with_a_controlnet_and_a_batch(host, small):
    bench = bench_with(host, install(host, small / "sixteen.safetensors"), SD15)
    bench.models["clip"] = bench.add("ProbeSmallTextEncoder", family="sd15")[0]
    vision = {
        "config": bench.give(pipelines.FACE_ENCODER | {"model_type": "clip_vision_model"}),
        "weights": bench.give(pipelines.clip().state_dict()),
    }
    made = applied(
        bench,
        TRIALS[0],
        small / "adapter.safetensors",
        TRIALS[:2],
        clip_vision=bench.add("ProbeClipVision", **vision)[0],
        steps=2,
        side=SIDE,
    )
    hint, control = (
        torch.rand(1, SIDE, SIDE, 3, generator=torch.Generator().manual_seed(0)),
        bench.add("ProbeControlNet", model=made[0]),
    )
    span = {"image": bench.give(hint), "strength": 1, "start_percent": 0, "end_percent": 1}
    sides = bench.add("ControlNetApplyAdvanced", positive=made[1], negative=made[2], control_net=control[0], **span)
    controlled, dual = [made[0], sides[0], sides[1], made[3], made[4]], {"text_guidance": 3, "reference_guidance": 2}
    links = [link for one in (made, controlled) for link in (stock(bench, one, 7.5, 2), bench.sample(one, **dual))]
    *theirs, by_default, weights = bench.values(*links, bench.sample(made), control[1])

    network = on_hosts_encoders(load_on_cpu(small / "adapter.safetensors"), host, ("checkpoints", SD15), "sd15")
    scenes, masks = (torch.cat([getattr(one, part) for one in TRIALS[:2]]) for part in ("scene", "mask"))
    window, unet = crop_window(scenes, masks, resolution=SIDE, square=True), network.base.denoiser
    plan = plan_insertion(network.preset, TRIALS[0].subject(), window, Request(TRIALS[0].sitting.caption))
    ours = [sample(network, plan, 1, 2, **guidance) for guidance in ({}, dual)]

    controlnet = diffusers.ControlNetModel(**pipelines.SD15)
    weights = {f"control_model.{name}": one for name, one in weights.items()}
    controlnet.load_state_dict(converters.convert_controlnet_checkpoint(weights, controlnet.config))

    def control_it(_, given, named):
        down, middle = controlnet(given[0][:, :4], *given[1:3], hint.movedim(3, 1), return_dict=False)
        return given, named | {"down_block_additional_residuals": down, "mid_block_additional_residual": middle}

    hook = unet.register_forward_pre_hook(control_it, with_kwargs=True)
    ours += [sample(network, plan, 1, 2, **guidance) for guidance in ({}, dual)]
    assert [close(a, b["samples"]) for a, b in zip(ours, theirs, strict=True)] == [True] * 4
    error = distance(ours[0], theirs[0]["samples"])
    assert close(by_default["samples"], ours[0]) and all(differs(ours[0], other, error, 1e-2) for other in ours[1:])
    hook.remove()
    for portrait in network.adapter.portraits:
        torch.nn.init.zeros_(portrait.norm.weight)
    assert differs(sample(network, plan, 1, 2), ours[0], error, 1e-4)
