"""Where the pack's networks stay between calls, and where they run. ComfyUI brings its own kind."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import torch

from ..io.progress import Progress, progress_bar

Summon = Callable[[], None]  # puts a network on the device, where it may be already


@dataclass(frozen=True)
class Residence:
    """Networks go to the device and stay there. Equal residences share their networks."""

    device: torch.device
    dtype: torch.dtype  # that they compute in

    def admit(self, network: torch.nn.Module) -> Summon:
        """Take charge of a network that was just read from disk. Call the result before each use."""
        network.to(self.device)
        return lambda: None

    def download_progress(self, name: str) -> AbstractContextManager[Progress]:
        return progress_bar(f"Downloading {name} (kB)")
