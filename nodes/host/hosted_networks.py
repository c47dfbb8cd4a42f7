"""The pack's own networks, which ComfyUI holds and moves off the device as it does its own models."""

from contextlib import AbstractContextManager, nullcontext

import comfy.cli_args
import comfy.model_management
import comfy.model_patcher
import torch

from ...models.io.disk_cache import DiskCache
from ...models.io.progress import Progress
from ...models.networks import Networks
from ...models.networks.devices import fast_dtype
from ...models.networks.residence import Residence, Summon
from .feedback import node_progress
from .folders import cache_folder, model_folders

ACTIVATIONS = 2**30  # bytes that a call may need beside the weights; SAM at full size needs the most


class SceneMateNetwork(torch.nn.ModuleList):
    """ComfyUI sets `device` on what it holds, which transformers' models forbid. Its log shows this class's name."""


class HostResidence(Residence):
    def admit(self, network: torch.nn.Module) -> Summon:
        offload = comfy.model_management.text_encoder_offload_device()
        patcher = comfy.model_patcher.ModelPatcher(SceneMateNetwork([network]), self.device, offload)
        # In full, since only ComfyUI's own layers can run while their weights are elsewhere.
        return lambda: comfy.model_management.load_models_gpu([patcher], ACTIVATIONS, force_full_load=True)

    def download_progress(self, name: str) -> AbstractContextManager[Progress]:
        return nullcontext(node_progress())


def networks() -> Networks:
    """This costs nothing until a network is used. Each is read from disk once."""
    device = comfy.model_management.get_torch_device()
    return Networks(model_folders(), residence=HostResidence(device, _dtype(device)), cache=DiskCache(cache_folder()))


def _dtype(device: torch.device) -> torch.dtype:
    # ComfyUI refuses bf16 on every processor because most emulate it, which `fast_dtype` checks by itself.
    on_cpu = device.type == "cpu"
    allowed = not comfy.cli_args.args.force_fp32 if on_cpu else comfy.model_management.should_use_bf16(device)
    return fast_dtype(device) if allowed else torch.float32
