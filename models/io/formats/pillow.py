"""The formats that Pillow decodes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from typing import IO

import numpy as np
from PIL import Image, ImageFile, PngImagePlugin

from ..metadata import Metadata, dpi_in, orientation_in
from ..photo import Photo, convert, describes
from .opened import MAX_PIXELS, Opened

MAX_TEXT = 64 * 2**20  # bytes in one PNG chunk. Photoshop's list of a file's ancestors reaches tens of megabytes
FILLS = b"\0", b"\xaa"
BAND = 2**18  # pixels copied at a time; Pillow's own export holds the whole picture twice more

_limits = threading.Lock()


@contextmanager
def our_limits() -> Iterator[None]:
    """Pillow's limits belong to the whole process, so they are ours only while a header is read."""
    with _limits:
        theirs = Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK
        Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK = MAX_PIXELS, MAX_TEXT
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK = theirs


def header(file: IO[bytes], *formats: str) -> ImageFile.ImageFile:
    """Only the decoders of these formats see the file; Pillow has others that start outside programs."""
    Image.preinit() if formats in (("JPEG",), ("PNG",)) else Image.init()
    file.seek(0)
    with our_limits():
        return Image.open(file, formats=[name for name in formats if name in Image.OPEN])


def open_plain(file: IO[bytes], *formats: str) -> Opened:
    image = header(file, *formats)
    return Opened(image.size, lambda _: photo_of(image), orientation_in(image.info))


def open_webp(file: IO[bytes]) -> Opened:
    """Its metadata comes last, and libwebp refuses a file that lacks any of that."""
    data = file.read()
    missing = int.from_bytes(data[4:8], "little") + 8 - len(data)
    if not 0 < missing <= len(data):
        return open_plain(file, "WEBP")
    one, other = (open_plain(BytesIO(data + fill * missing), "WEBP") for fill in FILLS)
    return replace(one, decode=lambda side: same_either_way(one.decode(side), other.decode(side)))


def same_either_way(one: Photo, other: Photo) -> Photo:
    """Of a file whose end is missing: its pixels are all there if it makes no difference what fills the gap."""
    if not np.array_equal(one.pixels, other.pixels):
        raise ValueError("its end is missing")
    return one


def photo_of(image: Image.Image) -> Photo:
    profile, dpi, metadata = image.info.get("icc_profile"), dpi_in(image.info), Metadata.of(image.info)
    if image.mode == "CMYK" and describes(profile, "CMYK"):
        image, profile = convert(image, profile, None, "RGB"), None
    mode = ("L" if Image.getmodebase(image.mode) == "L" else "RGB") + "A" * image.has_transparency_data
    image.load()
    pixels = np.empty((image.height, image.width, len(mode)), np.uint8)
    for top in range(0, image.height, rows := max(BAND // image.width, 1)):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        pixels[top : top + rows] = np.atleast_3d(np.asarray(band if band.mode == mode else band.convert(mode)))
    image.close()
    return Photo(pixels, profile, dpi, metadata)
