"""A run's folder: its checkpoints, sample sheets and loss curve, and the state that it resumes from."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open

from ..errors import InputError
from ..io.atomic import check_unused, make_folder
from ..io.charts import chart
from ..io.documents import Format, write_text
from ..io.photo import Photo
from ..io.tensor_files import write_tensors
from ..io.writing import write_photo
from .settings import FREE_ON_RESUME, Settings

FORMAT = Format("a run", 1, "Start a new run with start_from.")
RECORD, STATE = "run.json", "resume.safetensors"


@dataclass(frozen=True, eq=False)
class State:
    """All that changes as a run goes on."""

    parameters: list[torch.nn.Parameter]
    optimizer: torch.optim.Optimizer
    average: Any  # diffusers' EMAModel, or none
    scaler: Any  # fp16's GradScaler, or none
    losses: list[float]  # one for each step that was taken


@dataclass(frozen=True)
class Run:
    folder: Path
    settings: Settings
    data: str  # the dataset's fingerprint
    processes: int

    @property
    def record(self) -> dict[str, Any]:
        return {"data": self.data, "processes": self.processes, "settings": dict(self.settings)}

    def check(self, resume: bool) -> None:
        """A run starts in an unused folder, or goes on as it began."""
        if not (resume and (self.folder / RECORD).exists()):
            check_unused(self.folder, "Give another --output, or add --resume to go on with the run that is in it.")
            return
        with FORMAT.expected(self.folder / RECORD):
            was, now = _essentials(FORMAT.read(self.folder / RECORD)), _essentials(self.record)
        if changed := [f"{name} was {was[name]!r} and is {now[name]!r}" for name in now if was[name] != now[name]]:
            raise InputError(
                f"The run in {self.folder} cannot be resumed exactly: {'; '.join(changed)}. Repeat its command, or "
                "start a new run with start_from set to one of its checkpoints."
            )

    @property
    def has_state(self) -> bool:
        return (self.folder / STATE).exists()

    def begin(self) -> None:
        make_folder(self.folder)
        for left in self.folder.glob(".*.part"):  # by a run that was killed as it saved
            left.unlink()
        FORMAT.write(self.folder / RECORD, self.record)

    def checkpoint(self, step: int) -> Path:
        return self.folder / f"step-{step:07d}.safetensors"

    def checkpoints(self) -> list[Path]:
        return sorted(self.folder.glob(f"step-{'[0-9]' * 7}.safetensors"))

    def store(self, state: State) -> None:
        """Older checkpoints go only once the new state is safe."""
        tensors = {"losses": torch.tensor(state.losses, dtype=torch.float64)}
        for index, parameter in enumerate(state.parameters):
            own = {"weight": parameter} | state.optimizer.state[parameter]
            own |= {"average": state.average.shadow_params[index]} if state.average else {}
            tensors |= {f"{index}.{name}": one for name, one in own.items()}
        scaler = json.dumps(state.scaler.state_dict() if state.scaler else {})
        write_tensors(self.folder / STATE, tensors, {"scaler": scaler}, durable=True)
        for old in self.checkpoints()[: -self.settings.keep]:
            old.unlink()

    def restore(self, state: State) -> None:
        if not self.has_state:
            return
        moments: dict[int, dict[str, torch.Tensor]] = {}
        try:
            with safe_open(self.folder / STATE, "pt") as file:
                state.losses.extend(file.get_tensor("losses").tolist())
                for key in set(file.keys()) - {"losses"}:
                    index, name = key.split(".")
                    moments.setdefault(int(index), {})[name] = file.get_tensor(key).clone()
                scaler = json.loads(file.metadata()["scaler"])
        except SafetensorError:
            raise InputError(f"{self.folder / STATE} is damaged. Start a new run with start_from.") from None
        for number, parameter in enumerate(state.parameters):
            parameter.detach().copy_(moments[number].pop("weight"))
            if state.average:
                state.average.shadow_params[number].copy_(moments[number].pop("average"))
        kept = {number: own for number, own in moments.items() if own}
        state.optimizer.load_state_dict(state.optimizer.state_dict() | {"state": kept})
        if state.average:
            state.average.optimization_step = len(state.losses)
        if state.scaler and scaler:
            state.scaler.load_state_dict(scaler)

    def show(self, losses: Sequence[float], sheet: np.ndarray | None) -> None:
        rows = "".join(f"{step},{loss:.6g}\n" for step, loss in enumerate(losses, 1))
        write_text(self.folder / "loss.csv", "step,loss\n" + rows)
        _plot(losses, self.folder / "loss.png")
        if sheet is not None:
            write_photo(self.folder / f"samples-{len(losses):07d}.png", Photo(sheet))


def _essentials(record: dict[str, Any]) -> dict[str, Any]:
    """What decides the weights. A batch may be divided in another way, as on a machine with more GPUs."""
    settings = dict(Settings()) | record["settings"]
    batch = settings.pop("batch") * settings.pop("accumulate") * record["processes"]
    fixed = {name: value for name, value in settings.items() if name not in FREE_ON_RESUME}
    return fixed | {"batch × accumulate × processes": batch, "the dataset": record["data"]}


def _plot(losses: Sequence[float], path: Path) -> None:
    steps, span = np.arange(1, len(losses) + 1), max(len(losses) // 50, 1)
    with chart(path, (8, 4)) as axes:
        axes.plot(steps, losses, color="lightsteelblue", linewidth=0.5)
        axes.plot(steps[span - 1 :], np.convolve(losses, np.ones(span) / span, "valid"), color="navy")
        axes.set(xlabel="step", ylabel="loss", yscale="log")
