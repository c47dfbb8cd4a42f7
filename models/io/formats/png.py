"""PNG. libpng decodes it: Pillow cuts 16-bit colour to 8, and stops at any flaw in the metadata."""

import struct
import zlib
from contextlib import suppress
from typing import IO, Any

import numpy as np
from PIL import PngImagePlugin

from ...lazy import required
from ..metadata import EXIF_MARK, Metadata, dpi_in, orientation_in
from ..photo import Photo
from .opened import Opened
from .pillow import header, our_limits, photo_of

SIGNATURE = b"\x89PNG\r\n\x1a\n"
DESCRIBING = b"IHDR", b"iCCP", b"pHYs", b"eXIf", b"iTXt", b"tEXt", b"zTXt"
INCH = 0.0254  # metres
BAND = 2**22  # bytes that are filtered and compressed at a time
LEVEL = 1  # four times as fast as zlib's default, for a tenth more bytes


def open_png(file: IO[bytes]) -> Opened:
    stream = _described(file)
    info, is_deep = stream.im_info, ";16" in str(getattr(stream, "im_rawmode", ""))

    def decode(_: int | None) -> Photo:
        imagecodecs = required("imagecodecs")
        file.seek(0)
        try:
            pixels = np.atleast_3d(imagecodecs.png_decode(file.read()))
        except imagecodecs.PngError:
            if is_deep:
                raise
            pixels = photo_of(header(file, "PNG")).pixels  # Pillow needs no checksum after the last pixel
        return Photo(pixels, info.get("icc_profile"), dpi_in(info), Metadata.of(info))

    return Opened(stream.im_size, decode, orientation_in(info), 16 if is_deep else 8)


def _described(file: IO[bytes]) -> Any:
    """Pillow's reader of chunks, after it has been through all that it can make sense of."""
    file.seek(len(SIGNATURE))
    stream = PngImagePlugin.PngStream(file)
    with our_limits(), suppress(struct.error, SyntaxError):  # the end of the file
        while (chunk := stream.read())[0] != b"IEND":
            kind, start, length = chunk
            if kind in DESCRIBING:
                with suppress(OSError, ValueError, SyntaxError, IndexError):
                    stream.call(kind, start, length)
            file.seek(start + length + 4)
    return stream


def write_png(file: IO[bytes], photo: Photo) -> None:
    """Pillow writes no 16-bit colour, and neither OpenCV nor imagecodecs writes metadata."""
    height, width, channels = photo.pixels.shape
    file.write(SIGNATURE)
    kind = (0, 4, 2, 6)[channels - 1]
    PngImagePlugin.putchunk(file, b"IHDR", struct.pack(">IIBB3x", width, height, photo.bits, kind))
    if photo.profile:
        PngImagePlugin.putchunk(file, b"iCCP", b"ICC profile\0\0" + zlib.compress(photo.profile))
    if photo.dpi:
        PngImagePlugin.putchunk(file, b"pHYs", struct.pack(">IIB", *(round(dots / INCH) for dots in photo.dpi), 1))
    if exif := photo.exif():
        PngImagePlugin.putchunk(file, b"eXIf", exif.removeprefix(EXIF_MARK))
    if xmp := photo.metadata.xmp_for_result():
        PngImagePlugin.putchunk(file, b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xmp)
    packer, stride = zlib.compressobj(LEVEL), photo.pixels[0].nbytes
    above = np.zeros((1, stride), np.uint8)
    for top in range(0, height, count := max(BAND // stride, 1)):
        band = photo.pixels[top : top + count]
        rows = np.ascontiguousarray(band, band.dtype.newbyteorder(">")).view(np.uint8).reshape(-1, stride)
        filtered = np.insert(np.diff(rows, axis=0, prepend=above), 0, 2, axis=1)  # filter 2 is "up"
        above = rows[-1:]
        PngImagePlugin.putchunk(file, b"IDAT", packer.compress(filtered.tobytes()))
    PngImagePlugin.putchunk(file, b"IDAT", packer.flush())
    PngImagePlugin.putchunk(file, b"IEND")
