"""Loading a transformers model: safetensors only, no remote code, whole, and quietly."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError

UNUSED = "pooler", "mask_token"  # a checkpoint may lack these and still serve


@contextmanager
def loading(name: str | Path, advice: str) -> Iterator[None]:
    """Whatever goes wrong inside is the model's fault, and is said in one sentence."""
    from transformers.utils import logging

    bars, verbosity = logging.is_progress_bar_enabled(), logging.get_verbosity()
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        yield
    except Exception as error:  # the hub's client raises other types in each major version
        cause = next(iter(str(error).splitlines()), type(error).__name__)
        raise InputError(f"The model '{name}' could not be loaded ({cause}). {advice}") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def load_pretrained(architecture: Any, name: str | Path, **options: Any) -> tuple[Any, list[str]]:
    """The model in a folder or on the hub, and those of the `UNUSED` weights that it lacks. Call it in `loading`."""
    model, report = architecture.from_pretrained(
        name,
        use_safetensors=True,
        trust_remote_code=False,
        local_files_only=isinstance(name, Path),
        output_loading_info=True,
        **options,
    )
    # transformers fills what a file lacks with random numbers.
    if lacking := [key for key in report["missing_keys"] if not any(word in key for word in UNUSED)]:
        raise InputError(f"it is {model.config.model_type}, which lacks {min(lacking)}")
    return model.eval(), list(report["missing_keys"])


def load_own(architecture: Any, folder: Path, **changes: Any) -> Any:
    """One of the pack's named models, with `changes` to its settings."""
    with loading(folder, "Delete that folder and run again."):
        config = architecture.config_class.from_dict(json.loads((folder / "config.json").read_bytes()) | changes)
        return load_pretrained(architecture, folder, config=config)[0]
