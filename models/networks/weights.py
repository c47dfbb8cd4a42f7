"""The pack's own named models: found in a folder, or downloaded into it once."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..io.progress import progress_bar
from .download import Release, Watcher, download

ENCODER = Release(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    {
        "config.json": "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
        "model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    },
)
OUTLINER = Release(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    {
        "config.json": "860aff9751b139d83a4ad7df1e5535416fded533e0ead02625edbefcb9953cce",
        "model.safetensors": "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    },
    " For a cut-out, you can give each photo a mask or alpha instead.",
)
DETECTOR = Release(
    "facebook/detr-resnet-50",
    "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    {
        "config.json": "e7bcf3992363f27717a863f14b193140ad2e41d4338ee012730e58a92cae17e6",
        "model.safetensors": "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    },
)
FACE_MODELS = {  # by the word in their file's name
    "yunet": Release(
        "opencv/face_detection_yunet",
        "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
        {"face_detection_yunet_2023mar.onnx": "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"},
    ),
    "sface": Release(
        "opencv/face_recognition_sface",
        "3d7082438a6e4551e840c9b2bb60b71e8da4b524",
        {"face_recognition_sface_2021dec.onnx": "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79"},
    ),
}


def default_folders() -> list[Path]:
    """Where the models are kept outside ComfyUI. Downloads go into the first."""
    named = [Path(name) for name in os.environ.get("SCENEMATE_MODELS", "").split(os.pathsep) if name]
    return named or [Path.home() / ".cache" / "scenemate" / "models"]


def find_weights(release: Release, folders: Sequence[Path], watcher: Watcher = progress_bar) -> Path:
    """The folder that holds a model's files. If none does, they are downloaded under the first."""
    places = [folder / release.name for folder in folders]
    for place in places:
        if all((place / name).is_file() for name in release.files):
            return place
    download(release, places[0], watcher)
    return places[0]


def find_face_model(word: str, folders: Sequence[Path], watcher: Watcher = progress_bar) -> Path:
    """Any release of it in the folders will do. If they hold none, one is downloaded into the first."""
    for file in (file for folder in folders for file in sorted(folder.glob("*.onnx"))):
        if word in file.name.lower():
            return file
    download(FACE_MODELS[word], folders[0], watcher)
    (name,) = FACE_MODELS[word].files
    return folders[0] / name
