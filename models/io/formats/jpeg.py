"""JPEG. One that is written again keeps the tables that it came with, and so loses next to nothing."""

from dataclasses import replace
from io import BytesIO
from typing import IO, Any

import numpy as np
from PIL import Image, JpegImagePlugin, UnidentifiedImageError

from ...opencv import cv2
from ..metadata import IPTC, JpegTables, orientation_in
from ..photo import Photo
from .opened import MAX_PIXELS, Opened
from .pillow import FILLS, header, photo_of, same_either_way

SEGMENT = 65_500  # bytes: the most that a JPEG holds of EXIF, of XMP or of IPTC
END, GAP = b"\xff\xd9", 64  # its last marker, and the bytes that are made up before one that is missing
FINE = {"quality": 97, "subsampling": 0}  # for a picture that was no JPEG


def open_jpeg(file: IO[bytes]) -> Opened:
    try:
        image = header(file, "JPEG")
    except UnidentifiedImageError:
        return _bare(file)

    def decode(side: int | None) -> Photo:
        try:
            return _decoded(image, side)
        except OSError:
            file.seek(0)
            data = file.read()
            return same_either_way(*(_decoded(header(BytesIO(data + one * GAP + END), "JPEG"), side) for one in FILLS))

    return Opened(image.size, decode, orientation_in(image.info))


def _bare(file: IO[bytes]) -> Opened:
    """The upright pixels alone, of a file whose metadata is so broken that Pillow gives up. OpenCV skips it."""
    file.seek(0)
    data = np.frombuffer(file.read(), np.uint8)
    eighth = cv2.imdecode(data, cv2.IMREAD_REDUCED_GRAYSCALE_8)
    if eighth is None:
        raise ValueError("its pixels cannot be decoded")
    if eighth.size * 8**2 > MAX_PIXELS:
        raise Image.DecompressionBombError
    photo = Photo(np.atleast_3d(cv2.imdecode(data, cv2.IMREAD_ANYCOLOR))[..., ::-1])
    return Opened(photo.size, lambda _: photo)


def _decoded(image: Any, side: int | None) -> Photo:
    if side:
        image.draft(None, (side, side))
    tables = _tables(image)
    photo = photo_of(image)
    return replace(photo, metadata=replace(photo.metadata, jpeg=tables))


def _tables(image: Any) -> JpegTables | None:
    """None for CMYK and plain RGB, whose tables are not those of brightness and colour."""
    numbers = [number for *_, number in image.layer]
    if image.mode == "CMYK" or image.info.get("adobe_transform") == 0 or not set(numbers) <= set(image.quantization):
        return None
    if len(set(numbers[1:])) == 1:
        numbers = numbers[:2]
    steps = tuple(tuple(image.quantization[number]) for number in numbers)
    return JpegTables(steps, max(JpegImagePlugin.get_sampling(image), 0))


def jpeg_options(photo: Photo) -> dict[str, Any]:
    """For Pillow's `save`."""
    tables, iptc = photo.metadata.jpeg, photo.metadata.iptc
    options: dict[str, Any] = {"qtables": tables.steps, "subsampling": tables.subsampling} if tables else dict(FINE)
    # Pillow before 11 has no option for XMP, and none has one for IPTC.
    segments = []
    if xmp := photo.metadata.xmp_for_result(SEGMENT):
        segments.append((b"\xff\xe1", b"http://ns.adobe.com/xap/1.0/\0" + xmp))
    if iptc and len(iptc) <= SEGMENT:
        resource = b"8BIM" + IPTC.to_bytes(2, "big") + b"\0\0" + len(iptc).to_bytes(4, "big")
        segments.append((b"\xff\xed", b"Photoshop 3.0\0" + resource + iptc + b"\0" * (len(iptc) % 2)))
    extra = b"".join(marker + (len(body) + 2).to_bytes(2, "big") + body for marker, body in segments)
    return options | {"exif": photo.exif(SEGMENT), "extra": extra}
