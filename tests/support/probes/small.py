"""ComfyUI's own architectures, small and with seeded random weights. They prove wiring, never picture quality."""

import sys
from pathlib import Path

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


def text_encoder(family):
    """The stock loader builds text encoders at full size only, so this stands in for it, with the real tokenizer."""
    import comfy.sd
    import comfy.text_encoders.flux
    from comfy.supported_models_base import ClipTarget

    target = ClipTarget(comfy.text_encoders.flux.KleinTokenizer, comfy.text_encoders.flux.klein_te())
    config = {
        "hidden_size": TEXT_WIDTH * (2 if family == "wide" else 1),
        "intermediate_size": 32,
        "num_hidden_layers": 28,
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
    }
    clip = comfy.sd.CLIP(target, model_options={"qwen3_4b_model_config": config})
    randomised(clip.cond_stage_model, 1)
    return clip


def flux(settings, device="cpu", dtype=torch.float32):
    import comfy.ops
    from comfy.ldm.flux.model import Flux

    return Flux(**settings, device=device, dtype=dtype, operations=comfy.ops.disable_weight_init)


FLUX1 = {
    "in_channels": 16,
    "out_channels": 16,
    "patch_size": 2,
    "vec_in_dim": 768,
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


# Under the official files' names, so that workflows and `auto` find them as they would the real ones.
FILES = {
    "diffusion_models": [
        (lambda: flux(FLUX2), "flux-2-klein-4b-fp8", "flux-2-klein-base-4b-fp8", "renamed"),
        (lambda: flux(FLUX2 | {"guidance_embed": True}), "flux2_dev_fp8mixed"),
        (lambda: flux(FLUX1 | {"guidance_embed": False}), "flux1-schnell"),
    ],
    "vae": [(lambda: autoencoder(32, batch_norm_latent=True), "flux2-vae", "full_encoder_small_decoder")],
}


def write_models(folder):
    from safetensors.torch import save_file

    for kind, entries in FILES.items():
        (folder / kind).mkdir(parents=True, exist_ok=True)
        for build, first, *others in entries:
            path = folder / kind / f"{first}.safetensors"
            save_file(
                {
                    key: value.half() if value.is_floating_point() else value
                    for key, value in randomised(build(), 0).state_dict().items()
                },
                path,
            )
            for other in others:
                path.with_stem(other).hardlink_to(path)


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    import comfy.cli_args

    comfy.cli_args.args.cpu = True
    write_models(Path(sys.argv[2]))
