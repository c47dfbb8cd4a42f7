"""Photos, scenes and cut-outs at the size of a screen, and what an editor needs to know of each."""

import hashlib
import re
from dataclasses import astuple, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Size, capped, resize, size_of, split_alpha, to_bytes, to_float
from ..errors import InputError
from ..imaging.box import Box
from ..imaging.pixels import stretch
from ..io.atomic import make_folder, whole_file
from ..io.reading import read_photo, read_reduced
from ..opencv import cv2
from ..vision.subject import View

SIDE = 1600  # the longest of a scene or a photo; it fills a screen
VIEW_SIDE = 1024
QUALITY = 92
KEPT = 4  # decoded pictures
OWN_NAME = re.compile(r"[0-9a-f]{32}\.(png|jpg)")


@dataclass(frozen=True)
class PictureFile:
    path: Path
    stamp: str  # so that a changed file is read again


@dataclass(frozen=True)
class ShownScene:
    """A file, as Load Image and any resize nodes after it make it."""

    file: PictureFile
    size: Size
    margins: tuple[float, float] = (0, 0)  # the share that is cut off at each side, across and down

    def __post_init__(self) -> None:
        if not (min(self.size) >= 1 and all(0 <= margin < 0.5 for margin in self.margins)):
            raise InputError(f"A picture of {self.size[0]}×{self.size[1]} cannot be shown.")

    def pixels(self) -> np.ndarray:
        whole = scene_file(self.file)[0]
        x, y = (int(margin * side) for margin, side in zip(self.margins, size_of(whole), strict=True))
        return resize(np.ascontiguousarray(whole[y : -y or None, x : -x or None]), capped(self.size, SIDE))


@lru_cache(KEPT)
def scene_file(file: PictureFile) -> tuple[np.ndarray, Size]:
    """Reduced bytes, and the full size. Load Image ignores a profile, and what the Mask Editor painted into alpha."""
    pixels = read_photo(file.path).pixels
    colour = np.ascontiguousarray(split_alpha(pixels)[0])
    return to_bytes(to_float(resize(colour, capped(size_of(pixels), SIDE)))), size_of(pixels)


@lru_cache(KEPT)
def reference_file(file: PictureFile, side: int = SIDE) -> tuple[np.ndarray, Size]:
    """The same as Load References reads it."""
    pixels, size = read_reduced(file.path, side)
    return resize(pixels, capped(size_of(pixels), side)), size


def reduced(image: np.ndarray, side: int) -> np.ndarray:
    """The colours of a float picture as bytes. Of a large one, only some of the pixels are read."""
    step = max(max(size_of(image)) // (2 * side), 1)
    return to_bytes(resize(np.ascontiguousarray(image[::step, ::step, :3]), capped(size_of(image), side)))


def encoded(pixels: np.ndarray) -> bytes:
    """RGB as a JPEG; RGBA and masks as a PNG."""
    if pixels.shape[2:] == (3,):
        return cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()
    return cv2.imencode(".png", pixels[..., [2, 1, 0, 3]] if pixels.ndim == 3 else pixels)[1].tobytes()


def stored(folder: Path, pixels: np.ndarray) -> str:
    """The name of a file with these bytes. It is named after them, so the same picture is never there twice."""
    content = encoded(pixels)
    file = folder / f"{hashlib.sha256(content).hexdigest()[:32]}.{'jpg' if pixels.shape[2:] == (3,) else 'png'}"
    if not file.exists():
        make_folder(folder)
        with whole_file(file) as unfinished:
            unfinished.write_bytes(content)
    return file.name


def restored(folder: Path, name: str) -> np.ndarray:
    """H×W×C floats."""
    if not OWN_NAME.fullmatch(name) or not (folder / name).is_file():
        raise InputError("A picture that the editor had is gone. Reload the page.")
    return to_float(read_photo(folder / name).pixels)


def outline_of(matte: np.ndarray, place: Box) -> list[list[float]]:
    """Polygons, each a flat list of x and y, for a matte that covers `place`."""
    contours = cv2.findContours((matte > 0.5).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[-2]
    polygons = (cv2.approxPolyDP(contour, 0.6, True)[:, 0] + 0.5 for contour in contours if len(contour) > 2)
    scale = np.divide(place.size, size_of(matte))
    return [(one * scale + (place.x, place.y)).round(1).ravel().tolist() for one in polygons]


def described(folder: Path, view: View) -> dict[str, Any]:
    """A view for the browser. The `hull` is in the view's pixels, and the `outline` in its photo's."""
    size = size_of(view.matte)
    image, matte = (stretch(one, capped(size, VIEW_SIDE)) for one in (view.image, view.matte))
    # A turned cut-out is cropped at this level, and an upright one is whole.
    corners = cv2.convexHull(cv2.findNonZero((matte > matte.max() / 50).view(np.uint8))).reshape(-1, 1, 2)
    hull = cv2.convexHull((corners + np.array([(0, 0), (0, 1), (1, 0), (1, 1)])).reshape(-1, 2).astype(np.int32))[:, 0]
    return {
        "file": stored(folder, to_bytes(np.dstack([image, matte]))),
        "size": size,
        "hull": ((hull - hull.min(axis=0)) / np.ptp(hull, axis=0) * size).round(2).tolist(),
        "outline": outline_of(matte, view.box),
        "box": [int(one) for one in astuple(view.box)],
        "truncation": float(view.truncation),
        "highlight": float(view.highlight),
    }


def view_of(folder: Path, description: dict[str, Any]) -> View:
    """What `described` was given, as nearly as the screen needs."""
    image, matte = split_alpha(restored(folder, description["file"]))
    if matte is None:
        raise InputError("That picture is no cut-out.")
    about = float(description["truncation"]), float(description["highlight"])
    return View(np.ascontiguousarray(image), np.ascontiguousarray(matte), Box(*map(int, description["box"])), *about)
