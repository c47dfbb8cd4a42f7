"""ComfyUI's own architectures, small and with seeded random weights. They prove wiring, never picture quality."""

import json
import sys
import tempfile
from functools import cache
from pathlib import Path
from unittest.mock import patch

import torch

TEXT_WIDTH = 32


def randomised(module, seed):
    generator = torch.Generator().manual_seed(seed)
    for name, values in module.state_dict().items():
        if not values.is_floating_point() or "running" in name:
            continue
        noise = torch.randn(values.shape, generator=generator)
        if values.ndim > 1:
            values.copy_(noise / values[0].numel() ** 0.5)
        else:
            values.copy_(0.05 * noise + (0 if name.endswith("bias") else 1))
    return module


def dynamic_vram(is_on):
    """With it, which is the default on NVIDIA's cards, a layer has no weights until a state dict is loaded into it."""
    import comfy.memory_management

    return patch.object(comfy.memory_management, "aimdo_enabled", is_on)


def random_weights(build, seed):
    """What the file of the network that `build` makes would hold."""
    with dynamic_vram(False):
        return randomised(build(), seed).state_dict()


def loaded(build, seed):
    network = build()
    network.load_state_dict(random_weights(build, seed))
    return network


@cache
def text_encoder(family):
    """The stock loader builds text encoders at full size only, so this stands in for it, with the real tokenizer."""
    import comfy.ops
    import comfy.sd
    from comfy import sd1_clip, sdxl_clip
    from comfy.supported_models_base import ClipTarget
    from comfy.text_encoders import flux, qwen_image, qwen_vl

    llama = {"hidden_size": TEXT_WIDTH, "intermediate_size": 32, "num_attention_heads": 1, "num_key_value_heads": 1}
    clip = {"num_hidden_layers": 3, "intermediate_size": 32}
    t5 = {"d_model": TEXT_WIDTH, "d_ff": 32, "d_kv": 32, "num_heads": 1, "num_layers": 1}
    narrow = {"hidden_size": TEXT_WIDTH, "num_attention_heads": 1}
    tokenizer, network, configs = {
        "flux2": (flux.KleinTokenizer, flux.klein_te(), {"qwen3_4b": llama | {"num_hidden_layers": 28}}),
        "flux": (flux.FluxTokenizer, flux.flux_clip(), {"clip_l": clip | narrow, "t5xxl": t5}),
        "qwen_image": (qwen_image.QwenImageTokenizer, qwen_image.te(), {"qwen25_7b": llama | {"num_hidden_layers": 1}}),
        "sd15": (sd1_clip.SD1Tokenizer, sd1_clip.SD1ClipModel, {"clip_l": clip}),
        "sdxl": (sdxl_clip.SDXLTokenizer, sdxl_clip.SDXLClipModel, {"clip_l": clip, "clip_g": clip}),
    }[family]

    def build(**options):
        model = network(**options)
        if family == "qwen_image":  # its vision tower has no configuration
            sizes = {"hidden_size": 32, "output_hidden_size": TEXT_WIDTH, "intermediate_size": 32, "num_heads": 1}
            model.qwen25_7b.transformer.visual = qwen_vl.Qwen2VLVisionTransformer(
                **sizes, num_layers=1, ops=comfy.ops.manual_cast
            )
        return model

    options = {f"{name}_model_config": config for name, config in configs.items()}
    values = random_weights(lambda: build(device="cpu", dtype=torch.float16, model_options=options), 1)
    return comfy.sd.CLIP(ClipTarget(tokenizer, build), state_dict=values, model_options=options)


def qwen():
    """The stock loader builds this at full width only, 380M parameters a layer."""
    import comfy.model_management
    import comfy.model_patcher
    import comfy.supported_models

    sizes = {"num_layers": 1, "num_attention_heads": 1, "joint_attention_dim": TEXT_WIDTH}
    config = comfy.supported_models.QwenImage({"image_model": "qwen_image", "in_channels": 64} | sizes)
    config.set_inference_dtype(torch.float32, None)
    model, manager = config.get_model({}), comfy.model_management
    patcher = comfy.model_patcher.CoreModelPatcher(model, manager.get_torch_device(), manager.unet_offload_device())
    values = random_weights(lambda: config.get_model({}).diffusion_model, 0)
    model.load_model_weights(values, assign=patcher.is_dynamic())
    return patcher


