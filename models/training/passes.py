"""A step's gradient, in as few passes through the network as memory allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils.memory import clear_device_cache, should_reduce_batch_size

from ..errors import InputError
from .settings import Settings
from .task import Task

RECOMPUTING = 1.35  # the operator calls of a pass with gradient checkpointing, against one without (figures.md)
HEADROOM = 2**30  # bytes of a GPU that are left to its libraries, and to the desktop


@dataclass(frozen=True)
class Division:
    at_once: int  # examples in a pass
    checkpointing: bool

    def __str__(self) -> str:
        return f"{self.at_once} at once" + ", checkpointed" * self.checkpointing


def divisions(settings: Settings, batches_help: bool) -> list[Division]:
    """The ways to divide one process's examples, the quickest first.

    A GPU takes about as long over a few examples as over one, so a division costs what its passes cost.
    """
    examples = settings.batch * settings.accumulate
    sizes = {ceil(examples / passes) for passes in range(1, examples + 1)} if batches_help else {1}
    ways = [Division(size, again) for size in sizes for again in {False, settings.gradient_checkpointing}]
    return sorted(
        ways, key=lambda one: (ceil(examples / one.at_once) * RECOMPUTING**one.checkpointing, one.checkpointing)
    )


def limit_memory(device: torch.device) -> bool:
    """Whether the device raises an error when it is full. A CPU swaps instead, or has the process killed.

    On Windows a full GPU spills into main memory, at a fraction of its speed, so torch is held to what is free.
    """
    if device.type != "cuda":
        return False
    free, total = torch.cuda.mem_get_info(device.index)
    usable = max(free + torch.cuda.memory_reserved(device.index) - HEADROOM, 0)
    torch.cuda.set_per_process_memory_fraction(usable / total, device.index)
    return True


class Passes:
    """When memory runs out, the step is begun again in the next division, which is then kept."""

    def __init__(self, task: Task, settings: Settings, accelerator: Accelerator) -> None:
        self.task, self.accelerator = task, accelerator
        self.parameters = [one for one in task.parameters() if one.requires_grad]
        if settings.fit_memory and limit_memory(accelerator.device):
            self.untried = divisions(settings, task.batches_help)
        else:
            self.untried = [Division(settings.batch, settings.gradient_checkpointing)]
        self._take_next()

    def backward(self, draws: Sequence[Any]) -> torch.Tensor:
        """The mean loss of all processes' examples, whose gradient is left on the parameters."""
        while True:
            try:
                loss = self._accumulated(draws)
                break
            except RuntimeError as error:
                if not should_reduce_batch_size(error):
                    raise
            # Only out here is the error gone, and with it the activations that its frames held.
            self.task.zero_grad()
            clear_device_cache(garbage_collection=True)
            if not self.untried:
                raise out_of_memory(f"with {self.division}")
            self._take_next()
        # DistributedDataParallel would sum during a pass, where one process that runs out of memory hangs the others.
        if self.accelerator.num_processes > 1:
            for one in (loss, *(one.grad for one in self.parameters if one.grad is not None)):
                torch.distributed.all_reduce(one)
        return loss

    def _take_next(self) -> None:
        self.division = self.untried.pop(0)
        self.task.checkpoint_gradients(self.division.checkpointing)

    def _accumulated(self, draws: Sequence[Any]) -> torch.Tensor:
        loss, size = torch.zeros((), device=self.accelerator.device), self.division.at_once
        for first in range(0, len(draws), size):
            some = draws[first : first + size]
            with self.accelerator.autocast():
                share = self.task(some) * (len(some) / len(draws) / self.accelerator.num_processes)
            self.accelerator.backward(share)
            loss += share.detach()
        return loss


def out_of_memory(when: str) -> InputError:
    return InputError(
        f"Training ran out of memory {when}. Close other programs that use the GPU, see that fit_memory and "
        "gradient_checkpointing are true, and add --resume. Or start a new run with a smaller cell, or with a LoRA."
    )
