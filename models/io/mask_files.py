"""Masks as editors save them: what a file marks, and which photo it belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from pathlib import Path

import numpy as np

from ..arrays import split_alpha, to_float
from ..errors import InputError
from ..opencv import cv2
from .photo_names import stamp_of
from .reading import read_photo

# Uploading a file again adds a number to its name.
NAME = re.compile(r"(?P<photo>.+)(?P<joint>[-_ .])mask(?: ?\((?P<number>\d+)\))?", re.IGNORECASE)
CORNERS = [0, 0, -1, -1], [0, -1, 0, -1]
GLANCE = 256  # samples along a side, by which a picture is judged
LEVELS = 16  # to a channel, when colours are counted
# Nineteen in twenty of a mask's pixels have at most this many colours: a soft edge runs through all the levels.
MASK_COLOURS, MOST = LEVELS + 4, 0.95
SAME = 0.1  # colours that differ by less are one paint, as JPEG leaves it
UNSEEN = 0.02  # a mask that is nowhere brighter holds labels, such as 0 and 1


def marked_in(path: Path, white_marks: bool = False) -> np.ndarray:
    """H×W in the file's own samples: what was painted, or erased from a photo as a mask editor does it.

    Paint is what differs from the ground, and the ground is what holds three of the corners, or else black. With
    `white_marks` the ground is never white, for masks that may well cover most of a picture.
    """
    pixels = read_photo(path).pixels
    white = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    colours, alphas = split_alpha(_glance(pixels))
    channels = [pixels[..., number] for number in range(1 if pixels.shape[2] < 3 else 3)]
    if alphas is None or pixels[..., -1].min() >= white / 2:
        if _is_photo(colours.reshape(-1, 3)):
            raise InputError(
                f"{path} is a photo, not a mask. Paint the place white on black, or erase it from the photo and save "
                "that as a PNG."
            )
        return _painted(channels, colours, white, white_marks)
    alpha, opaque = pixels[..., -1], alphas > alphas.max() / 2
    held, light = _corners(opaque), colours[opaque].max(axis=1)
    if _is_photo(colours[opaque]):  # with a hole in it, or cut out
        is_hole = held >= 3 or (held == 2 and opaque.mean() > 0.5)
    elif held < 3 and (light < SAME).sum() > len(light) / 2 and light.max() > 0.5:
        return np.minimum(reduce(np.maximum, channels), alpha)  # light on dark, with a transparent margin
    else:
        is_hole = held >= 3 and not (white_marks and light.min() > 1 - SAME)
    return white - alpha if is_hole else np.ascontiguousarray(alpha)


def _painted(channels: list[np.ndarray], colours: np.ndarray, white: int, white_marks: bool) -> np.ndarray:
    ground = np.median(colours[CORNERS], axis=0)
    if not white_marks and ground.max() > SAME and _corners(np.abs(colours - ground).max(axis=2) < SAME) >= 3:
        levels = (ground * white).tolist()
        mask = reduce(np.maximum, (cv2.absdiff(one, level) for one, level in zip(channels, levels, strict=False)))
        if mask.max() > SAME * white:
            return mask
    mask = reduce(np.maximum, channels)
    return (mask > 0).astype(mask.dtype) * white if 0 < mask.max() < UNSEEN * white else mask


@dataclass(frozen=True)
class Pairs:
    masks: dict[Path, Path | None]  # each photo, with its mask
    unused: dict[Path, str]  # the other masks, each with a sentence that says why


def paired(files: Sequence[Path]) -> Pairs:
    """A mask has its photo's name plus `-mask`, and lies beside it or, if no other photo has the name, anywhere."""
    stems = Counter(file.stem.lower() for file in files)
    named = {
        file: match
        for file in files
        if (match := NAME.fullmatch(file.stem)) and _is_mask(file, match["joint"], match["photo"].lower() in stems)
    }
    versions: dict[tuple[Path | None, str], list[Path]] = defaultdict(list)
    for file in sorted(named, key=lambda file: (int(named[file]["number"] or 0), file.stat().st_mtime_ns)):
        stem = named[file]["photo"].lower()
        versions[file.parent if stems[stem] > 1 else None, stem].append(file)
    masks: dict[Path, Path | None] = {}
    unused = {file: f"{file.name} is the mask of no photo. Name it after its photo, or take it out." for file in named}
    for file in (file for file in files if file not in named):
        own = versions.get((file.parent, file.stem.lower())) or versions.get((None, file.stem.lower()), [])
        masks[file] = own[-1] if own else None
        unused |= {older: f"{older.name} was replaced by {own[-1].name}." for older in own[:-1]}
    used = set(masks.values())
    return Pairs(masks, {file: reason for file, reason in unused.items() if file not in used})


def with_masks(files: Sequence[Path]) -> dict[Path, Path | None]:
    """Each photo with its mask, where a mask that is left over is an error."""
    pairs = paired(files)
    for file, reason in pairs.unused.items():
        raise InputError(f"In {file.parent}, {reason}")
    return pairs.masks


def _is_mask(file: Path, joint: str, has_photo: bool) -> bool:
    """`ski mask.jpg` may be a photo of one. Where the name leaves doubt, the picture decides."""
    if has_photo and joint != " " and file.suffix.lower() == ".png":
        return file.is_file()
    return file.is_file() and _looks_like_a_mask(file, stamp_of(file.stat()), joint == " " or not has_photo)


@lru_cache(4096)
def _looks_like_a_mask(file: Path, stamp: str, strictly: bool) -> bool:
    try:
        colours, alphas = split_alpha(_glance(read_photo(file).pixels))
    except InputError:
        return not strictly  # whoever reads it will say what is wrong
    if alphas is not None and alphas.min() < 0.5:
        if _corners(alphas > 0.5) >= 3:
            return True
        colours = colours[alphas > 0.5]
    colours = colours.reshape(-1, 3)
    is_black_and_white = ((colours.max(axis=1) < SAME / 4) | (colours.min(axis=1) > 1 - SAME / 4)).sum()
    return bool(is_black_and_white >= MOST * len(colours)) if strictly else not _is_photo(colours)


def _glance(pixels: np.ndarray) -> np.ndarray:
    rows, columns = (np.linspace(0, side - 1, min(side, GLANCE)).astype(int) for side in pixels.shape[:2])
    return to_float(pixels[rows[:, None], columns]).clip(0, 1)


def _corners(marked: np.ndarray) -> int:
    return int(marked[CORNERS].sum())


def _is_photo(colours: np.ndarray) -> bool:
    """Whether N×3 samples have more colours than paint has; or, if they are grey, no flat ground and no flat paint."""
    if not len(colours):
        return False
    counts = np.sort(np.unique(np.rint(colours * (LEVELS - 1)) @ LEVELS ** np.arange(3), return_counts=True)[1])[::-1]
    shades = np.sort(np.bincount(np.rint(colours.max(axis=1) * 255).astype(int)))[::-1]
    return bool(counts[:MASK_COLOURS].sum() < MOST * len(colours) or shades[:4].sum() < 0.25 * len(colours))
