"""Where the scene without the object comes from."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import torch

from ..arrays import Size, capped, resize, size_of, to_bytes, to_float
from ..errors import InputError
from ..imaging.box import Box
from ..imaging.pixels import blur
from ..imaging.tensors import check_aspect
from ..io.atomic import new_folder
from ..io.photo import Photo
from ..io.photo_names import photos_by_stem
from ..io.reading import read_photo
from ..io.writing import write_photo
from ..opencv import cv2

MAX_SIDE = 2048  # of a photo in a dataset
WITH, WITHOUT = "with", "without"  # the folders of a pair's two photos
GONE = 0.04  # the box must differ by this much on average, or it is something else that was taken away
HOLE_MARGIN = 0.05  # in sizes of the box
CLASSICAL = "classical inpainting (dry run)"
CLASSICAL_SIDE = 256  # its result is a smear at any size


@dataclass(frozen=True, eq=False)
class Target:
    """An object in its photo, at the dataset's size."""

    path: Path
    image: np.ndarray  # H×W×3
    box: Box
    original: Size  # the photo's own size

    @staticmethod
    def read(path: Path, box: Box) -> "Target":
        pixels = read_photo(path).srgb()[..., :3]
        image = to_float(resize(np.ascontiguousarray(pixels), capped(size_of(pixels), MAX_SIDE)))
        return Target(path, image, box, size_of(pixels)).at(box)

    def at(self, box: Box) -> "Target":
        """With another box, which is in the photo's own pixels."""
        size = size_of(self.image)
        return replace(self, box=box.rescaled(self.original, size).on_picture(size))

    @property
    def hole(self) -> Box:
        """What an inpainter must fill. It would smear anything of the object that was left at the edge."""
        return self.box.grown(HOLE_MARGIN * max(self.box.size)).clipped(size_of(self.image))

    @property
    def name(self) -> str:
        """For files that are exchanged with another tool. It stays the same when the photos are moved."""
        digest = hashlib.sha256(self.image[self.box.slices].tobytes() + str(self.box).encode())
        return f"{self.path.stem[:60]}-{digest.hexdigest()[:10]}"


@dataclass(frozen=True)
class Backgrounds:
    label: str  # kept with the dataset, and with every checkpoint that is trained on it
    make: Callable[[Target], np.ndarray | None]  # raises InputError for a target that it has none for
    given: bool = False  # they are in files, and so can be looked for before any work is done


NAMED = {
    "pairs": lambda: Backgrounds("real pairs", _paired(), given=True),
    "classical": lambda: Backgrounds(CLASSICAL, _inpainted),
    "none": lambda: Backgrounds("none", lambda _: None),
}


def backgrounds_from(source: str, base: str | None = None) -> Backgrounds:
    """`source` is `pairs`, `classical`, `none`, a folder of finished backgrounds, or a removal checkpoint."""
    if source in NAMED:
        return NAMED[source]()
    path = Path(source)
    if path.is_dir():
        photos, label = photos_by_stem(path), f"the folder {path.resolve().name}"
        return Backgrounds(label, lambda one: _given(one, photos, one.name, path), given=True)
    if path.is_file():
        return Backgrounds(f"the removal model {path.name}", _removed(source, base))
    raise InputError(f"--backgrounds is '{source}'. Give {', '.join(NAMED)}, a folder, or a removal checkpoint.")


def export_targets(folder: Path, targets: Iterable[Target]) -> int:
    """For another tool to fill: each photo, and under the same name a mask of the object's box. Returns how many."""
    count = 0
    with new_folder(folder) as unfinished:
        for target in targets:
            pictures = {"images": to_bytes(target.image), "masks": _mask(target)[..., None]}
            for kind, pixels in pictures.items():
                (unfinished / kind).mkdir(exist_ok=True)
                write_photo(unfinished / kind / f"{target.name}.png", Photo(pixels))
            count += 1
    return count


def _paired() -> Callable[[Target], np.ndarray]:
    photos_in = cache(photos_by_stem)

    def twin(target: Target) -> np.ndarray:
        for parent in target.path.parents:
            if parent.name.lower() == WITH:
                folder = parent.with_name(WITHOUT) / target.path.parent.relative_to(parent)
                return _given(target, photos_in(folder), target.path.stem, folder)
        raise InputError(f"{target.path} is in no folder named '{WITH}', beside one named '{WITHOUT}'.")

    return twin


def _given(target: Target, photos: dict[str, Path], name: str, folder: Path) -> np.ndarray:
    if (path := photos.get(name.lower())) is None:
        raise InputError(f"{folder} has no background named {name}.")
    pixels, size = np.ascontiguousarray(read_photo(path).srgb()[..., :3]), size_of(target.image)
    check_aspect(size_of(pixels), size, f"background {path.name}", "photo")
    background = to_float(resize(pixels, size))
    if np.abs(blur(background[target.box.slices] - target.image[target.box.slices], 1)).mean() < GONE:
        raise InputError(f"The object at {target.box} is still there in {path}.")
    return background


def _mask(target: Target) -> np.ndarray:
    mask = np.zeros(target.image.shape[:2], np.uint8)
    mask[target.hole.slices] = 255
    return mask


def _inpainted(target: Target) -> np.ndarray:
    """It leaves the shadow, and a smear that gives the box away."""
    size = capped(size_of(target.image), CLASSICAL_SIDE)
    hole = (resize(_mask(target), size) > 0).view(np.uint8)
    smear = cv2.inpaint((resize(target.image, size) * 255).astype(np.uint8), hole, 3, cv2.INPAINT_TELEA)
    background = target.image.copy()
    background[target.hole.slices] = to_float(resize(smear, size_of(background))[target.hole.slices])
    return background


def _removed(checkpoint: str, base: str | None) -> Callable[[Target], np.ndarray]:
    from ..generation.card import read_card
    from ..imaging.masks import box_mask
    from ..inference.checkpoints import load_model
    from ..inference.jobs import Job, removed

    if (task := read_card(Path(checkpoint)).task) != "removal":
        raise InputError(f"{checkpoint} was trained for the task '{task}'. Backgrounds need one for 'removal'.")
    diffusion = load_model(checkpoint, base)

    def remove(target: Target) -> np.ndarray:
        job = Job(torch.from_numpy(target.image)[None], box_mask(size_of(target.image), [[target.box]]))
        return removed(job, diffusion).image[0].numpy()

    return remove
