"""Small pictures, and the parts of their files."""

import struct
import zlib
from io import BytesIO

import numpy as np
from PIL import Image

from .photos import backdrop


def picture(dtype=np.uint8, channels=3):
    pixels = np.dstack([backdrop(60, 40), backdrop(60, 40, seed=1)])[..., :channels]
    return np.rint(pixels * np.iinfo(dtype).max).astype(dtype)


def encoded(pixels, name, **options):
    Image.fromarray(pixels).save(file := BytesIO(), name, **options)
    return file.getvalue()


def chunk(kind, body):
    """Of a PNG."""
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def segment(marker, body):
    """Of a JPEG."""
    return bytes([0xFF, marker]) + struct.pack(">H", len(body) + 2) + body
