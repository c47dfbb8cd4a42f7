"""Loading a transformers model from a folder: safetensors only, no remote code, and quietly."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError

SAFELY = {"use_safetensors": True, "trust_remote_code": False, "local_files_only": True}


@contextmanager
def loading(place: Path, advice: str) -> Iterator[None]:
    from safetensors import SafetensorError
    from transformers.utils import logging

    bars, verbosity = logging.is_progress_bar_enabled(), logging.get_verbosity()
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        raise InputError(f"The model in {place} is damaged or unusual ({error}). {advice}") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def load_own(architecture: Any, folder: Path, **changes: Any) -> Any:
    """One of the pack's named models, with `changes` to its settings."""
    with loading(folder, "Delete that folder and run again."):
        config = architecture.config_class.from_dict(json.loads((folder / "config.json").read_bytes()) | changes)
        return architecture.from_pretrained(folder, config=config, **SAFELY).eval()