def redux():
    import comfy.ldm.flux.redux
    import comfy.sd

    return comfy.sd.StyleModel(loaded(lambda: comfy.ldm.flux.redux.ReduxImageEncoder(32, TEXT_WIDTH), 2))


def clip_vision(config):
    import comfy.clip_vision

    with tempfile.TemporaryDirectory() as folder:  # ComfyUI 0.18 takes only a file
        Path(folder, "config.json").write_text(json.dumps(config))
        return comfy.clip_vision.ClipVisionModel(str(Path(folder, "config.json")))


def siglip():
    config = {"model_type": "siglip_vision_model", "num_channels": 3, "hidden_act": "gelu_pytorch_tanh"}
    config |= {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 1, "num_hidden_layers": 2}
    config |= {"image_size": 56, "patch_size": 14}
    vision = clip_vision(config)
    vision.load_sd(random_weights(lambda: clip_vision(config).model, 3))
    return vision


def flux(settings, device="cpu", dtype=torch.float32):
    import comfy.ops
    from comfy.ldm.flux.model import Flux

    return Flux(**settings, device=device, dtype=dtype, operations=comfy.ops.disable_weight_init)


FLUX1 = {
    "in_channels": 16,
    "out_channels": 16,
    "patch_size": 2,
    "vec_in_dim": TEXT_WIDTH,
    "context_in_dim": TEXT_WIDTH,
    "hidden_size": 128,
    "num_heads": 1,
    "mlp_ratio": 4.0,
    "depth": 1,
    "depth_single_blocks": 1,
    "axes_dim": [16, 56, 56],
    "theta": 10000,
    "qkv_bias": True,
    "guidance_embed": True,
    "txt_ids_dims": [],
}
FLUX2 = FLUX1 | {
    "in_channels": 128,
    "out_channels": 128,
    "patch_size": 1,
    "vec_in_dim": None,
    "context_in_dim": 3 * TEXT_WIDTH,
    "mlp_ratio": 3.0,
    "axes_dim": [32] * 4,
    "theta": 2000,
    "qkv_bias": False,
    "guidance_embed": False,
    "global_modulation": True,
    "mlp_silu_act": True,
    "ops_bias": False,
    "default_ref_method": "index",
    "ref_index_scale": 10.0,
    "txt_ids_dims": [3],
}


def autoencoder(channels, **extra):
    """The stock loader takes a narrow decoder, but only the full encoder."""
    from comfy.ldm.models.autoencoder import AutoencoderKL

    config = {"double_z": True, "z_channels": channels, "resolution": 256, "in_channels": 3, "out_ch": 3, "ch": 128}
    config |= {"ch_mult": [1, 2, 4, 4], "num_res_blocks": 2, "attn_resolutions": [], "dropout": 0.0} | extra
    return AutoencoderKL(ddconfig=config, embed_dim=channels, decoder_ddconfig=config | {"ch": 32})


UNET = {
    "image_size": 32,
    "model_channels": 320,
    "use_spatial_transformer": True,
    "legacy": False,
    "use_checkpoint": False,
}
SD15 = UNET | {"channel_mult": [1], "num_res_blocks": [1], "transformer_depth": [1], "transformer_depth_output": [1, 1]}
SD15 |= {"transformer_depth_middle": -1, "context_dim": 768, "num_heads": 8}
# KOALA's layout, the smallest that the stock loader takes for SDXL.
SDXL = UNET | {"channel_mult": [1, 1, 1], "num_res_blocks": [1, 1, 1], "transformer_depth": [0, 2, 5]}
SDXL |= {"transformer_depth_output": [0] * 6, "transformer_depth_middle": -1, "context_dim": 2048}
SDXL |= {
    "num_head_channels": 64,
    "use_linear_in_transformer": True,
    "num_classes": "sequential",
    "adm_in_channels": 2816,
}


def weights(module):
    return {
        key: value.half() if value.is_floating_point() else value
        for key, value in randomised(module, 0).state_dict().items()
    }


def checkpoint(settings, channels):
    """A UNet and its VAE. The text encoder is left out."""
    import comfy.ops
    from comfy.ldm.modules.diffusionmodules.openaimodel import UNetModel

    unet = UNetModel(**settings, in_channels=channels, out_channels=4, operations=comfy.ops.disable_weight_init)
    return weights(
        torch.nn.ModuleDict(
            {"model": torch.nn.ModuleDict({"diffusion_model": unet}), "first_stage_model": autoencoder(4)}
        )
    )


