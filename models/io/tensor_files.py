"""Tensors in safetensors files."""

import os
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import save_file

from .atomic import whole_file

Tensors = dict[str, torch.Tensor]


def write_tensors(
    path: Path, tensors: Mapping[str, torch.Tensor], metadata: dict[str, str] | None = None, durable: bool = False
) -> None:
    """A `durable` file is on the disk before it replaces the old one, so it outlasts a power cut too."""
    with whole_file(path) as unfinished:
        save_file({name: one.detach().cpu().contiguous() for name, one in tensors.items()}, unfinished, metadata)
        if durable:
            with unfinished.open("rb+") as file:
                os.fsync(file.fileno())
