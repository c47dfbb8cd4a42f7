"""Running the training commands in this process."""

from pathlib import Path

import torch
from safetensors.torch import load_file

from .cli import succeeds

# The proof preset, as small and as exactly repeatable as it can be.
SMALL = {"proof_width": 32, "steps": 2, "batch": 2, "warmup": 0, "precision": "fp32", "samples": 0}
ONE_GRADIENT = {"steps": 1, "optimizer": "adamw", "max_gradient_norm": 1e9}


def train_line(dataset, output, **settings):
    values = {
        name: str(value).lower() if isinstance(value, bool) else value for name, value in (SMALL | settings).items()
    }
    return ["train", dataset, "--output", output, "--preset=proof", *(f"--set={k}={v}" for k, v in values.items())]


def trained(dataset, output, *flags, **settings):
    """The last checkpoint."""
    return Path(succeeds(*train_line(dataset, output, **settings), *flags)["checkpoint"])


def gradient(run):
    """After one step, AdamW's first moment is a tenth of it."""
    state = load_file(run / "resume.safetensors")
    return torch.cat([state[name].flatten() for name in sorted(state) if name.endswith("exp_avg")])


def assert_same_gradient(a, b):
    assert (gradient(a) - gradient(b)).norm() < 1e-5 * gradient(a).norm()
