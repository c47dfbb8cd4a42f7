"""The one training loop. It knows nothing of pictures: a `Task` supplies the parameters, the examples and the loss."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import lru_cache, partial
from math import isfinite
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from diffusers.training_utils import EMAModel

from ..errors import InputError
from ..io.progress import progress_bar
from .muon import Muon
from .passes import Passes
from .run import Run, State
from .settings import Settings
from .task import Task

PATIENCE = timedelta(hours=3)  # for one process to wait while another encodes, saves or samples
OPTIMIZERS: dict[str, Any] = {"adamw": partial(torch.optim.AdamW, fused=True), "muon": Muon}


def accelerator_for(settings: Settings) -> Accelerator:
    precision = "no" if settings.precision == "fp32" else settings.precision
    accelerator = Accelerator(mixed_precision=precision, kwargs_handlers=[InitProcessGroupKwargs(timeout=PATIENCE)])
    if precision != "no" and not accelerator.native_amp:
        raise InputError(f"The device {accelerator.device} cannot train in {precision}. Set another precision.")
    return accelerator


def train(task: Task, settings: Settings, run: Run, accelerator: Accelerator) -> list[float]:
    """Train from where the run stands to its last step. Returns the loss at every step."""
    passes = Passes(task, settings, accelerator)
    parameters = passes.parameters
    optimizer = OPTIMIZERS[settings.optimizer](parameters, settings.learning_rate, weight_decay=settings.weight_decay)
    average = EMAModel(parameters, settings.ema, foreach=True) if settings.ema else None
    state = State(parameters, optimizer, average, accelerator.scaler, [])
    run.restore(state)
    stepper, draws = accelerator.prepare(optimizer), _draws(task, settings, len(state.losses), accelerator)

    with progress_bar("Training", accelerator.is_main_process) as progress:
        for step in range(len(state.losses), settings.steps):
            optimizer.param_groups[0]["lr"] = learning_rate(settings, step)
            queued = passes.backward(draws), accelerator.clip_grad_norm_(parameters, settings.max_gradient_norm)
            draws = _draws(task, settings, step + 1, accelerator)  # while a GPU is still at work on this step
            loss, norm = torch.stack(queued).tolist()  # the one place in a step where the host waits for it
            # In fp16 the scaler makes gradients overflow on purpose, and skips those steps.
            if not (isfinite(loss) and (accelerator.scaler or isfinite(norm))):
                raise _diverged(step + 1, run)
            stepper.step()
            stepper.zero_grad()
            if average:
                average.step(parameters)
            state.losses.append(loss)
            progress(step + 1, settings.steps, f"loss {np.mean(state.losses[-50:]):.4f}, {passes.division}")
            if (step + 1) % settings.save_every == 0 or step + 1 == settings.steps:
                if not all(one.isfinite().all() for one in parameters):
                    raise _diverged(step + 1, run)
                if accelerator.is_main_process:
                    _save(task, state, run)
                accelerator.wait_for_everyone()
    return state.losses


def learning_rate(settings: Settings, step: int) -> float:
    decay = 1 - step / settings.steps if settings.schedule == "linear" else 1
    return settings.learning_rate * min((step + 1) / (settings.warmup + 1), decay)


def _draws(task: Task, settings: Settings, step: int, accelerator: Accelerator) -> list[Any]:
    """This process's share of a step's examples.

    An example and its noise follow from the seed and its place in the run alone. So the gradient is the same however
    the batch is divided among processes and passes, and a resumed run needs no state of any generator.
    """
    share, draws = settings.batch * settings.accumulate, []
    first = (step * accelerator.num_processes + accelerator.process_index) * share
    for place in range(first, first + share):
        epoch, position = divmod(place, task.count)
        seed = int(np.random.SeedSequence([settings.seed, place]).generate_state(1)[0])
        number = int(_order(settings.seed, epoch, task.count)[position])
        draws.append(task.draw(number, torch.Generator().manual_seed(seed)))
    return draws


@lru_cache(maxsize=2)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)


def _save(task: Task, state: State, run: Run) -> None:
    """The state is written after the checkpoint, so a run that is killed between them makes that checkpoint again."""
    step = len(state.losses)
    with _averaged(state):
        task.save(run.checkpoint(step), step)
    run.store(state)
    with _averaged(state), torch.no_grad():
        run.show(state.losses, task.sheet())


@contextmanager
def _averaged(state: State) -> Iterator[None]:
    if state.average:
        state.average.store(state.parameters)
        state.average.copy_to(state.parameters)
    yield
    if state.average:
        state.average.restore(state.parameters)


def _diverged(step: int, run: Run) -> InputError:
    kept = f"The last good checkpoint is {run.checkpoints()[-1]}." if run.checkpoints() else "Nothing was saved yet."
    return InputError(
        f"The loss or its gradient is not finite at step {step}, so training stopped. {kept} Start a new run with a "
        "lower learning_rate, or in bf16 instead of fp16; start_from takes a checkpoint."
    )
