"""HEIC, as phones save it."""

from typing import IO, Any

import numpy as np

from ...lazy import required
from ..metadata import Metadata
from ..photo import Photo
from .opened import Opened, UnsupportedError

BRANDS = b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"
# A file may name its colours by the numbers of ITU-T H.273, in place of a profile.
HDR_CURVES = 16, 18  # PQ and HLG
PRIMARIES = {9: (0.708, 0.292, 0.170, 0.797, 0.131, 0.046), 12: (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)}  # 2020, P3
D65 = 0.3127, 0.3290


def open_heif(file: IO[bytes]) -> Opened:
    """libheif turns the picture upright by the file's own marks, which overrule its EXIF."""
    images = required("pi_heif").open_heif(file)
    image = images[images.primary_index]
    named = image.info.get("nclx_profile") or {}
    if named.get("transfer_characteristics") in HDR_CURVES:
        raise UnsupportedError("is an HDR picture (PQ or HLG). Export it in the standard range, as JPEG or TIFF.")

    def decode(_: int | None) -> Photo:
        pixels = np.asarray(image.to_pillow().convert("RGBA" if image.has_alpha else "RGB"))
        return Photo(pixels, image.info.get("icc_profile") or _profile(named), None, Metadata.of(image.info))

    return Opened(image.size, decode)


def _profile(named: dict[str, Any]) -> bytes | None:
    if not (primaries := PRIMARIES.get(named.get("color_primaries", 0))):
        return None
    coded = np.linspace(0, 1, 1024, dtype=np.float32)
    curve = np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)  # sRGB's
    return required("imagecodecs").cms_profile("rgb", whitepoint=D65, primaries=primaries, transferfunction=curve)
