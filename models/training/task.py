"""What the training loop asks of anything that it trains."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch


class Task(torch.nn.Module, ABC):
    """Its parameters that require gradients are trained, and every pass must reach them all."""

    count: int  # of training examples
    batches_help = True  # not where the examples of a pass go through the network one by one

    @abstractmethod
    def draw(self, number: int, generator: torch.Generator) -> Any:
        """An example with its noise, dropout and augmentation. All chance must come from `generator`."""

    @abstractmethod
    def forward(self, draws: Sequence[Any]) -> torch.Tensor:
        """The mean of the examples' losses."""

    @abstractmethod
    def checkpoint_gradients(self, wanted: bool) -> None:
        """Whether to work activations out again in the backward pass, which saves their memory."""

    @abstractmethod
    def sheet(self) -> np.ndarray | None:
        """What the model makes of a few examples, as H×W×3 uint8."""

    @abstractmethod
    def save(self, path: Path, step: int) -> None:
        """Write a checkpoint of the present weights."""
