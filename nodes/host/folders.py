"""The folders that nodes may use. A workflow comes from a stranger, so every path in it is held to them."""

import os
from collections.abc import Callable
from pathlib import Path

import folder_paths

from ...models.errors import InputError
from ...models.io.reading import list_photos, list_shoot, readable

MODELS = "scenemate"  # keys in extra_model_paths.yaml
PHOTOS = "scenemate_photos"
OBJECTMATE, ADDME = "objectmate", "addme"


def register_folders() -> None:
    for name in (MODELS, OBJECTMATE, ADDME):
        folder_paths.add_model_folder_path(name, str(Path(folder_paths.models_dir, name)))


def model_folders() -> list[Path]:
    return [Path(folder) for folder in folder_paths.get_folder_paths(MODELS)]


def cache_folder() -> Path:
    """In ComfyUI's user folder, where its server does not show it."""
    return Path(folder_paths.get_system_user_directory("scenemate"), "outlines")


def temp_folder() -> Path:
    """For pictures that the browser fetches. ComfyUI empties it when it starts."""
    return Path(folder_paths.get_temp_directory(), "scenemate")


def model_files(folder: str) -> list[str]:
    return [name for name in folder_paths.get_filename_list(folder) if name.lower().endswith(".safetensors")]


def model_file(folder: str, name: str) -> Path:
    """A name that comes over a link has not been checked against the list."""
    if name not in model_files(folder):
        raise InputError(f"There is no safetensors file '{name}' in models/{folder}. Choose one from the list.")
    return Path(folder_paths.get_full_path_or_raise(folder, name))


def model_stamp(folder: str, name: str | None) -> str:
    """For `fingerprint_inputs`: a file that is replaced reruns the node that read it."""
    return str(model_file(folder, name).stat().st_mtime_ns) if name and name in model_files(folder) else ""


def photo_folders() -> list[Path]:
    configured = folder_paths.folder_names_and_paths.get(PHOTOS, ([],))[0]
    return [
        _tidy(folder)
        for folder in (folder_paths.get_input_directory(), *configured, folder_paths.get_output_directory())
    ]


def photo_path(name: str) -> Path:
    """The file or folder that a user named: from inside a photo folder, from that folder's own name, or in full."""
    name = name.strip().strip('"').replace("\\", "/")
    folders = photo_folders()
    # The text is judged before the disk is touched: merely looking at a network path makes Windows log in to it.
    starts = [(one, one) for one in folders] + [(above, one) for one in folders for above in one.parents]
    candidates = [path for start, folder in starts if (path := _tidy(start / name)).is_relative_to(folder)]
    if not candidates:
        raise _outside(name)
    for path in candidates:
        with readable(path):
            if path.exists():
                return confined(path)
    raise InputError(f"There is no '{name}' in ComfyUI's input folder. Upload the photos, or correct the name.")


def listed_name(path: Path) -> str:
    """The shortest name by which `photo_path` finds a file."""
    names = (path.relative_to(folder).as_posix() for folder in photo_folders() if path.is_relative_to(folder))
    return next((name for name in names if photo_path(name) == path), path.as_posix())


def image_path(name: str) -> Path:
    """The file that Load Image reads for a name, which may end in [input], [output] or [temp]."""
    name, given = folder_paths.annotated_filepath(name)
    folder = _tidy(given or folder_paths.get_input_directory())
    path = _tidy(folder / name.replace("\\", "/"))
    if not path.is_relative_to(folder) or not path.resolve().is_relative_to(folder.resolve()):
        raise _outside(name)
    if not path.is_file():
        raise InputError(f"There is no '{name}' in ComfyUI's {folder.name} folder. Choose another picture.")
    return path


def named_photos(photos: str) -> list[Path]:
    """The photos that a text names, with a file or a folder on each line."""
    return [confined(file) for file in list_photos(_named_paths(photos))]


def named_shoot(photos: str) -> list[Path]:
    """The same as `list_shoot` finds them."""
    return [confined(file) for file in list_shoot(_named_paths(photos))]


def _named_paths(photos: str) -> list[Path]:
    names = [line for line in photos.splitlines() if line.strip()]
    if not names:
        raise InputError(
            "No photos are named. Press 'upload photos', or type a folder that is in ComfyUI's input folder."
        )
    return [photo_path(name) for name in names]


def photos_stamp(photos: str | None, files: Callable[[str], list[Path]] = named_photos) -> str | float:
    """For `fingerprint_inputs`: a changed, added or removed file reruns the node. Linked names are not known yet."""
    try:
        stats = [(str(file), file.stat()) for file in files(photos or "")]
    except (InputError, OSError):
        return float("nan")
    return str([(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats])


def confined(path: Path) -> Path:
    """The path, unless a link takes it out of the photo folders."""
    if not any(path.resolve().is_relative_to(folder.resolve()) for folder in photo_folders()):
        raise _outside(path.name)
    return path


def _tidy(path: str | Path) -> Path:
    return Path(os.path.normpath(Path(path).absolute()))


def _outside(name: str) -> InputError:
    return InputError(
        f"'{name}' is outside ComfyUI's input and output folders. Upload the photos, or list their folder under "
        f"'{PHOTOS}' in extra_model_paths.yaml."
    )
