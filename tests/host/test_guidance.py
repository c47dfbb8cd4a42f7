import pytest
import torch

from support.setups import VIEWS, Setup, close, differs, distance, plan_for, window


def predictions(host, task):
    """D(O,S), D(O,∅) and the bare branch, each made of stock nodes alone."""
    setup, plan = Setup(host, "FLUX.2 klein base"), plan_for("FLUX.2 klein base", task)
    latent = setup.add("EmptyFlux2LatentImage", width=plan.size[0], height=plan.size[1], batch_size=1)[0]

    def predict(text, images):
        link = setup.add("CLIPTextEncode", clip=setup.models["clip"], text=text)[0]
        for image in images:
            encoded = setup.add("VAEEncode", pixels=setup.give(image), vae=setup.models["vae"])[0]
            link = setup.add("ReferenceLatent", conditioning=link, latent=encoded)[0]
        return setup.one_step(setup.add("BasicGuider", model=setup.models["model"], conditioning=link)[0], latent)

    bare = predict(plan.prompt, [window().image]) if task == "insertion" else predict("", [])
    links = predict(plan.prompt, plan.references), predict("", plan.references), bare
    return [one["samples"] for one in setup.values(*links)]


def guided(host, task, text, reference):
    setup = Setup(host, "FLUX.2 klein base")
    made = setup.conditioning(task)
    guider = setup.dual(made, text_guidance=text, reference_guidance=reference)
    return setup.values(setup.one_step(guider, made[3]))[0]["samples"]


def test_insertion_guidance_is_the_papers_formula(host):
    full, _, bare = predictions(host, "insertion")
    for gamma in (2, 0):
        ours, expected = guided(host, "insertion", 1, gamma), bare + gamma * (full - bare)
        assert close(ours, expected) and differs(ours, full, distance(ours, expected), 1e-2)


def test_subject_guidance_is_the_papers_formula(host):
    full, no_text, bare = predictions(host, "subject")
    for text, reference in ((7.5, 1.5), (2, 2), (1, 3), (0, 2)):
        expected = bare + text * (full - no_text) + reference * (no_text - bare)
        ours = guided(host, "subject", text, reference)
        assert close(ours, expected)
        for term in (full - no_text, no_text - bare):  # either weight, off by one, would show
            assert differs(expected + term, expected, distance(ours, expected), 1e-2 / max(text, reference))


@pytest.mark.parametrize(
    ("task", "text", "reference", "branches"),
    [
        ("insertion", -1, -1, 1),
        ("insertion", 1, 2, 2),
        ("insertion", 5, 1, 2),
        ("insertion", 5, 2, 3),
        ("insertion", 1, 0, 1),
        ("insertion", 0, 1, 1),
        ("subject", 7.5, 1.5, 3),
        ("subject", 2, 2, 2),
        ("subject", 0, 1, 1),
        ("subject", 0, 0, 1),
    ],
)
def test_no_branch_runs_whose_weight_is_zero(host, task, text, reference, branches):
    setup = Setup(host)
    name, made = setup.record(), setup.conditioning(task)
    setup.values(setup.one_step(setup.dual(made, text_guidance=text, reference_guidance=reference), made[3]))
    assert sum(len(call["output"]) for call in host.taken(name)["network"]) == branches


@pytest.mark.parametrize("sampler", ["euler", "euler_cfg_pp"])
def test_the_stock_guider_gives_what_dual_guider_does_by_default(host, sampler):
    setup = Setup(host, "FLUX.2 klein base")
    made = setup.conditioning(steps=3)
    stock = setup.add("CFGGuider", model=made[0], positive=made[1], negative=made[2], cfg=5)[0]
    sigmas = setup.give(torch.tensor([0.9, 0.5, 0.0]))
    ours, theirs = setup.values(
        *(setup.sample(guider, made[3], sigmas, sampler) for guider in (setup.dual(made), stock))
    )
    assert torch.equal(ours["samples"], theirs["samples"])


def test_ksampler_takes_the_conditioning(host):
    setup = Setup(host)
    made = setup.conditioning(variants=2)
    settings = {"seed": 0, "steps": 2, "cfg": 2, "sampler_name": "euler", "scheduler": "simple", "denoise": 1}
    latent = setup.add("KSampler", model=made[0], positive=made[1], negative=made[2], latent_image=made[3], **settings)
    decoded = setup.add("VAEDecode", samples=latent[0], vae=setup.models["vae"])
    (images,) = setup.values(setup.add("SceneMateStitch", window=setup.window, image=decoded[0])[0])
    assert images.shape == (2, 300, 400, 3) and not torch.equal(images[0], images[1])


def test_row_16_references_count_in_the_hosts_memory_estimate_and_none_stay_on_the_model(host):
    setup = Setup(host)
    few, many = setup.conditioning(), setup.conditioning(view_megapixels=4 * VIEWS)
    guiders = setup.dual(few), setup.dual(many), setup.dual(many, reference_guidance=2)
    estimates = [setup.add("ProbeMemoryEstimate", guider=guider, latent=few[3])[0] for guider in guiders]
    patches = [
        setup.add("ProbePatches", model=few[0], after=after)[0]
        for after in (setup.models["model"], setup.one_step(guiders[2], few[3]))
    ]
    *estimates, before, after = setup.values(*estimates, *patches)
    assert estimates[0][0] < estimates[1][0] < estimates[2][0]
    assert before == after


def test_reference_guidance_is_refused_where_it_could_do_nothing(host):
    setup = Setup(host)
    made = setup.conditioning(model=setup.add("FluxKVCache", model=setup.models["model"])[0])
    assert "Flux KV Cache" in setup.error(setup.dual(made, reference_guidance=2))
    text = setup.add("CLIPTextEncode", clip=setup.models["clip"], text="")[0]
    blend = Setup(host, "SD1.5")
    assert "no references to guide by" in blend.error(blend.dual(blend.conditioning(), reference_guidance=2))
    assert "Insertion Conditioning" in setup.error(setup.dual([made[0], text, text]))
