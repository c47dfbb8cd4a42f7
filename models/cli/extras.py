"""What a command says when the extra that it needs is not installed."""

import os
from importlib.util import find_spec

from ..errors import InputError

TRAIN = "diffusers", "peft", "accelerate", "pyarrow", "pydantic", "tomlkit"
EXTRAS = {"train": TRAIN, "evaluate": (*TRAIN, "torchmetrics", "requests"), "ray": (*TRAIN, "ray")}


def require(extra: str) -> None:
    if missing := [name for name in EXTRAS[extra] if not find_spec(name)]:
        raise InputError(f'This needs {", ".join(missing)}. In SceneMate\'s folder, run: pip install -e ".[{extra}]"')
    # diffusers remarks, as it is imported, on optional packages that it will not use.
    os.environ.setdefault("DIFFUSERS_VERBOSITY", "error")
