"""The pack's own networks, on the host's device."""

import comfy.model_management

from ...models.networks import Networks
from .folders import model_folders

MEMORY = 1536 * 2**20  # DINOv2, SAM and DETR with their activations


def networks(needs_room: bool = True) -> Networks:
    """They load on first use, and leave the device when the node is done with them."""
    device = comfy.model_management.get_torch_device()
    if needs_room:
        comfy.model_management.free_memory(MEMORY, device)
    return Networks(model_folders(), device)
