import pytest

from scenemate.models.errors import InputError
from scenemate.models.generation import preset_choice
from scenemate.models.generation.card import Card
from scenemate.models.generation.file_names import ModelFiles
from scenemate.models.generation.presets import PRESETS
from support.comfyui import ROOT
from support.file_names import IN_WORKFLOWS, ROWS, auto

KLEIN, QWEN, FILL = "FLUX.2 klein", "Qwen-Image", "FLUX Fill"


def choose_preset(name, architecture, file="", loras=()):
    """`loras` is None for one whose name cannot be seen."""
    return preset_choice.choose_preset(name, architecture, [ModelFiles(file, tuple(loras or ()), loras is None)])


@pytest.mark.parametrize(
    ("architecture", "file", "loras", "expected"),
    [
        (KLEIN, "flux-2-klein-4b.safetensors", (), "FLUX.2 klein"),
        (KLEIN, "flux-2-klein-4b-fp8.safetensors", ["style.safetensors"], "FLUX.2 klein"),
        (KLEIN, "flux-2-klein-9b-fp8.safetensors", None, "FLUX.2 klein"),
        (KLEIN, "flux2Klein_9b.safetensors", (), "FLUX.2 klein"),
        (KLEIN, "flux2Klein_9bBase.safetensors", (), "FLUX.2 klein base"),
        (QWEN, "qwenImageEdit2511_fp8.safetensors", (), "Qwen-Image-Edit 2511"),
        ("SDXL", "RealVisXL_V5.0_Lightning_fp16.safetensors", (), "SDXL few steps"),
        ("SD1.5", "hyperRealism_30.safetensors", ["lightning_bolts.safetensors", "2000steps.safetensors"], "SD1.5"),
        ("SDXL", "model.safetensors", ["lcm/SDXL/pytorch_lora_weights.safetensors"], "SDXL LCM"),
        (KLEIN, "flux-2-klein-4b-Q8_0.gguf", (), "FLUX.2 klein"),
        (KLEIN, "flux-2-klein-base-4b-fp8.safetensors", (), "FLUX.2 klein base"),
        (KLEIN, "flux-2-klein-base-9b.safetensors", (), "FLUX.2 klein base"),
        ("FLUX.2 dev", "flux2_dev_fp8mixed.safetensors", (), "FLUX.2 dev"),
        (QWEN, "qwen_image_edit_2509_fp8_e4m3fn.safetensors", (), "Qwen-Image-Edit 2509"),
        (
            QWEN,
            "qwen_image_edit_2511_bf16.safetensors",
            ["Lightning-Strike-Effect.safetensors"],
            "Qwen-Image-Edit 2511",
        ),
        (
            QWEN,
            "qwen_image_edit_2511_fp8mixed.safetensors",
            ["Qwen-Image-Edit-2511-Lightning-4steps-V1.0-bf16.safetensors"],
            "Qwen-Image-Edit 2511 Lightning",
        ),
        (QWEN, "qwen_image_edit_2509_lightning.safetensors", (), "Qwen-Image-Edit 2509 Lightning"),
        ("FLUX.1", "flux1-dev-kontext_fp8_scaled.safetensors", (), "FLUX Kontext"),
        ("FLUX.1", "flux1-kontext-dev.safetensors", (), "FLUX Kontext"),
        (FILL, "flux1-fill-dev.safetensors", (), "FLUX Fill"),
        (FILL, "flux1-fill-dev.safetensors", ["comfyui_subject_lora16.safetensors"], "FLUX Fill + ACE++"),
        (
            FILL,
            "flux1-fill-dev.safetensors",
            ["20250321_steps5000_pytorch_lora_weights.safetensors"],
            "FLUX Fill + Insert Anything",
        ),
        ("SD1.5", "anything.safetensors", (), "SD1.5"),
        ("SDXL", "sd_xl_base_1.0.safetensors", (), "SDXL"),
    ],
)
def test_auto_knows_the_official_files(architecture, file, loras, expected):
    assert choose_preset("auto", architecture, file, loras) == PRESETS[expected]


