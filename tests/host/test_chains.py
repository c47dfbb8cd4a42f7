import requests
import torch

from scenemate.models.generation.recipes.paste import paste
from scenemate.models.imaging import Placement, crop_window
from scenemate.models.imaging.box import Box
from support.graphs import Graph
from support.photos import balls, save_ball
from support.setups import MASK, SCENE, Setup


def test_with_no_model_insert_pastes_and_says_that_a_prompt_does_nothing(host):
    setup = Setup(host)
    made = setup.add("SceneMateInsert", subject=setup.subject, scene=setup.scene, mask=setup.mask, prompt="turned")
    assert "pasted" in host.run(setup.graph.ending_in(made[0])).notes[0]
    expected = paste(crop_window(SCENE, MASK), balls(2))
    for ours, theirs in zip(
        setup.values(made[0], made[1], made[2]), (expected.image, expected.matte, expected.shadow), strict=True
    ):
        assert torch.equal(ours, theirs)


def test_place_subject_drives_insert_with_no_mask(host):
    setup, how = Setup(host), {"view": 1, "turn": 15.0, "mirror": True, "reflection": 0.5, "exposure": -0.5}
    points = {"aim_shadow": True, "shadow_x": 40, "shadow_y": 230, "use_white": True, "white_x": 9, "white_y": 20}
    place = setup.add("SceneMatePlaceSubject", image=setup.scene, x=330, y=100, width=100, height=90, **points, **how)
    made = setup.add("SceneMateInsert", subject=setup.subject, scene=setup.scene, placement=place[0])
    image, mask, reach = setup.values(made[0], place[1], place[2])
    placement = Placement(Box(330, 100, 100, 90), shadow_to=(40, 230), white=(9, 20), **how)
    assert torch.equal(image, paste(crop_window(SCENE, placement=placement), balls(2)).image)
    assert mask.sum() == 70 * 90 and reach[0, 230, 40] and torch.equal(image[reach == 0], SCENE[reach == 0])


def test_insert_leaves_the_scene_bit_identical_beyond_the_reach_and_under_protect(host):
    setup, protect = Setup(host), torch.zeros_like(MASK)
    protect[:, :, 200:210] = 1
    (image,) = setup.values(setup.insert(protect=setup.give(protect))[0])
    changed = (image != SCENE).any(dim=3)[0]
    assert changed[110:180, 150:200].all()
    assert not changed[:, 200:210].any() and not changed[:, :105].any() and not changed[:65].any()


def test_insert_shows_progress_and_previews_on_its_own_node(host):
    setup = Setup(host)
    made = setup.insert(seed=11)
    run = host.run(setup.graph.ending_in(made[0]))
    assert [(data["value"], data["max"]) for data in run.of("progress")][-4:] == [(n, 4) for n in (1, 2, 3, 4)]
    assert run.previews >= 1
    assert {data["display_node"] for data in run.of("executing") if "Sampler" in (data["node"] or "")} == {made.key}


def test_insert_can_be_cancelled(host):
    setup = Setup(host)
    run = host.attempt(
        setup.graph.ending_in(setup.insert(steps=200, reference_guidance=2, text_guidance=2)[0]),
        lambda kind, data: kind == "progress" and data["max"] == 200 and data["value"] < 3 and host.interrupt(),
    )
    assert run.of("execution_interrupted") and not run.of("execution_success")


def test_a_new_seed_reruns_nothing_before_the_sampler(host):
    setup = Setup(host)
    made = setup.insert(seed=1)
    assert any("Conditioning" in key for key in host.run(setup.graph.ending_in(made[0])).executed)
    setup.graph[made.key]["inputs"]["seed"] = 2
    stages = {key.rsplit(".", 1)[1] for key in host.run(setup.graph.ending_in(made[0])).executed if "." in key}
    assert stages == {"RandomNoise", "SamplerCustomAdvanced", "VAEDecode", "SceneMateStitch"}


def test_a_list_of_scenes_gives_a_list_of_results(host):
    setup, scenes = Setup(host), torch.cat([SCENE, SCENE.flip(2)])
    made = setup.insert(scene=setup.add("RebatchImages", images=setup.give(scenes), batch_size=1)[0])
    images, mattes = setup.values(made[0], made[1])
    assert torch.equal(torch.cat(images)[:, :60], scenes[:, :60])
    assert [matte.shape for matte in mattes] == [(1, 300, 400)] * 2


def test_a_model_that_no_recipe_fits_gets_the_list_of_those_that_do(host):
    setup = Setup(host, file="flux1-schnell")
    for made in (setup.insert(), setup.generate()):
        assert "These models work: FLUX.2 klein, FLUX.2 klein base, FLUX.2 dev" in setup.error(made[0])


def test_a_renamed_model_runs_once_its_preset_is_named(host):
    setup = Setup(host, file="renamed")
    assert "renamed.safetensors" in setup.error(setup.generate()[0])
    assert setup.values(setup.generate(preset="FLUX.2 klein", width=160)[0])[0].shape == (1, 128, 160, 3)


def test_a_missing_or_foreign_text_encoder_or_vae_is_named(host):
    setup = Setup(host)
    made = setup.insert()
    del setup.graph[made.key]["inputs"]["vae"]
    assert "Connect vae" in setup.error(made[0])
    assert "own VAE" in setup.error(setup.insert(vae=setup.add("VAELoader", vae_name="pixel_space")[0])[0])
    assert "own text encoder" in setup.error(setup.insert(clip=setup.add("ProbeSmallTextEncoder", family="flux")[0])[0])


def test_a_new_name_keeps_the_cut_outs_and_a_new_photo_does_not(host):
    def subject(name, photos="named.png"):
        graph = Graph()
        made = graph.add("SceneMateLoadReferences", photos=photos, name=name)[0]
        return host.values(graph, graph.add("ProbeSubject", subject=made)[0])[0]

    for file in ("named.png", "other.png"):
        save_ball(host.input / file)
    _, cut_out = subject("")
    assert subject("ball") == ["ball", cut_out] and subject("") == ["", cut_out]
    assert subject("", "other.png")[1] != cut_out


def test_the_stages_go_when_the_host_drops_the_result(host):
    setup = Setup(host)
    host.run(setup.graph.ending_in(setup.insert(steps=1)[0]))
    host.run(
        setup.graph.ending_in(
            setup.add("SceneMateInsert", subject=setup.subject, scene=setup.scene, mask=setup.mask)[0]
        )
    )
    requests.post(f"{host.url}/free", json={"free_memory": True}, timeout=60)
    for run in (1, 2):  # the host frees its cache before the first of these, or after it
        graph = Graph()
        (alive,) = host.values(graph, graph.add("ProbeLiveWindows", run=run)[0])
    assert alive == 0