def sdxl_controlnet():
    import comfy.cldm.cldm

    return weights(comfy.cldm.cldm.ControlNet(**SDXL, in_channels=4, hint_channels=3))


def flux_controlnet():
    """In XLabs' format."""
    import comfy.ops
    from comfy.ldm.flux.controlnet import ControlNetFlux

    network = ControlNetFlux(**FLUX1, operations=comfy.ops.disable_weight_init)
    values = weights(network)
    return values | {
        "double_blocks.0.img_attn.norm.key_norm.scale": values["double_blocks.0.img_attn.norm.key_norm.weight"].clone()
    }


def wan_vae():
    from comfy.ldm.wan.vae import WanVAE

    return weights(WanVAE(dim=8, z_dim=16, dim_mult=[1, 2, 4, 4], temperal_downsample=[False, True, True]))


def upscaler():
    from spandrel.architectures.ESRGAN import ESRGAN

    return weights(ESRGAN(num_filters=32, num_blocks=1, scale=4))


def lora():
    """One file with a layer of each architecture."""
    layers = {"double_blocks.0.img_attn.proj": 128, "transformer_blocks.0.attn.to_q": 128, "time_embed.2": 1280}
    generator = torch.Generator().manual_seed(4)
    return {
        f"diffusion_model.{layer}.lora_{side}.weight": 0.1 * torch.randn(shape, generator=generator)
        for layer, width in layers.items()
        for side, shape in (("up", (width, 4)), ("down", (4, width)))
    }


# Under the official files' names, so that workflows and `auto` find them as they would the real ones.
FILES = {
    "diffusion_models": [
        (
            lambda: weights(flux(FLUX2)),
            "flux-2-klein-4b-fp8",
            "flux-2-klein-base-4b-fp8",
            "flux-2-klein-9b-kv-fp8",
            "renamed",
        ),
        (lambda: weights(flux(FLUX2 | {"guidance_embed": True})), "flux2_dev_fp8mixed"),
        (lambda: weights(flux(FLUX1)), "flux1-dev-kontext_fp8_scaled", "flux1-dev"),
        (lambda: weights(flux(FLUX1 | {"in_channels": 96})), "flux1-fill-dev"),
        (lambda: weights(flux(FLUX1 | {"guidance_embed": False})), "flux1-schnell"),
    ],
    "checkpoints": [
        (lambda: checkpoint(SD15, 4), "v1-5-pruned-emaonly-fp16"),
        (lambda: checkpoint(SD15, 9), "sd-v1-5-inpainting"),
        (lambda: checkpoint(SDXL, 4), "sd_xl_base_1.0"),
        (lambda: checkpoint(SDXL, 9), "sd_xl_inpainting"),
    ],
    "vae": [
        (lambda: weights(autoencoder(32, batch_norm_latent=True)), "flux2-vae", "full_encoder_small_decoder"),
        (lambda: weights(autoencoder(16)), "ae"),
        (wan_vae, "qwen_image_vae"),
    ],
    "controlnet": [(sdxl_controlnet, "controlnet-depth-sdxl-1.0"), (flux_controlnet, "flux-depth")],
    "upscale_models": [(upscaler, "RealESRGAN_x4plus")],
    "loras": [
        (
            lora,
            "style",
            "Flux2TurboComfyv2",
            "comfyui_subject_lora16",
            "20250321_steps5000_pytorch_lora_weights",
            "Qwen-Image-Edit-2509-Lightning-4steps-V1.0-bf16",
            "Qwen-Image-Edit-2511-Lightning-4steps-V1.0-bf16",
        )
    ],
}


def write_models(folder):
    from safetensors.torch import save_file

    for kind, entries in FILES.items():
        (folder / kind).mkdir(parents=True, exist_ok=True)
        for build, first, *others in entries:
            path = folder / kind / f"{first}.safetensors"
            save_file(build(), path)
            for other in others:
                path.with_name(f"{other}.safetensors").hardlink_to(path)


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    import comfy.cli_args

    comfy.cli_args.args.cpu = True
    write_models(Path(sys.argv[2]))
