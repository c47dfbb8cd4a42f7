"""A shoot: scenes of any sizes, each with a name of its own and a placement."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np
import torch

from ..arrays import size_of
from ..errors import InputError
from ..io.mask_files import paired
from ..io.photo_names import is_raw
from ..io.reading import read_photo
from .box import Box
from .masks import box_mask, read_mask
from .regions import FAINT, find_regions
from .tensors import check_aspect


@dataclass(frozen=True)
class SceneFile:
    path: Path
    mask: Path | None
    name: str  # for its results. It may hold folders, parted by slashes

    def read(self, percent: Box) -> tuple[np.ndarray, torch.Tensor]:
        """Its samples in sRGB, and its placement: the mask, or else the box. What cannot work is refused."""
        pixels = read_photo(self.path).srgb()
        size = size_of(pixels)
        if self.mask is None:
            return pixels, box_mask(size, [[percent.rescaled((100, 100), size)]])
        mask = read_mask(self.mask)
        if mask.max() <= FAINT:
            raise InputError(f"{self.mask.name} is blank. Paint where the subject goes, or take the file out.")
        check_aspect(size_of(mask[0].numpy()), size, f"mask {self.mask.name}", "scene")
        find_regions(mask[0].numpy(), size)
        return pixels, mask


def scene_files(files: Sequence[Path]) -> tuple[list[SceneFile], list[str]]:
    """The scenes among the files, and a sentence for each mask that is not used. A raw file's developed twin wins."""
    developed = {file.with_suffix("") for file in files if not is_raw(file)}
    pairs = paired([file for file in files if not (is_raw(file) and file.with_suffix("") in developed)])
    names = distinct_names(list(pairs.masks))
    scenes = [SceneFile(file, mask, name) for (file, mask), name in zip(pairs.masks.items(), names, strict=True)]
    return scenes, list(pairs.unused.values())


def distinct_names(files: Sequence[Path]) -> list[str]:
    """Each file's stem. Those that share one get their folders too, then their endings, then a number."""
    names = [file.stem for file in files]
    for told_apart in (_by_folder, _by_ending, _by_number):
        counts = Counter(name.lower() for name in names)
        for shared in (name for name, count in counts.items() if count > 1):
            places = [place for place, name in enumerate(names) if name.lower() == shared]
            for place, name in zip(places, told_apart([(files[n], names[n]) for n in places]), strict=True):
                names[place] = name
    return names


def _by_folder(group: list[tuple[Path, str]]) -> list[str]:
    levels = zip(*(file.parent.parts[1:] for file, _ in group), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    return ["/".join([*file.parent.parts[1 + shared :], name]) for file, name in group]


def _by_ending(group: list[tuple[Path, str]]) -> list[str]:
    return [f"{name}-{file.suffix[1:]}" for file, name in group]


def _by_number(group: list[tuple[Path, str]]) -> list[str]:
    return [f"{name}-{number}" for number, (_, name) in enumerate(group, 1)]