def test_an_eight_step_lightning_gets_eight_steps():
    lora = "Qwen-Image-Edit-2509-Lightning-8steps-V1.0-bf16.safetensors"
    for name in ("auto", "Qwen-Image-Edit 2509 Lightning"):
        assert choose_preset(name, QWEN, "qwen_image_edit_2509_bf16.safetensors", [lora]).steps == 8


@pytest.mark.parametrize(
    ("architecture", "file", "loras", "choice"),
    [
        (KLEIN, "", (), "'FLUX.2 klein' or 'FLUX.2 klein base'"),
        (KLEIN, "klein_merge.safetensors", (), "'FLUX.2 klein' or 'FLUX.2 klein base'"),
        ("FLUX.1", "flux1-dev.safetensors", (), "'FLUX Kontext'"),
        (QWEN, "qwen_image_fp8_e4m3fn.safetensors", (), "'Qwen-Image-Edit 2509'"),
        (FILL, "flux1-fill-dev.safetensors", None, "'FLUX Fill' or 'FLUX Fill + Insert Anything'"),
    ],
)
def test_auto_asks_when_the_names_do_not_tell(architecture, file, loras, choice):
    with pytest.raises(InputError) as asked:
        choose_preset("auto", architecture, file, loras)
    assert f"Set the preset to {choice}" in str(asked.value)


@pytest.mark.parametrize("rows", [IN_WORKFLOWS, ROWS], ids=["in workflows", "with model lists"])
def test_on_public_files_auto_is_never_silently_wrong_and_seldom_asks(rows):
    outcomes = [auto(row)[1] for row in rows]
    assert not [row for row, outcome in zip(rows, outcomes, strict=True) if outcome == "wrong"]
    assert len(rows) >= 40 and outcomes.count("asks") + outcomes.count("warns") <= len(rows) / 10


def test_a_named_preset_is_obeyed_and_a_doubt_is_said():
    assert choose_preset("SDXL", "SDXL", "sd_xl_turbo_1.0.safetensors") == PRESETS["SDXL"]
    for architecture in ("FLUX.2 dev", "SomeNewClass"):
        preset = choose_preset("FLUX.2 klein", architecture)
        assert (preset.name, preset.steps) == ("FLUX.2 klein", 4) and architecture in preset.notes[0]
    assert "cannot be seen" in choose_preset("auto", "SD1.5", "anything.safetensors", None).notes[0]


def test_behind_an_unknown_switch_auto_asks_only_if_it_matters():
    def behind(*loras):
        return preset_choice.choose_preset("auto", QWEN, [ModelFiles("qwen_edit_2511", (lora,)) for lora in loras])

    assert behind("style", "relight") == PRESETS["Qwen-Image-Edit 2511"]
    with pytest.raises(InputError, match="'Qwen-Image-Edit 2511' or 'Qwen-Image-Edit 2511 Lightning'"):
        behind("style", "Lightning-4steps")


@pytest.mark.parametrize("name", ["auto", KLEIN])
def test_a_lora_of_ours_brings_its_pose_and_size(name):
    files = ModelFiles("flux-2-klein-4b", ("mine",), card=Card("insertion", KLEIN, "", 768, pose="free", lora=True))
    preset = preset_choice.choose_preset(name, KLEIN, [files])
    assert (preset.pose, preset.resolution, preset.dialect.view_sizes) == ("free", 768, "even")


def test_the_table_of_models_states_each_presets_settings():
    table = (ROOT / "docs" / "models.md").read_text(encoding="utf-8").split("\n## ")[0]
    rows = {row.split(" | ")[0][2:]: row for row in table.splitlines()}
    for name, preset in PRESETS.items():
        assert f"`{preset.recipe}`" in rows[name] and f"{preset.steps} steps, cfg {preset.cfg}" in rows[name], name
