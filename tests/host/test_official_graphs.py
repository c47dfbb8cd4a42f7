"""For the same images, sizes and text, each family gets from us exactly what ComfyUI's own graph gives it."""

import pytest
import torch

from support.official import assert_same_calls, replace_references, run_recorded, set_inputs, template
from support.setups import Setup, plan_for

pytestmark = pytest.mark.families
PROMPT, SEED = "On sand.", 7
FLUX2 = {
    "FLUX.2 klein": "image_flux2_klein_image_edit_4b_distilled",
    "FLUX.2 klein base": "image_flux2_klein_image_edit_4b_base",
    "FLUX.2 dev": "image_flux2_fp8",
    "FLUX.2 dev Turbo": "image_flux2_fp8",
    "FLUX.2 klein KV": "image_flux2_klein_9b_kv_image_edit",
}


def ours(host, case, task="insertion", **request):
    """The calls of the network under Insert or Generate at their defaults, and the plan behind them."""
    setup = Setup(host, case)
    name = setup.record()
    setup.values((setup.insert if task == "insertion" else setup.generate)(prompt=PROMPT, seed=SEED, **request)[0])
    return host.taken(name), plan_for(case, task, prompt=PROMPT, **request)


def set_prompt(graph, kind, name, text):
    """The negative prompt stays empty."""
    for key in graph.keys_of(kind):
        graph[key]["inputs"][name] = graph[key]["inputs"][name] and text


@pytest.mark.parametrize(
    ("case", "task", "request_"),
    [
        ("FLUX.2 klein", "insertion", {"pose": "keep"}),
        ("FLUX.2 klein", "insertion", {"pose": "free"}),
        ("FLUX.2 klein", "subject", {}),
        ("FLUX.2 klein base", "insertion", {}),
        ("FLUX.2 dev", "subject", {}),
        ("FLUX.2 dev Turbo", "insertion", {}),
        ("FLUX.2 klein KV", "insertion", {}),
    ],
)
def test_flux2(host, case, task, request_):
    calls, plan = ours(host, case, task, **request_)
    graph = template(host, FLUX2[case])
    set_inputs(graph, "PrimitiveBoolean", value="Turbo" in case)
    replace_references(host, graph, plan.references)
    for kind in ("Flux2Scheduler", "EmptyFlux2LatentImage"):
        set_inputs(graph, kind, width=plan.size[0], height=plan.size[1])
    set_inputs(graph, "RandomNoise", noise_seed=SEED)
    set_prompt(graph, "CLIPTextEncode", "text", plan.prompt)
    assert_same_calls(calls, run_recorded(host, graph))


@pytest.mark.parametrize(
    ("case", "task"),
    [
        ("Qwen-Image-Edit 2509", "subject"),
        ("Qwen-Image-Edit 2509 Lightning", "insertion"),
        ("Qwen-Image-Edit 2511", "insertion"),
        ("Qwen-Image-Edit 2511 Lightning", "subject"),
    ],
)
def test_qwen(host, case, task):
    calls, plan = ours(host, case, task)
    graph, encoder = template(host, f"image_qwen_image_edit_{case.split()[1]}"), "TextEncodeQwenImageEditPlus"
    set_inputs(graph, "PrimitiveBoolean", value="Lightning" in case)
    # Given a VAE, the encoder would scale each image to 1 MP. Reference Latent nodes leave them at our sizes.
    for key in graph.keys_of(encoder):
        inputs = graph[key]["inputs"]
        images = {f"image{number}": host.give(graph, image) for number, image in enumerate(plan.references, 1)}
        graph.swap(key, encoder, clip=inputs["clip"], prompt=inputs["prompt"] and plan.prompt, **images)
    set_inputs(graph, "VAEEncode", pixels=host.give(graph, torch.zeros(1, plan.size[1], plan.size[0], 3)))
    replace_references(host, graph, plan.references, after=encoder)
    set_inputs(graph, "KSampler", seed=SEED)
    assert_same_calls(calls, run_recorded(host, graph))


def test_kontext(host):
    calls, plan = ours(host, "FLUX Kontext")
    graph, (joined,) = template(host, "flux_kontext_dev_basic"), plan.references
    halves = joined.tensor_split([plan.size[0]], dim=2)
    set_inputs(
        graph,
        "ImageStitch",
        match_image_size=False,
        image1=host.give(graph, halves[0]),
        image2=host.give(graph, halves[1]),
    )
    (scale,) = graph.keys_of("FluxKontextImageScale")
    graph.swap(scale, "ProbePass", value=graph[scale]["inputs"]["image"])
    set_prompt(graph, "CLIPTextEncode", "text", plan.prompt)
    latent = graph.add("EmptySD3LatentImage", width=plan.size[0], height=plan.size[1], batch_size=1)[0]
    set_inputs(graph, "KSampler", seed=SEED, latent_image=latent)
    assert_same_calls(calls, run_recorded(host, graph))


