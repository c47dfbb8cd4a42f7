"""What the tasks share: cached examples, the denoising loss, sample sheets and checkpoints."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch.utils.checkpoint import checkpoint

from ..datasets.examples import HELD_OUT, TRAIN, Dataset, Example
from ..generation import guidance
from ..imaging.contact_sheet import contact_sheet
from ..inference.bases import DTYPES
from ..inference.diffusion_model import Condition, DiffusionModel
from ..inference.sampler import branches_of, guided
from ..io.tensor_files import Tensors, write_tensors
from ..networks.devices import sent
from .latents import Latents
from .settings import Settings
from .task import Task
from .trainable import trained_parameters

SHEET_CELL = 192, 192
# The networks have no dropout, so a block that is run again needs no state of any generator.
RECOMPUTED = partial(checkpoint, use_reentrant=False, preserve_rng_state=False)


@dataclass(frozen=True, eq=False)
class Draw:
    condition: Condition
    noisy: torch.Tensor
    time: float
    wanted: torch.Tensor
    weight: torch.Tensor  # of each cell in the loss; their mean is 1


class Denoising(Task):
    def __init__(self, diffusion: DiffusionModel, settings: Settings, dataset: Dataset, cache: Path) -> None:
        super().__init__()
        self.diffusion, self.settings, self.dataset = diffusion, settings, dataset
        self.trained = diffusion.module  # so that its parameters are this module's
        self.batches_help = diffusion.takes_batches
        self.latents, self.count = Latents(cache, diffusion.base), dataset.counts[TRAIN]
        self.shown_side = HELD_OUT if dataset.counts[HELD_OUT] else TRAIN
        available = dataset.counts[self.shown_side]  # an object's examples lie together, so those shown lie far apart
        self.shown = range(0, available, max(available // max(settings.samples, 1), 1))[: settings.samples]

    def encode_all(self, accelerator: Accelerator) -> None:
        """After this the text encoders are not needed, and leave the GPU."""
        self.diffusion.to(accelerator.device)
        for side, numbers in ((TRAIN, range(self.count)), (self.shown_side, self.shown)):
            self.latents.fill(self.dataset, side, numbers, self._encoded, accelerator)
        for encoder in self.diffusion.base.text_encoders():
            encoder.to("cpu")

    def forward(self, draws: Sequence[Draw]) -> torch.Tensor:
        """The network returns the target's cell alone, so the loss is on that alone."""
        draws = sorted(draws, key=lambda one: len(one.condition.references))  # equal neighbours attend in one call
        times = sent(torch.tensor([one.time for one in draws], dtype=torch.float32), draws[0].noisy.device)
        outputs = self.diffusion.predict_once([one.condition for one in draws], [one.noisy for one in draws], times)
        errors = [one.weight * (output.float() - one.wanted) ** 2 for one, output in zip(draws, outputs, strict=True)]
        return torch.stack([error.mean() for error in errors]).mean()

    def checkpoint_gradients(self, wanted: bool) -> None:
        if wanted:
            self.diffusion.base.denoiser.enable_gradient_checkpointing(RECOMPUTED)
        else:
            self.diffusion.base.denoiser.disable_gradient_checkpointing()

    def sheet(self) -> np.ndarray | None:
        rows = [self._row(number) for number in self.shown]
        if not rows:
            return None
        columns, nothing = max(map(len, rows)), (np.zeros((1, 1, 4), np.float32), "")
        tiles = [tile for row in rows for tile in (row + [nothing] * columns)[:columns]]
        return contact_sheet(tiles, SHEET_CELL, columns)

    def save(self, path: Path, step: int) -> None:
        card = replace(self.diffusion.card, made=self.diffusion.card.made | {"step": step})
        weights = {name: one.half() for name, one in trained_parameters(self.diffusion).items()}
        write_tensors(path, weights, card.metadata(), durable=True)

    @abstractmethod
    def _encoded(self, example: Example) -> tuple[Tensors, str]:
        """What is cached of an example, with its latent as `answer` and its subject's cells as `box`; its prompt."""

    @abstractmethod
    def _row(self, number: int) -> list[tuple[np.ndarray, str]]:
        """The sample sheet's tiles for one of the examples that are shown."""

    def _noised(self, condition: Condition, tensors: Tensors, level: float, generator: torch.Generator) -> Draw:
        shift, clean, weight = (
            self.settings.noise_shift,
            tensors["answer"],
            1 + (self.settings.box_weight - 1) * tensors["box"],
        )
        noise = sent(torch.randn(clean.shape, generator=generator), clean.device)
        noised = self.diffusion.noised(clean, noise, shift * level / (1 + (shift - 1) * level))
        return Draw(condition, *noised, weight / weight.mean())

    def _sampled(
        self, task: guidance.TaskName, positive: Condition, bare: Condition, shape: torch.Size, seed: int
    ) -> torch.Tensor:
        preset, precision = self.diffusion.preset, self.settings.precision
        branches = branches_of(task, [positive], [bare], self.latents.text(""))
        noise = torch.randn(1, *shape, generator=torch.Generator().manual_seed(seed))
        weights = guidance.branch_weights(task, preset.cfg, preset.reference_guidance)
        with torch.autocast(self.diffusion.base.device.type, DTYPES[precision], precision != "fp32"):
            return guided(self.diffusion, branches, weights, noise, preset.steps)[0]
