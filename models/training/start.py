"""From a dataset and settings to a finished run. All that can be refused is refused before anything is written."""

from pathlib import Path

import torch

from ..datasets.examples import Dataset
from .composition import Composition
from .example_plans import check_dataset
from .loop import accelerator_for, train
from .passes import out_of_memory
from .portraiture import PEOPLE_TASKS, Portraiture
from .run import Run
from .settings import Settings
from .trainable import model_to_train


def run_training(data: Path, output: Path, settings: Settings, resume: bool = False) -> tuple[Run, list[float]] | None:
    """The run and its losses; none in all processes but the first."""
    dataset = Dataset.open(data)
    accelerator = accelerator_for(settings)
    check_dataset(dataset, settings.task, settings.batch * settings.accumulate * accelerator.num_processes)
    run = Run(output, settings, dataset.fingerprint, accelerator.num_processes)
    run.check(resume)
    about = {"examples": dataset.counts, "fingerprint": dataset.fingerprint} | dataset.made
    made = {"settings": dict(settings), "processes": run.processes, "dataset": about}
    # A run's own state replaces the checkpoint that it started from, unless part of that stays frozen.
    is_replaced = run.has_state and settings.stage == 1
    diffusion = model_to_train(settings.model_copy(update={"start_from": ""}) if is_replaced else settings, made)
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        run.begin()
    task = (Portraiture if settings.task in PEOPLE_TASKS else Composition)(
        diffusion, settings, dataset, output / "latents"
    )
    try:
        task.encode_all(accelerator)
        losses = train(task, settings, run, accelerator)
    except torch.OutOfMemoryError:
        raise out_of_memory("for the models, the optimizer or the sample sheet") from None
    accelerator.end_training()
    return (run, losses) if accelerator.is_main_process else None
