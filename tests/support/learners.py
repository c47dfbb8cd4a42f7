"""Bases of the real architectures that learn a few pictures in seconds. None knows a picture to begin with."""

import diffusers
import torch

from . import pipelines

WIDTH = 32
SD15 = {
    "block_out_channels": (WIDTH,),
    "down_block_types": ("CrossAttnDownBlock2D",),
    "up_block_types": ("UpBlock2D",),
    "mid_block_type": None,
    "layers_per_block": 1,
    "attention_head_dim": 2,
    "norm_num_groups": 1,
    "cross_attention_dim": 16,
}
SDXL = SD15 | {
    "cross_attention_dim": 32,
    "use_linear_projection": True,
    "addition_embed_type": "text_time",
    "addition_time_embed_dim": 2,
    "projection_class_embeddings_input_dim": 16 + 6 * 2,
}
KLEIN = pipelines.HOSTS_KLEIN | {"in_channels": 16, "attention_head_dim": WIDTH, "axes_dims_rope": (8,) * 4}
VAE = pipelines.VAE | {"block_out_channels": (8,) * 4, "norm_num_groups": 1, "latent_channels": 4}
GAIN = 1.25  # from colours in -1..1 to latents; not 1, so that forgetting it shows
BALLAST, LIFT = 1000, 20  # see `averaging`
FAINT = 0.1  # of a random layer's output, beside a path that was set


@torch.no_grad()
def stable_diffusion(unet, prediction):
    pipeline = pipelines.stable_diffusion(unet, prediction, text_widths=(16, 16))
    pipeline.vae = averaging(diffusers.AutoencoderKL(**VAE, scaling_factor=GAIN))
    _smooth_in_time(pipeline.unet.time_embedding, 3)
    if prediction == "epsilon":
        _pass_noise_through(pipeline.unet)
    return pipeline


@torch.no_grad()
def klein():
    """Its frozen first and last layers hand the input on, since a LoRA can change only what lies between them."""
    pipeline = pipelines.klein()
    pipeline.vae = averaging(diffusers.AutoencoderKLFlux2(**VAE))
    pipeline.vae.bn.running_mean.fill_(0.2)
    pipeline.vae.bn.running_var.fill_(GAIN**-2)
    pipeline.transformer = network = diffusers.Flux2Transformer2DModel(**KLEIN, guidance_embeds=False)
    network.proj_out.weight.copy_(GAIN * torch.nn.init.orthogonal_(network.x_embedder.weight).T)
    network.norm_out.linear.weight.zero_()
    _smooth_in_time(network.time_guidance_embed.timestep_embedder, 16)
    return pipeline


def _smooth_in_time(embedding, gain):
    """Only the slowest waves of the timestep count. Through random weights, the fast ones act as noise."""
    waves = embedding.linear_1.weight.mul_(gain).unflatten(1, (2, -1))
    waves[..., : waves.shape[2] * 11 // 16] = 0


def _pass_noise_through(unet):
    """The UNet starts by calling its input noise, as a pretrained one does. To learn that takes it 300 steps.

    Half of the channels carry the input, as x and as -x, since SiLU(x) - SiLU(-x) is x.
    """
    for name, one in unet.named_parameters():
        if any(layer in name for layer in ("conv_in", "conv2", "proj_out", "conv_shortcut", "conv_out")):
            one *= FAINT
    signs = torch.cat([torch.eye(4), -torch.eye(4)] * 2)
    unet.conv_in.weight[: len(signs), :4, 1, 1] += signs
    for block in unet.up_blocks[0].resnets:
        block.conv_shortcut.weight[:, :WIDTH, 0, 0] += torch.eye(WIDTH)
    unet.conv_out.weight[:, : len(signs), 1, 1] += signs.T / 8**0.5  # two copies, which the norm made √2 too large


@torch.no_grad()
def averaging(vae):
    """The VAE with weights that make each latent cell the mean colour of its pixels, and each pixel its cell's colour.

    A random VAE would not give a picture back. Here the residual blocks are zero. Two channels of `BALLAST` make the
    last norm divide by a constant, and `LIFT` moves the colours to where SiLU is a straight line. That norm also takes
    off the mean of all channels, which the next layer undoes with a channel that holds nothing else.
    """
    for one in vae.parameters():
        one.zero_()
    for name, layer in vae.named_modules():
        if "downsamplers" in name and name.endswith("conv"):
            layer.weight[..., :2, :2] = torch.eye(len(layer.weight))[..., None, None] / 4
        elif "upsamplers" in name and name.endswith("conv"):
            torch.nn.init.dirac_(layer.weight)
        elif name.endswith(("conv_in", "conv_out", "quant_conv")):
            torch.nn.init.dirac_(layer.weight[:3, :3])
    for half in (vae.encoder, vae.decoder):
        half.conv_in.bias[3:5] = torch.tensor([BALLAST, -BALLAST])
        half.conv_norm_out.weight[:], half.conv_norm_out.bias[:] = half.conv_in.bias.std(correction=0), LIFT
        half.conv_out.weight[:3, -1, 1, 1] = -1
    return vae
