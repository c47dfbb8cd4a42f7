"""Photos to files: whole or not at all, with their depth, alpha and profile."""

import struct
import zlib
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, PngImagePlugin

from ..errors import InputError
from .atomic import whole_file
from .photo import Photo

FORMATS = {".png": "PNG", ".tif": "TIFF", ".tiff": "TIFF", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
OPTIONS: dict[str, dict[str, object]] = {
    "PNG": {"compress_level": 1},  # four times as fast as the default, for a tenth more bytes
    "JPEG": {"quality": 97, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True},
}


def check_destination(path: Path, photo: Photo) -> str:
    """The format that the file's name asks for, provided that it can hold the photo."""
    name = FORMATS.get(path.suffix.lower())
    if name is None:
        raise InputError(f"Cannot tell a format from the name {path}. End it in one of {', '.join(FORMATS)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if name in ("JPEG", "WEBP") and photo.pixels.dtype == np.uint16:
        raise InputError(f"{name} cannot hold the scene's 16 bits. Write a .png or a .tif.")
    if name == "JPEG" and photo.pixels.shape[2] in (2, 4):
        raise InputError("JPEG cannot hold the scene's alpha. Write a .png or a .tif.")
    return name


def write_photo(path: Path, photo: Photo) -> None:
    name = check_destination(path, photo)
    try:
        with whole_file(path) as unfinished, unfinished.open("xb") as file:
            _encode(file, photo, name)
    except InputError:
        raise
    except ValueError as error:  # such as a side that is too long for the format
        raise InputError(f"Cannot write {path}: {error}.") from None


def _encode(file: IO[bytes], photo: Photo, name: str) -> None:
    pixels = photo.pixels[..., 0] if photo.pixels.shape[2] == 1 else photo.pixels
    if name == "TIFF":
        import tifffile

        tifffile.imwrite(
            file,
            pixels,
            photometric="minisblack" if photo.is_grey else "rgb",
            extrasamples=["unassalpha"] if photo.pixels.shape[2] in (2, 4) else None,
            resolution=photo.dpi and (float(photo.dpi[0]), float(photo.dpi[1])),
            extratags=[("InterColorProfile", 7, len(photo.profile), photo.profile, True)] if photo.profile else None,
            metadata=None,
        )
    elif pixels.dtype == np.uint16:
        _encode_deep_png(file, photo)
    else:
        dpi = {"dpi": photo.dpi} if photo.dpi else {}
        Image.fromarray(pixels).save(file, name, icc_profile=photo.profile, **dpi, **OPTIONS[name])


def _encode_deep_png(file: IO[bytes], photo: Photo) -> None:
    """Pillow writes no 16-bit colour, and OpenCV before 4.12 no profile."""
    height, width, channels = photo.pixels.shape
    rows = photo.pixels.astype(">u2").view(np.uint8).reshape(height, -1)
    filtered = np.insert(np.diff(rows, axis=0, prepend=np.zeros_like(rows[:1])), 0, 2, axis=1)  # filter 2 is "up"
    file.write(b"\x89PNG\r\n\x1a\n")
    PngImagePlugin.putchunk(file, b"IHDR", struct.pack(">IIBB3x", width, height, 16, (0, 4, 2, 6)[channels - 1]))
    if photo.profile:
        PngImagePlugin.putchunk(file, b"iCCP", b"ICC profile\0\0" + zlib.compress(photo.profile))
    if photo.dpi:
        PngImagePlugin.putchunk(file, b"pHYs", struct.pack(">IIB", *(round(dots / 0.0254) for dots in photo.dpi), 1))
    PngImagePlugin.putchunk(file, b"IDAT", zlib.compress(filtered.tobytes(), 1))
    PngImagePlugin.putchunk(file, b"IEND")
