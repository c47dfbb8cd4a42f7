"""Giving diffusers the encoders of the host, so that the two can be compared."""

from functools import cache
from unittest.mock import patch

import torch
from diffusers.loaders import single_file_utils as converters
from diffusers.models.autoencoders.vae import Encoder
from safetensors.torch import load_file

from scenemate.models.inference import checkpoints

from .graphs import Graph

# One large step, so that what was trained counts.
BOLD = {"steps": 1, "batch": 1, "optimizer": "adamw", "learning_rate": 0.01, "ema": 0, "drop_references": 0}


def host_weights(host, *path):
    return load_file(host.base.joinpath("models", *path))


def load_on_cpu(path):
    """The host's encoders and a test's own networks are on the CPU, also where there is a GPU."""
    with patch.object(checkpoints, "default_device", lambda: torch.device("cpu")):
        return checkpoints.load_model(str(path))


def on_hosts_encoders(network, host, file, family):
    """The base, on the CPU, with the encoder of the host's VAE, and with its text, which the host's tokenizers make."""
    vae, weights = network.base.vae, host_weights(host, *file)
    weights = converters.convert_ldm_vae_checkpoint(weights, vae.config) | {
        k: v for k, v in weights.items() if "bn." in k
    }
    levels = {"down_block_types": vae.config.down_block_types, "block_out_channels": (128, 256, 512, 512)}
    with torch.device("meta"):
        vae.encoder = Encoder(3, vae.config.latent_channels, **levels)
    own = {name: one.float() for name, one in weights.items() if name.startswith(("encoder", "quant_conv", "bn.run"))}
    vae.load_state_dict(own, strict=False, assign=True)

    @cache
    def encode_text(text):
        graph = Graph()
        clip = graph.add("ProbeSmallTextEncoder", family=family)[0]
        (((context, values),),) = host.values(graph, graph.add("CLIPTextEncode", clip=clip, text=text)[0])
        return {"context": context[0]} | ({"pooled": values["pooled_output"][0]} if family == "sdxl" else {})

    network.base.encode = cache(network.base.encode)  # by the tensor's identity
    network.base.encode_text, network.base.decode = encode_text, network.base._unscaled
    return network
