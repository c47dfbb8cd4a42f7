"""Cached latents: each example and each distinct text is encoded once, into a file in the run's folder."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from accelerate import Accelerator
from safetensors import safe_open
from safetensors.torch import load_file

from ..datasets.examples import Dataset, Example
from ..errors import InputError
from ..inference.bases import Base
from ..io.progress import progress_bar
from ..io.tensor_files import Tensors, write_tensors
from ..networks.devices import sent

FILES_IN_FOLDER = 1000


@dataclass(frozen=True, eq=False)
class Latents:
    folder: Path
    base: Base

    def fill(
        self,
        dataset: Dataset,
        side: str,
        numbers: range,
        encode: Callable[[Example], tuple[Tensors, str]],
        accelerator: Accelerator,
    ) -> None:
        """Encode these examples of a side, as tensors and a prompt. The processes share what is missing."""
        own = numbers[accelerator.process_index :: accelerator.num_processes]
        missing = {number for number in own if not self._path(side, number).exists()}
        self._add_text("")
        with progress_bar("Encoding", accelerator.is_main_process) as progress:
            for done, (number, example) in enumerate(
                dataset.examples(side, missing.__contains__) if missing else (), 1
            ):
                tensors, prompt = encode(example)
                self._add_text(prompt)
                _write(self._path(side, number), _as(tensors, torch.float16, self.base.device), prompt)
                progress(done, len(missing))
        accelerator.wait_for_everyone()

    def read(self, side: str, number: int) -> tuple[Tensors, str]:
        with safe_open(self._path(side, number), "pt") as file:
            tensors = {name: file.get_tensor(name) for name in sorted(file.keys())}
            return _as(tensors, torch.float32, self.base.device), file.metadata()["prompt"]

    def text(self, prompt: str) -> Tensors:
        return {name: sent(one, self.base.device) for name, one in load_file(self._text_path(prompt)).items()}

    def _add_text(self, prompt: str) -> None:
        if not self._text_path(prompt).exists():
            _write(self._text_path(prompt), self.base.encode_text(prompt), prompt)

    def _path(self, side: str, number: int) -> Path:
        return self.folder / side / str(number // FILES_IN_FOLDER) / f"{number}.safetensors"

    def _text_path(self, prompt: str) -> Path:
        digest = hashlib.sha256(prompt.encode()).hexdigest()
        return self.folder / "text" / digest[:2] / f"{digest[2:32]}.safetensors"


def _as(tensors: Tensors, dtype: torch.dtype, device: torch.device) -> Tensors:
    """Whole numbers, such as a JPEG's bytes, stay as and where they are."""
    return {name: sent(one, device).to(dtype) if one.is_floating_point() else one for name, one in tensors.items()}


def _write(path: Path, tensors: Tensors, prompt: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        write_tensors(path, tensors, {"prompt": prompt})
    except InputError:  # on Windows, when another process has just written the same text and is reading it
        if not path.exists():
            raise