@pytest.mark.parametrize(
    ("case", "task", "settings"),
    [
        ("FLUX Fill", "insertion", (30, 20, "normal")),
        ("FLUX Fill", "subject", (30, 20, "normal")),
        ("FLUX Fill + ACE++", "insertion", (50, 28, "simple")),
        ("FLUX Fill + Insert Anything", "insertion", (30, 28, "simple")),
    ],
)
def test_fill_gets_the_whole_canvas(host, case, task, settings):
    calls, plan = ours(host, case, task)
    graph, canvas = template(host, "flux_fill_inpaint_example"), plan.canvas
    guidance, steps, scheduler = settings
    set_inputs(
        graph, "InpaintModelConditioning", pixels=host.give(graph, canvas.image), mask=host.give(graph, canvas.redraw)
    )
    set_prompt(graph, "CLIPTextEncode", "text", plan.prompt)
    set_inputs(graph, "FluxGuidance", guidance=guidance)
    if plan.style is not None:
        seen = graph.add(
            "CLIPVisionEncode",
            clip_vision=graph.add("ProbeSmallSiglip")[0],
            image=host.give(graph, plan.style),
            crop="center",
        )
        styled = graph.add(
            "StyleModelApply",
            conditioning=graph.inputs_of("FluxGuidance")["conditioning"],
            style_model=graph.add("ProbeSmallRedux")[0],
            clip_vision_output=seen[0],
            strength=1,
            strength_type="multiply",
        )
        set_inputs(graph, "FluxGuidance", conditioning=styled[0])

    # The same sampling as KSampler's, but from our noise, since a seed gives other noise at another size.
    (key,) = graph.keys_of("KSampler")
    stock = graph[key]["inputs"]
    model = stock["model"]
    if "+" in case:
        model = graph.add("LoraLoaderModelOnly", model=model, lora_name="style.safetensors", strength_model=1)[0]
    shape = 1, 16, canvas.image.shape[1] // 8, canvas.image.shape[2] // 8
    noise, cells = torch.randn(shape, generator=torch.manual_seed(0)), canvas.target.rescaled((8, 8), (1, 1))
    noise[(..., *cells.slices)] = torch.randn(1, 16, cells.height, cells.width, generator=torch.manual_seed(SEED))
    graph.swap(
        key,
        "SamplerCustomAdvanced",
        noise=graph.add("ProbeNoise", values=host.give(graph, noise))[0],
        guider=graph.add(
            "CFGGuider", model=model, positive=stock["positive"], negative=stock["negative"], cfg=stock["cfg"]
        )[0],
        sampler=graph.add("KSamplerSelect", sampler_name=stock["sampler_name"])[0],
        sigmas=graph.add("BasicScheduler", model=model, scheduler=scheduler, steps=steps, denoise=1)[0],
        latent_image=stock["latent_image"],
    )
    assert "+" in case or (stock["steps"], stock["scheduler"]) == (steps, scheduler)
    assert_same_calls(calls, run_recorded(host, graph))


@pytest.mark.parametrize(
    ("case", "settings"),
    [
        ("SD1.5", (20, 8, "euler", "normal")),
        ("SD1.5 inpainting", (20, 8, "euler", "normal")),
        ("SDXL", None),
        ("SDXL inpainting", None),
    ],
)
def test_blend_is_stock_inpainting_of_the_paste(host, case, settings):
    calls, plan = ours(host, case)
    names = "steps", "cfg", "sampler_name", "scheduler"
    settings = settings or [template(host, "image_sdxl_simple").inputs_of("KSampler")[name] for name in names]
    setup = Setup(host, case)
    positive, negative = (
        setup.add("CLIPTextEncode", clip=setup.models["clip"], text=text)[0] for text in (plan.prompt, "")
    )
    made = setup.add(
        "InpaintModelConditioning",
        positive=positive,
        negative=negative,
        vae=setup.models["vae"],
        pixels=setup.give(plan.canvas.image),
        mask=setup.give((plan.canvas.redraw > 0).float()),
        noise_mask=False,
    )
    latent = setup.add("SetLatentNoiseMask", samples=made[2], mask=setup.give(plan.canvas.redraw))[0]
    sampling = dict(zip(names, settings, strict=True)) | {"seed": SEED, "denoise": 0.5}
    setup.add(
        "KSampler", model=setup.models["model"], positive=made[0], negative=made[1], latent_image=latent, **sampling
    )
    assert_same_calls(calls, run_recorded(host, setup.graph))
