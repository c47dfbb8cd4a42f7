import pytest

from scenemate.models.errors import InputError
from scenemate.models.generation.presets import PRESETS, choose_preset
from support.comfyui import ROOT

KLEIN, QWEN, FILL = "FLUX.2 klein", "Qwen-Image", "FLUX Fill"


@pytest.mark.parametrize(
    ("architecture", "file", "loras", "expected"),
    [
        (KLEIN, "flux-2-klein-4b.safetensors", (), "FLUX.2 klein"),
        (KLEIN, "flux-2-klein-4b-fp8.safetensors", ["style.safetensors"], "FLUX.2 klein"),
        (KLEIN, "flux-2-klein-9b-fp8.safetensors", None, "FLUX.2 klein"),
        (KLEIN, "flux-2-klein-9b-kv-fp8.safetensors", (), "FLUX.2 klein"),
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
        ("SD1.5", "anything.safetensors", None, "SD1.5"),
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
        ("SDXL", "sd_xl_turbo_1.0_fp16.safetensors", (), "'SDXL', and steps"),
        ("FLUX.1", "flux1-dev.safetensors", (), "'FLUX Kontext'"),
        (QWEN, "qwen_image_fp8_e4m3fn.safetensors", (), "'Qwen-Image-Edit 2509'"),
        (FILL, "flux1-fill-dev.safetensors", None, "'FLUX Fill' or 'FLUX Fill + Insert Anything'"),
    ],
)
def test_auto_asks_when_the_names_do_not_tell(architecture, file, loras, choice):
    with pytest.raises(InputError) as asked:
        choose_preset("auto", architecture, file, loras)
    assert f"Set the preset to {choice}" in str(asked.value)


def test_a_preset_for_another_architecture_is_an_error():
    with pytest.raises(InputError, match=r"Set it to 'FLUX\.2 dev'"):
        choose_preset("FLUX.2 klein", "FLUX.2 dev")


def test_the_table_of_models_states_each_presets_settings():
    rows = {
        row.split(" | ")[0][2:]: row for row in (ROOT / "docs" / "models.md").read_text(encoding="utf-8").splitlines()
    }
    for name, preset in PRESETS.items():
        assert f"`{preset.recipe}`" in rows[name] and f"{preset.steps} steps, cfg {preset.cfg}" in rows[name], name
