import pytest
import torch

from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from support.official import with_references
from support.setups import Setup, close, differs, distance, plan_for, window

pytestmark = pytest.mark.families
MARK = Box(215, 150, 40, 26)  # in the scene: the placement's lower right


def controlled(setup, positive, negative, marked=True):
    """The conditionings under a hint that was drawn on the scene at twice its size."""
    hint = box_mask((800, 600), [[MARK.rescaled((1, 1), (2, 2))] if marked else []])[..., None].expand(-1, -1, -1, 3)
    cropped = setup.add("SceneMateCropToWindow", window=setup.window, image=setup.give(hint.clone()))[0]
    name = "controlnet-depth-sdxl-1.0" if setup.graph.keys_of("CheckpointLoaderSimple") else "flux-depth"
    network = setup.add("ControlNetLoader", control_net_name=f"{name}.safetensors")[0]
    span = {"strength": 1, "start_percent": 0, "end_percent": 1}
    applied = setup.add(
        "ControlNetApplyAdvanced", positive=positive, negative=negative, control_net=network, image=cropped, **span
    )
    return applied[0], applied[1]


def first_residual(host, case, marked):
    """How strongly the ControlNet acts on each place of what the network sees."""
    setup = Setup(host, case)
    name, made = setup.record(), setup.conditioning()
    setup.values(setup.one_step(setup.dual([made[0], *controlled(setup, made[1], made[2], marked)]), made[3]))
    call = host.taken(name)["network"][0]
    control = next(one for one in call["arguments"] if isinstance(one, dict) and ("input" in one or "output" in one))
    if case == "SDXL":
        return control["output"][0][0].movedim(0, 2)
    rows = (plan_for(case).canvas.image.shape[1] if "Fill" in case else window().size[1]) // 16
    return control["input"][0][0].unflatten(0, (rows, -1))


@pytest.mark.parametrize("case", ["SDXL", "FLUX Kontext", "FLUX Fill", "FLUX Fill + ACE++"])
def test_a_marked_hint_acts_where_its_mark_lies_in_the_window(host, case):
    marked, blank = (first_residual(host, case, marked) for marked in (True, False))
    plan, frame, cell = plan_for(case), window().crops[0].frame, 8 if case == "SDXL" else 16
    target = plan.canvas.target if plan.canvas else Box(0, 0, *plan.size)
    expected = MARK.within(frame).rescaled(frame.size, plan.size).moved(target.x, target.y)
    effect = (marked - blank).norm(dim=2)
    row, column = divmod(int(effect.argmax()), effect.shape[1])
    assert (Box(column * cell, row * cell, cell, cell) & expected.grown(cell / 2)).area  # convolutions spread it
    assert marked[target.rescaled((cell, cell), (1, 1)).slices].count_nonzero() == marked.count_nonzero()


@pytest.mark.parametrize("case", ["SDXL", "FLUX Fill"])
def test_a_controlnet_acts_under_dual_guider_as_under_the_stock_guider(host, case):
    setup = Setup(host, case)
    made = setup.conditioning()
    positive, negative = controlled(setup, made[1], made[2])
    stock = setup.add("CFGGuider", model=made[0], positive=positive, negative=negative, cfg=3)[0]
    guiders = setup.dual([made[0], positive, negative], text_guidance=3), stock, setup.dual(made, text_guidance=3)
    ours, theirs, without = (one["samples"] for one in setup.values(*(setup.one_step(one, made[3]) for one in guiders)))
    assert close(ours, theirs) and differs(ours, without, distance(ours, theirs))


def test_the_bare_branch_inherits_the_controlnet(host):
    """At γI = 2, insertion guidance is plain cfg against the same text and hint with the clean window alone."""
    setup = Setup(host, "FLUX Kontext")
    made = setup.conditioning()
    text = setup.add("CLIPTextEncode", clip=setup.models["clip"], text=plan_for("FLUX Kontext").prompt)[0]
    bare = setup.add(
        "FluxGuidance", conditioning=with_references(host, setup.graph, text, [window().image]), guidance=2.5
    )[0]
    positive, negative = controlled(setup, made[1], made[2])
    guiders = [
        setup.dual([made[0], positive, negative], reference_guidance=2),
        *(
            setup.add("CFGGuider", model=made[0], positive=positive, negative=one, cfg=2)[0]
            for one in (controlled(setup, made[1], bare)[1], bare)
        ),
    ]
    ours, inherited, uncontrolled = (
        one["samples"] for one in setup.values(*(setup.one_step(one, made[3]) for one in guiders))
    )
    assert close(ours, inherited) and differs(ours, uncontrolled, distance(ours, inherited))


def test_crop_to_window_gives_the_windows_own_pixels_for_the_scene_and_its_mask(host):
    setup = Setup(host)
    cropped = setup.add("SceneMateCropToWindow", window=setup.window, image=setup.scene, mask=setup.mask)
    image, mask = setup.values(cropped[0], cropped[1])
    assert torch.allclose(image, window().image, atol=1e-5) and torch.allclose(mask, window().mask, atol=0.01)
    turned = setup.add("SceneMateCropToWindow", window=setup.window, image=setup.give(torch.zeros(1, 400, 300, 3)))
    assert "rotation" in setup.error(turned[0])
