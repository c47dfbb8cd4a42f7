"""Photos from files: upright, at their own depth, with their profile and metadata."""

import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, UnidentifiedImageError

from ..arrays import Size, for_networks
from ..errors import InputError
from ..opencv import cv2
from .formats import heif, png
from .formats.jpeg import open_jpeg
from .formats.opened import MAX_PIXELS, Opened, UnsupportedError
from .formats.pillow import open_plain, open_webp
from .formats.tiff import open_tiff
from .photo import Photo, describes
from .photo_names import RAW_ADVICE, is_raw, names_a_photo

FORMATS = "JPEG, PNG, TIFF, HEIC, WebP, AVIF, BMP, GIF"

# EXIF orientation: whether to mirror, then how many quarter turns anticlockwise.
ORIENTATIONS = {2: (True, 0), 3: (False, 2), 4: (True, 2), 5: (True, 1), 6: (False, 3), 7: (True, 3), 8: (False, 1)}

for library in ("tifffile", "imagecodecs"):  # they log each flaw that they get past, which Python would print
    logging.getLogger(library).addHandler(logging.NullHandler())


def check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise _too_large(f"{name} ({width}×{height})")


@contextmanager
def readable(path: Path) -> Iterator[None]:
    """Around code that looks at a user's file or folder, which may be locked, or have too long a name."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None


def folder_entries(folder: Path) -> list[Path]:
    """All that is not hidden, in the order that a file manager shows."""
    with readable(folder):
        entries = [entry for entry in folder.iterdir() if entry.name[0] != "."]
    return sorted(entries, key=lambda entry: re.sub(r"\d+", lambda n: n[0].zfill(12), entry.name.lower()))


def list_photos(paths: Iterable[Path]) -> list[Path]:
    """Each file once, and in place of a folder its photos."""
    found: list[Path] = []
    for path in paths:
        with readable(path):
            if not path.is_dir():
                found.append(path)
                continue
            entries = folder_entries(path)
            photos = [entry for entry in entries if names_a_photo(entry.name) and entry.is_file()]
        if not photos:
            raw = next((f" {entry.name} {RAW_ADVICE}" for entry in entries if is_raw(entry)), "")
            raise InputError(f"The folder {path} holds no photos ({FORMATS}).{raw}")
        found += photos
    return list(dict.fromkeys(found))


def list_shoot(paths: Iterable[Path]) -> list[Path]:
    """The same with raw files, so that they can be named. A folder that has only folders stands for those."""
    found: list[Path] = []
    for path in paths:
        with readable(path):
            own = _pictures_in(path) if path.is_dir() else [path]
            folders = [] if own else [one for one in folder_entries(path) if one.is_dir() and not one.is_symlink()]
            found += own or [file for folder in folders for file in _pictures_in(folder)] or list_photos([path])
    return list(dict.fromkeys(found))


def _pictures_in(folder: Path) -> list[Path]:
    return [one for one in folder_entries(folder) if (names_a_photo(one.name) or is_raw(one)) and one.is_file()]


def check_exists(path: Path) -> Path:
    with readable(path):
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
    return path


def read_header(path: Path) -> tuple[Size, int]:
    """The upright size, and the bits of a sample. No pixel is decoded."""
    with _opened(path) as opened:
        return _upright_size(opened), opened.bits


def read_photo(path: Path) -> Photo:
    with _opened(path) as opened:
        return _finished(opened.decode(None), opened.orientation)


def read_reduced(path: Path, side: int) -> tuple[np.ndarray, Size]:
    """The photo as `for_networks` gives it, and its full size. A JPEG is decoded at no more than it takes."""
    with _opened(path) as opened:
        photo = _finished(opened.decode(side), opened.orientation)
    return for_networks(photo.srgb(), 2 * side), _upright_size(opened)


@contextmanager
def _opened(path: Path) -> Iterator[Opened]:
    if is_raw(check_exists(path)):
        raise InputError(f"{path} {RAW_ADVICE}")
    with readable(path):
        file = path.open("rb")
    try:
        # Pillow warns of flaws in metadata, which are passed over.
        with file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")
            opened = _by_content(file)
            check_size(*opened.size, str(path))
            if not min(opened.size):
                raise ValueError("it has no pixels")
            yield opened
    except (InputError, ImportError, MemoryError):
        raise
    except UnsupportedError as error:
        raise InputError(f"{path} {error}") from None
    except Image.DecompressionBombError:
        raise _too_large(str(path)) from None
    except UnidentifiedImageError:
        raise InputError(f"{path} is damaged, or is none of {FORMATS}. Export it again as one of those.") from None
    except Exception as error:  # each decoder has errors of its own for a damaged file, and lets others through
        raise InputError(f"{path} is damaged or unusual ({str(error).strip()}). Export it again.") from None


def _by_content(file: IO[bytes]) -> Opened:
    """A file's ending often lies, as after a download."""
    start = file.read(32)
    file.seek(0)
    if start.startswith(b"\xff\xd8"):
        return open_jpeg(file)
    if start.startswith(png.SIGNATURE):
        return png.open_png(file)
    if start.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return open_tiff(file)
    if start[4:8] == b"ftyp" and start[8:12] in heif.BRANDS and b"avif" not in start:
        return heif.open_heif(file)
    return open_webp(file) if start[8:12] == b"WEBP" else open_plain(file, "AVIF", "BMP", "GIF")


def _upright_size(opened: Opened) -> Size:
    return opened.size[::-1] if opened.orientation in (5, 6, 7, 8) else opened.size


def _finished(photo: Photo, orientation: int) -> Photo:
    mirror, turns = ORIENTATIONS.get(orientation, (False, 0))
    pixels = np.ascontiguousarray(photo.pixels)
    if mirror:
        pixels = cv2.flip(pixels, 1)
    if turns:
        pixels = cv2.rotate(pixels, 3 - turns)  # OpenCV numbers its turns clockwise, from 0
    if turns % 2:
        photo = replace(photo, dpi=photo.dpi and photo.dpi[::-1], metadata=photo.metadata.transposed())
    # Converters often leave the old profile in a file whose mode they changed; viewers then ignore it.
    fits = describes(photo.profile, "GRAY" if photo.is_grey else "RGB")
    return replace(photo, pixels=np.atleast_3d(pixels), profile=photo.profile if fits else None)


def _too_large(name: str) -> InputError:
    return InputError(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels. Reduce it or crop it.")
