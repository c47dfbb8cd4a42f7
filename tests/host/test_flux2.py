"""FLUX.2 gets from us exactly what ComfyUI's templates give it."""

import pytest

from scenemate.models.generation.plan import Request
from scenemate.models.generation.recipes import edit
from support.official import assert_same_calls, set_references, template, upstream
from support.photos import balls
from support.setups import SIDE, VIEWS, Setup, window

TEMPLATES = {
    "FLUX.2 klein": "image_flux2_klein_image_edit_4b_distilled",
    "FLUX.2 klein base": "image_flux2_klein_image_edit_4b_base",
    "FLUX.2 dev": "image_flux2_fp8",
}


@pytest.mark.parametrize(
    ("preset", "pose"),
    [
        ("FLUX.2 klein", "keep"),
        ("FLUX.2 klein", "free"),
        ("FLUX.2 klein", None),
        ("FLUX.2 klein base", "keep"),
        ("FLUX.2 dev", None),
    ],
)
def test_the_network_gets_what_the_official_graph_gives_it(host, preset, pose):
    request = Request("On sand.", pose=pose or "keep", view_megapixels=VIEWS)
    plan = edit.insertion(balls(2), window(), request) if pose else edit.generation(balls(2), (SIDE, SIDE), request)
    setup = Setup(host, preset)
    ours = setup.record()
    setup.values(
        (setup.insert(prompt="On sand.", pose=pose, seed=7) if pose else setup.generate(prompt="On sand.", seed=7))[0]
    )

    graph = template(host, TEMPLATES[preset]).with_small_text_encoder()
    sampler = graph.keys_of("SamplerCustomAdvanced")[0]
    set_references(host, graph, plan.references)
    for key in upstream(graph, sampler):
        kind, inputs = graph[key]["class_type"], graph[key]["inputs"]
        if kind in ("Flux2Scheduler", "EmptyFlux2LatentImage"):
            inputs["width"], inputs["height"] = plan.size
        elif kind == "RandomNoise":
            inputs["noise_seed"] = 7
        elif kind == "CLIPTextEncode" and inputs["text"]:
            inputs["text"] = plan.prompt
        elif kind == "UNETLoader":
            official = graph.record(key)
    host.values(graph, [sampler, 0])
    assert_same_calls(host.taken(ours), host.taken(official))
