"""ObjectMate's tasks, which are insertion, subject generation and removal, and the insertion LoRA for FLUX.2 klein."""

import numpy as np
import torch
from torch.nn import functional

from ..datasets.examples import TRAIN, Example
from ..inference.diffusion_model import Condition
from ..io.tensor_files import Tensors
from .denoising import Denoising, Draw
from .example_plans import plan_example


class Composition(Denoising):
    def draw(self, number: int, generator: torch.Generator) -> Draw:
        """As in the paper, the references are dropped in some examples, and a subject's prompt in some others."""
        settings, (tensors, prompt) = self.settings, self.latents.read(TRAIN, number)
        chance, level = torch.rand(2, generator=generator).tolist()
        no_prompt = settings.task == "subject" and chance >= 1 - settings.drop_prompt
        condition = self._condition(tensors, "" if no_prompt else prompt, bare=chance < settings.drop_references)
        return self._noised(condition, tensors, level, generator)

    def _encoded(self, example: Example) -> tuple[Tensors, str]:
        taught = plan_example(example, self.diffusion.preset, self.settings)
        plan, answer = taught.plan, self.diffusion.base.encode(taught.answer)[0]
        (condition,) = self.diffusion.conditions(plan, {})
        box = functional.adaptive_avg_pool2d(taught.box, (answer.shape[1], answer.shape[2]))
        tensors = {"answer": answer, "box": box}
        tensors |= {f"reference.{index}": one for index, one in enumerate(condition.references)}
        for index, image in enumerate(plan.bare.references if plan.bare else ()):
            tensors[f"bare.{index}"] = self.diffusion.base.encode(image)[0]
        return tensors | ({} if condition.scene is None else {"scene": condition.scene}), plan.prompt or ""

    def _condition(self, tensors: Tensors, prompt: str, bare: bool) -> Condition:
        references = tuple(one for name, one in tensors.items() if name.startswith("bare" if bare else "reference"))
        return Condition(self.latents.text(prompt), references, tensors.get("scene"))

    def _row(self, number: int) -> list[tuple[np.ndarray, str]]:
        tensors, prompt = self.latents.read(self.shown_side, number)
        task = self.diffusion.card.task
        assert task in ("insertion", "subject", "removal")
        positive, bare = (self._condition(tensors, prompt, dropped) for dropped in (False, True))
        result = self._sampled(task, positive, bare, tensors["answer"].shape, number)
        about = prompt[:24] if task == "subject" else f"{self.shown_side} photo"
        shown = [(result, "result"), (tensors["answer"], about)]
        shown += [] if positive.scene is None else [(positive.scene[1:], "scene")]
        shown += [(one, "given") for one in positive.references]
        return [(self.diffusion.base.decode(one[None])[0].numpy(), title) for one, title in shown]
