"""ObjectMate's tasks, which are insertion, subject generation and removal, and the insertion LoRA for FLUX.2 klein."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch.nn import functional

from ..generation.guidance import branch_weights
from ..imaging.sheet import contact_sheet
from .bases import DTYPES
from .examples import HELD_OUT, TRAIN, Dataset, Example
from .files import Tensors, write_tensors
from .latents import Latents
from .lessons import lesson
from .loading import trained_parameters
from .loop import Task
from .network import Condition, Network, branches_of, guided
from .settings import Settings

SHEET_CELL = 192, 192


@dataclass(frozen=True, eq=False)
class Draw:
    condition: Condition
    noisy: torch.Tensor
    time: float
    wanted: torch.Tensor
    weight: torch.Tensor  # of each cell in the loss; their mean is 1


class Composition(Task):
    def __init__(self, network: Network, settings: Settings, dataset: Dataset, cache: Path) -> None:
        super().__init__()
        self.network, self.settings, self.dataset = network, settings, dataset
        self.denoiser = network.base.denoiser  # so that its parameters are this module's
        self.latents, self.count = Latents(cache, network.base), dataset.counts[TRAIN]
        self.shown_side = HELD_OUT if dataset.counts[HELD_OUT] else TRAIN
        available = dataset.counts[self.shown_side]  # an object's examples lie together, so those shown lie far apart
        self.shown = range(0, available, max(available // max(settings.samples, 1), 1))[: settings.samples]

    def encode_all(self, accelerator: Accelerator) -> None:
        """After this the text encoders are not needed, and leave the GPU."""
        self.network.base.to(accelerator.device)
        for side, numbers in ((TRAIN, range(self.count)), (self.shown_side, self.shown)):
            self.latents.fill(self.dataset, side, numbers, self._encoded, accelerator)
        for encoder in self.network.base.text_encoders():
            encoder.to("cpu")

    def draw(self, number: int, generator: torch.Generator) -> Draw:
        """As in the paper, the references are dropped in some examples, and a subject's prompt in some others."""
        settings, (tensors, prompt) = self.settings, self.latents.read(TRAIN, number)
        chance, level = torch.rand(2, generator=generator).tolist()
        no_prompt = settings.task == "subject" and chance >= 1 - settings.drop_prompt
        condition = self._condition(tensors, "" if no_prompt else prompt, bare=chance < settings.drop_references)
        clean, weight = tensors["answer"], 1 + (settings.box_weight - 1) * tensors["box"]
        noise = torch.randn(clean.shape, generator=generator).to(clean)
        shifted = settings.noise_shift * level / (1 + (settings.noise_shift - 1) * level)
        return Draw(condition, *self.network.noised(clean, noise, shifted), weight / weight.mean())

    def forward(self, draws: Sequence[Draw]) -> torch.Tensor:
        """The network returns the target's cell alone, so the loss is on that alone."""
        times = torch.tensor([one.time for one in draws], dtype=torch.float32, device=draws[0].noisy.device)
        outputs = self.network.predictor([one.condition for one in draws])([one.noisy for one in draws], times)
        errors = [one.weight * (output.float() - one.wanted) ** 2 for one, output in zip(draws, outputs, strict=True)]
        return torch.stack([error.mean() for error in errors]).mean()

    def sheet(self) -> np.ndarray | None:
        rows = [self._row(number) for number in self.shown]
        if not rows:
            return None
        columns, nothing = max(map(len, rows)), (np.zeros((1, 1, 4), np.float32), "")
        tiles = [tile for row in rows for tile in (row + [nothing] * columns)[:columns]]
        return contact_sheet(tiles, SHEET_CELL, columns)

    def save(self, path: Path, step: int) -> None:
        card = replace(self.network.card, made=self.network.card.made | {"step": step})
        weights = {name: one.half() for name, one in trained_parameters(self.network).items()}
        write_tensors(path, weights, card.metadata(), durable=True)

    def _encoded(self, example: Example) -> tuple[Tensors, str]:
        taught = lesson(example, self.network.preset, self.settings)
        plan, answer = taught.plan, self.network.base.encode(taught.answer)[0]
        (condition,) = self.network.conditions(plan, {})
        box = functional.adaptive_avg_pool2d(taught.box, (answer.shape[1], answer.shape[2]))
        tensors = {"answer": answer, "box": box}
        tensors |= {f"reference.{index}": one for index, one in enumerate(condition.references)}
        for index, image in enumerate(plan.bare.references if plan.bare else ()):
            tensors[f"bare.{index}"] = self.network.base.encode(image)[0]
        return tensors | ({} if condition.scene is None else {"scene": condition.scene}), plan.prompt or ""

    def _condition(self, tensors: Tensors, prompt: str, bare: bool) -> Condition:
        references = tuple(one for name, one in tensors.items() if name.startswith("bare" if bare else "reference"))
        return Condition(self.latents.text(prompt), references, tensors.get("scene"))

    def _row(self, number: int) -> list[tuple[np.ndarray, str]]:
        tensors, prompt = self.latents.read(self.shown_side, number)
        preset, task, precision = self.network.preset, self.settings.task, self.settings.precision
        positive, bare = (self._condition(tensors, prompt, dropped) for dropped in (False, True))
        branches = branches_of(task, [positive], [bare], self.latents.text(""))
        noise = torch.randn(1, *tensors["answer"].shape, generator=torch.Generator().manual_seed(number))
        weights = branch_weights(task, preset.cfg, preset.reference_guidance)
        with torch.autocast(self.network.base.device.type, DTYPES[precision], precision != "fp32"):
            result = guided(self.network, branches, weights, noise, preset.steps)[0]
        about = prompt[:24] if task == "subject" else f"{self.shown_side} photo"
        shown = [(result, "result"), (tensors["answer"], about)]
        shown += [] if positive.scene is None else [(positive.scene[1:], "scene")]
        shown += [(one, "given") for one in positive.references]
        return [(self.network.base.decode(one[None])[0].numpy(), title) for one, title in shown]
