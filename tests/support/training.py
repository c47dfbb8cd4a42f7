"""Running the training commands in this process."""

from pathlib import Path

from .cli import succeeds

# The proof preset, as small and as exactly repeatable as it can be.
SMALL = {"proof_width": 32, "steps": 2, "batch": 2, "warmup": 0, "precision": "fp32", "samples": 0}


def train_line(dataset, output, **settings):
    values = {
        name: str(value).lower() if isinstance(value, bool) else value for name, value in (SMALL | settings).items()
    }
    return ["train", dataset, "--output", output, "--preset=proof", *(f"--set={k}={v}" for k, v in values.items())]


def trained(dataset, output, *flags, **settings):
    """The last checkpoint."""
    return Path(succeeds(*train_line(dataset, output, **settings), *flags)["checkpoint"])
