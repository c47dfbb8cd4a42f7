"""What must hold in every recipe."""

import pytest
import torch

from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from support.photos import backdrop
from support.setups import Setup, close, differs, distance
from support.trials import batch

pytestmark = pytest.mark.families
ONE_OF_EACH = [
    "FLUX.2 klein",
    "Qwen-Image-Edit 2511",
    "FLUX Kontext",
    "FLUX Fill",
    "FLUX Fill + Insert Anything",
    "FLUX Fill + ACE++",
    "SD1.5 inpainting",
    "SDXL",
]
BOXES = [Box(0, 20, 61, 47), Box(690, 300, 77, 91)]
SCENES, PLACES = torch.cat([batch(backdrop(773, 391, seed)) for seed in (1, 2)]), box_mask((773, 391), [BOXES])


@pytest.mark.parametrize("dtype", ["fp32", "bf16"])
@pytest.mark.parametrize("case", ONE_OF_EACH)
def test_odd_sizes_batches_and_several_placements(host, case, dtype):
    setup = Setup(host, case)
    setup.models["model"] = setup.add("ModelComputeDtype", model=setup.models["model"], dtype=dtype)[0]
    name = setup.record()
    made = setup.insert(scene=setup.give(SCENES), mask=setup.give(PLACES), resolution=80, steps=1, candidates=2)
    (images,) = setup.values(made[0])
    changed = (images != SCENES.repeat(2, 1, 1, 1)).any(dim=3)
    assert images.isfinite().all() and not changed[:, :, 100:640].any()
    assert all(one[box.slices].float().mean() > 0.5 for one in changed for box in BOXES)
    assert not torch.equal(images[0], images[2])
    assert (
        host.taken(name)["network"][0]["arguments"][0].dtype == {"fp32": torch.float32, "bf16": torch.bfloat16}[dtype]
    )


@pytest.mark.parametrize("case", ["FLUX.2 klein", "Qwen-Image-Edit 2511", "FLUX Fill", "SD1.5 inpainting"])
def test_each_item_of_a_batch_is_sampled_as_it_would_be_alone(host, case):
    setup = Setup(host, case)

    def sampled(scenes, variants):
        window = setup.add(
            "SceneMateCropWindow",
            scene=setup.give(scenes),
            mask=setup.give(box_mask((773, 391), [BOXES[1:]])),
            resolution=64,
        )
        made = setup.conditioning(window=window[0], variants=variants)
        inputs = {"sampler": setup.add("KSamplerSelect", sampler_name="euler")[0], "latent_image": made[3]}
        sigmas, noise = setup.give(torch.tensor([0.9, 0.0])), setup.add("DisableNoise")[0]
        return setup.add("SamplerCustomAdvanced", noise=noise, guider=setup.dual(made), sigmas=sigmas, **inputs)[0]

    links = sampled(SCENES, 2), sampled(SCENES[:1], 1), sampled(SCENES[1:], 1)
    together, first, second = (one["samples"] for one in setup.values(*links))
    alone = torch.cat([first, second] * 2)
    assert close(together, alone) and differs(first, second, distance(together, alone))


@pytest.mark.parametrize("case", ["FLUX.2 klein", "Qwen-Image-Edit 2511", "FLUX Fill", "SD1.5"])
def test_a_lora_applies_and_the_model_that_went_in_stays_unpatched(host, case):
    setup = Setup(host, case)
    plain = setup.insert(steps=1)
    setup.load_lora("style")
    (before,) = setup.values(setup.add("ProbePatches", model=setup.models["model"], after=setup.scene)[0])
    styled = setup.insert(steps=1)
    after = setup.add("ProbePatches", model=setup.models["model"], after=styled[0])
    plain, styled, after = setup.values(plain[0], styled[0], after[0])
    assert differs(plain, styled)
    assert before == after and before[3]


@pytest.mark.parametrize("case", ["Qwen-Image-Edit 2511", "FLUX Kontext", "FLUX Fill", "FLUX Fill + Insert Anything"])
def test_reference_guidance_drops_the_subject_and_nothing_else(host, case):
    def bare_branch(colour):
        setup = Setup(host, case)
        view = torch.tensor([*colour, 1.0]) * torch.nn.functional.pad(torch.ones(1, 40, 40, 4), (0, 0, 8, 8, 8, 8))
        made = setup.conditioning(subject=setup.add("SceneMateSubjectFromImages", images__image_1=setup.give(view))[0])
        guiders = (setup.dual(made, text_guidance=1, reference_guidance=gamma) for gamma in (0, 1))
        return [one["samples"] for one in setup.values(*(setup.one_step(guider, made[3]) for guider in guiders))]

    (bare_red, red), (bare_blue, blue) = bare_branch((1.0, 0, 0)), bare_branch((0, 0, 1.0))
    assert differs(red, blue)
    if "Fill" in case:  # its latent is cut from the canvas's, where the VAE sees the views a little
        assert (bare_red - bare_blue).abs().mean() < (red - blue).abs().mean()
    else:
        assert close(bare_red, bare_blue) and differs(red, blue, distance(bare_red, bare_blue))


@pytest.mark.parametrize("case", ["FLUX Fill + Insert Anything", "SD1.5", "SDXL"])
def test_a_family_that_cannot_generate_says_which_can(host, case):
    setup = Setup(host, case)
    assert "Generate with" in setup.error(setup.generate()[0])


def test_insert_anything_asks_for_redux_and_without_a_prompt_sends_no_text(host):
    setup = Setup(host, "FLUX Fill + Insert Anything")
    ((text, values),) = setup.values(setup.conditioning()[1])[0]
    assert text.shape[1] == 512 + 16 and not text[:, :512].any() and text[:, 512:].all()
    assert not values["pooled_output"].any()
    setup.redux = {}
    assert "needs Redux" in setup.error(setup.insert()[0])


def test_a_canvas_is_counted_in_the_memory_estimate_and_refuses_the_unpatched_model(host):
    setup = Setup(host, "FLUX Fill")
    made = setup.conditioning()
    unpatched = setup.dual([setup.models["model"], made[1], made[2]])
    links = (
        setup.add("ProbeMemoryEstimate", guider=guider, latent=made[3])[0] for guider in (setup.dual(made), unpatched)
    )
    canvas, window = setup.values(*links)
    assert canvas[0] == pytest.approx(4 * window[0])
    assert "needs the model that came out of the same node" in setup.error(setup.one_step(unpatched, made[3]))


def test_an_upscaler_and_a_second_pass_fit_before_stitch(host):
    setup = Setup(host, "SD1.5")
    made, vae = setup.conditioning(), setup.models["vae"]
    first = setup.add("VAEDecode", samples=setup.one_step(setup.dual(made), made[3]), vae=vae)
    larger = setup.add(
        "VAEEncode",
        pixels=setup.add("ImageScaleBy", image=first[0], upscale_method="bicubic", scale_by=1.5)[0],
        vae=vae,
    )
    second = setup.add("VAEDecode", samples=setup.one_step(setup.dual(made), larger[0]), vae=vae)
    window, sampled, result = setup.values(
        [setup.window[0], 1], second[0], setup.add("SceneMateStitch", window=made[5], image=second[0])[0]
    )
    assert sampled.shape[2] == 1.5 * window.shape[2] and result.shape == (1, 300, 400, 3)
