"""From a dataset and settings to a finished run. All that can be refused is refused before anything is written."""

from pathlib import Path

from .composition import Composition
from .examples import Dataset
from .lessons import check_dataset
from .loading import network_to_train
from .loop import accelerator_for, train
from .run import Run
from .settings import Settings


def run_training(data: Path, output: Path, settings: Settings, resume: bool = False) -> tuple[Run, list[float]] | None:
    """The run and its losses; none in all processes but the first."""
    dataset = Dataset.open(data)
    accelerator = accelerator_for(settings)
    check_dataset(dataset, settings.task, settings.batch * settings.accumulate * accelerator.num_processes)
    run = Run(output, settings, dataset.fingerprint, accelerator.num_processes)
    run.check(resume)
    about = {"examples": dataset.counts, "fingerprint": dataset.fingerprint} | dataset.made
    made = {"settings": dict(settings), "processes": run.processes, "dataset": about}
    # A run that has a state of its own no longer needs the checkpoint that it started from.
    network = network_to_train(settings.model_copy(update={"start_from": ""}) if run.has_state else settings, made)
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        run.begin()
    task = Composition(network, settings, dataset, output / "latents")
    task.encode_all(accelerator)
    losses = train(task, settings, run, accelerator)
    accelerator.end_training()
    return (run, losses) if accelerator.is_main_process else None
