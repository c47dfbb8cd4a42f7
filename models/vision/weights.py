"""The pack's own named models: found in a folder, or downloaded into it once."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError

ENCODER = "facebook/dinov2-small"
OUTLINER = "facebook/sam2.1-hiera-tiny"
DETECTOR = "facebook/detr-resnet-50"
FILES = ("config.json", "model.safetensors")


def default_folder() -> Path:
    """Where the models are kept outside ComfyUI."""
    return Path(os.environ.get("SCENEMATE_MODELS") or Path.home() / ".cache" / "scenemate" / "models")


def find_weights(repository: str, folders: Sequence[Path]) -> Path:
    """The folder that holds a model's files. If none does, they are downloaded under the first."""
    places = [folder / repository.split("/")[1] for folder in folders]
    for place in places:
        if all((place / name).is_file() for name in FILES):
            return place

    from huggingface_hub import hf_hub_download

    try:
        for name in FILES:
            hf_hub_download(repository, name, local_dir=places[0])
    except Exception as error:  # the hub's client raises other types in each major version
        raise InputError(
            f"This needs {repository}, which could not be downloaded ({type(error).__name__}). Put "
            f"{' and '.join(FILES)} from https://huggingface.co/{repository} into {places[0]}."
            + " Or give each photo a mask or alpha."
            * (repository == OUTLINER)
        ) from error
    return places[0]
