"""Photos to files: whole or not at all, with their depth, alpha, profile and metadata."""

import struct
from collections.abc import Iterable
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image

from ..errors import InputError
from .atomic import whole_file, writable
from .formats.jpeg import FINE, jpeg_options
from .formats.png import LEVEL, write_png
from .formats.tiff import write_tiff
from .photo import Photo

FORMATS = {".png": "PNG", ".tif": "TIFF", ".tiff": "TIFF", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
OPTIONS: dict[str, dict[str, Any]] = {"PNG": {"compress_level": LEVEL}, "JPEG": FINE}  # for Pillow
LAYERED = {".psd": "PSD"}
MOST_BITS = {"JPEG": 8, "WEBP": 8, "PNG": 16, "PSD": 16, "TIFF": 32}
LONGEST_SIDE = {"JPEG": 65_500, "WEBP": 16_383, "PSD": 30_000}


def format_for(path: Path, size: tuple[int, int] = (1, 1), bits: int = 8, layered: bool = False) -> str:
    """The format that the file's name asks for, provided that it can hold such a picture."""
    formats = FORMATS | LAYERED if layered else FORMATS
    name = formats.get(path.suffix.lower())
    if name is None:
        raise InputError(f"Cannot tell a format from the name {path}. End it in one of {', '.join(formats)}.")
    if bits > MOST_BITS[name]:
        raise InputError(f"{name} cannot hold the scene's {bits} bits. Write a {'.png or a ' * (bits == 16)}.tif.")
    if max(size) > LONGEST_SIDE.get(name, max(size)):
        raise InputError(f"{name} cannot hold a side of over {LONGEST_SIDE[name]} pixels. Write a .png or a .tif.")
    return name


def check_destination(path: Path, photo: Photo, layered: bool = False) -> str:
    """The same for a photo, and that the file has a place."""
    name = format_for(path, photo.size, photo.bits, layered)
    with writable(path):
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder.")
    if name == "JPEG" and photo.has_alpha and photo.pixels[..., -1].min() < 255:
        raise InputError("JPEG cannot hold the scene's transparency. Write a .png or a .tif.")
    return name


def check_not_an_input(output: Path, inputs: Iterable[Path]) -> None:
    with writable(output):
        if output.exists() and any(source.exists() and output.samefile(source) for source in inputs):
            raise InputError(f"The output {output} is one of the inputs, and would be lost. Give it another name.")


def write_photo(path: Path, photo: Photo) -> None:
    name = check_destination(path, photo)
    try:
        with whole_file(path) as unfinished:
            if name == "TIFF":
                with unfinished.open("xb") as file:
                    _encode(file, photo, name)
            else:  # encoded first, so that a run that is killed meanwhile leaves not even a scratch file
                _encode(encoded := BytesIO(), photo, name)
                unfinished.write_bytes(encoded.getbuffer())
    except InputError:
        raise
    except (ValueError, struct.error) as error:  # such as a TIFF of over 4 GB
        raise InputError(f"Cannot write {path}: {error}.") from None


def _encode(file: IO[bytes], photo: Photo, name: str) -> None:
    if name in ("TIFF", "PNG"):
        return (write_tiff if name == "TIFF" else write_png)(file, photo)
    options: dict[str, Any]
    if name == "JPEG":
        photo = replace(photo, pixels=photo.pixels[..., : 1 if photo.is_grey else 3])
        options = jpeg_options(photo) | ({"dpi": photo.dpi} if photo.dpi else {})
    else:
        options = {"lossless": True, "exact": True, "exif": photo.exif(), "xmp": photo.metadata.xmp_for_result()}
    pixels = np.squeeze(photo.pixels, 2) if photo.pixels.shape[2] == 1 else photo.pixels
    Image.fromarray(pixels).save(file, name, icc_profile=photo.profile, **options)
