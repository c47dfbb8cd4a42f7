"""The photos that the templates open with. Load Image can read only what is in ComfyUI's input folder."""

import logging
import shutil
from pathlib import Path

import folder_paths

from ...models.errors import InputError
from ...models.io.atomic import make_folder, whole_file
from ...models.sample_photos import FOLDER

# Load Image lists only the top of the input folder.
FOR_LOAD_IMAGE = "table", "table_depth", "evening", "teapot", "astronaut", "cameraman", "cameraman_pose"
IN_FOLDERS = {
    "teapot": ("teapot", "teapot_turned", "teapot_from_behind"),
    "others": ("cup", "cat", "astronaut"),
    "scenes": ("table", "terrace", "evening"),
}


def copy_samples() -> None:
    """A file that is there already is left as it is."""
    inputs = Path(folder_paths.get_input_directory())
    copies = [(name, inputs / f"scenemate_{name}.jpg") for name in FOR_LOAD_IMAGE]
    for folder, names in IN_FOLDERS.items():
        copies += [(name, inputs / "scenemate" / "samples" / folder / f"{name}.jpg") for name in names]
    try:
        for name, copy in copies:
            if not copy.exists():
                make_folder(copy.parent)
                with whole_file(copy) as unfinished:
                    shutil.copyfile(FOLDER / f"{name}.jpg", unfinished)
    except (InputError, OSError) as error:
        logging.getLogger("SceneMate").warning("SceneMate's templates have no sample photos. %s", error)
