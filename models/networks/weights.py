"""The pack's own named models: found in a folder, or downloaded into it once."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..errors import MissingModelError

ENCODER = "facebook/dinov2-small"
OUTLINER = "facebook/sam2.1-hiera-tiny"
DETECTOR = "facebook/detr-resnet-50"
FILES = ("config.json", "model.safetensors")
# By the word in their file's name: each one's repository and file.
FACE_MODELS = {
    "yunet": ("opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"),
    "sface": ("opencv/face_recognition_sface", "face_recognition_sface_2021dec.onnx"),
}


def default_folders() -> list[Path]:
    """Where the models are kept outside ComfyUI. Downloads go into the first."""
    named = [Path(name) for name in os.environ.get("SCENEMATE_MODELS", "").split(os.pathsep) if name]
    return named or [Path.home() / ".cache" / "scenemate" / "models"]


def find_weights(repository: str, folders: Sequence[Path]) -> Path:
    """The folder that holds a model's files. If none does, they are downloaded under the first."""
    places = [folder / repository.split("/")[1] for folder in folders]
    for place in places:
        if all((place / name).is_file() for name in FILES):
            return place
    _download(repository, FILES, places[0], " Or give each photo a mask or alpha." * (repository == OUTLINER))
    return places[0]


def find_face_model(word: str, folders: Sequence[Path]) -> Path:
    """Any release of it in the folders will do. If they hold none, one is downloaded into the first."""
    for file in (file for folder in folders for file in sorted(folder.glob("*.onnx"))):
        if word in file.name.lower():
            return file
    repository, name = FACE_MODELS[word]
    _download(repository, [name], folders[0])
    return folders[0] / name


def _download(repository: str, names: Sequence[str], folder: Path, advice: str = "") -> None:
    from huggingface_hub import hf_hub_download

    try:
        for name in names:
            hf_hub_download(repository, name, local_dir=folder)
    except Exception as error:  # the hub's client raises other types in each major version
        raise MissingModelError(
            f"This needs {repository}, which could not be downloaded ({type(error).__name__}). Put "
            f"{' and '.join(names)} from https://huggingface.co/{repository} into {folder}.{advice}"
        ) from error
