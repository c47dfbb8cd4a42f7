"""`auto` finds a model's files through whatever lies between its loader and the node."""

import pytest
from safetensors.torch import load_file, save_file

from scenemate.models.generation.card import KLEIN, Card
from support.setups import FILES, Setup

pytestmark = pytest.mark.families
QWEN = "Qwen-Image-Edit 2511"
PLAIN, FAST = f"{QWEN}: 1 step, cfg 4", f"{QWEN} Lightning: 1 step, cfg 1"
LIGHTNING = FILES[f"{QWEN} Lightning"][-1]


def reported(setup, **inputs):
    """The first line on Insertion Conditioning."""
    made = setup.conditioning(**{"steps": 1} | inputs)
    run = setup.host.run(setup.graph.ending_in(made[4]))
    return next(data["output"]["scenemate_report"][0] for data in run.of("executed") if data["node"] == made.key)


@pytest.mark.parametrize("computed", [False, True])
@pytest.mark.parametrize(("on", "expected"), [(False, PLAIN), (True, FAST)])
def test_a_lora_behind_a_switch_counts_when_it_is_on(host, on, expected, computed):
    setup = Setup(host, QWEN)
    plain, state = setup.models["model"], setup.give(on) if computed else setup.add("PrimitiveBoolean", value=on)[0]
    setup.load_lora(LIGHTNING)
    switch = setup.add("ComfySwitchNode", switch=state, on_false=plain, on_true=setup.models["model"])
    assert reported(setup, model=switch[0]) == expected


@pytest.mark.parametrize(("on", "expected"), [(False, PLAIN), (True, FAST)])
def test_so_does_one_in_a_power_lora_loader(host, on, expected):
    setup = Setup(host, QWEN)
    style, fast = ({"on": True, "lora": f"{name}.safetensors", "strength": 1} for name in ("style", LIGHTNING))
    loader = setup.add("ProbePowerLoras", model=setup.models["model"], lora_1=style, lora_2=fast | {"on": on})
    assert reported(setup, model=loader[0]) == expected


@pytest.mark.parametrize("case", [QWEN, "FLUX Fill", "FLUX Kontext"])
def test_a_model_is_known_under_another_class(host, case):
    setup = Setup(host, case)
    assert reported(setup, model=setup.add("ProbeSubclassed", model=setup.models["model"])[0]).startswith(f"{case}:")


def test_auto_asks_about_flux_dev_and_about_a_lora_that_it_cannot_see(host):
    setup = Setup(host, "FLUX Kontext", file="flux1-dev")
    assert "Set the preset to 'FLUX Kontext'" in setup.error(setup.insert()[0])
    setup = Setup(host, QWEN)
    hidden = setup.give(f"{LIGHTNING}.safetensors")
    loader = setup.add("LoraLoaderModelOnly", model=setup.models["model"], lora_name=hidden, strength_model=1)
    assert "name cannot be seen" in setup.error(setup.insert(model=loader[0])[0])


def test_insert_shows_its_settings_also_when_its_stages_are_cached_and_takes_a_loras_pose(host):
    folder, setup = host.base / "models" / "loras", Setup(host)
    card = Card("insertion", KLEIN, "", 128, pose="free", lora=True)
    save_file(load_file(folder / "style.safetensors"), folder / "ours.safetensors", card.metadata())
    setup.load_lora("ours")
    made = setup.insert(text_guidance=1.5, steps=1)
    for seed in (1, 2):
        setup.graph[made.key]["inputs"]["seed"] = seed
        report = host.run(setup.graph.ending_in(made[0])).shown("scenemate_report")
        assert "FLUX.2 klein: 1 step, cfg 1.5, with a LoRA trained for the pose 'free'" in report
    auto, free, keep = setup.values(*(setup.conditioning(pose=pose)[1] for pose in ("auto", "free", "keep")))
    assert auto[0][0].equal(free[0][0]) and not auto[0][0].equal(keep[0][0])
