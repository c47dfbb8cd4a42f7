"""TIFF, in any layout and at any depth."""

from dataclasses import replace
from typing import IO, Any

import numpy as np
from PIL import ExifTags

from ...arrays import to_float
from ...lazy import required
from ..metadata import Metadata, as_tiff, dpi_in, exif_of_tiff, orientation_in, tags_in
from ..photo import Photo
from ..photo_names import RAW_ADVICE
from .opened import Opened, UnsupportedError
from .pillow import header, our_limits, photo_of

Tag = ExifTags.Base
WHITE_IS_ZERO, BLACK_IS_ZERO, RGB = 0, 1, 2  # photometric interpretations
PREMULTIPLIED, STRAIGHT = 1, 2  # kinds of extra channel. Any other is a saved selection or a spot colour
CENTIMETRES = 3
MAX_CHANNELS = 56  # Photoshop's own limit


def open_tiff(file: IO[bytes]) -> Opened:
    page = required("tifffile").TiffFile(file).pages.first
    if Tag.DNGVersion in page.tags or (page.is_reduced and page.subifds):
        raise UnsupportedError(RAW_ADVICE)
    if page.samplesperpixel > MAX_CHANNELS or page.imagedepth > 1 or page.dtype is None or page.dtype.kind == "c":
        raise UnsupportedError("holds measurements, not a picture. Export it as RGB.")
    info, size = _info(page, file), (page.imagewidth, page.imagelength)
    described = Photo(np.empty(0), page.tags.valueof(Tag.InterColorProfile), dpi_in(info), Metadata.of(info))
    if page.photometric not in (WHITE_IS_ZERO, BLACK_IS_ZERO, RGB):
        return _converted(file, described)
    bits = {1: 8, 2: 16 if page.dtype.kind != "f" else 32}.get(page.dtype.itemsize, 32)
    return Opened(size, lambda _: replace(described, pixels=_pixels(page)), orientation_in(info), bits)


def _info(page: Any, file: IO[bytes]) -> dict[str, Any]:
    """As Pillow gives it for other formats."""
    describes_layout = page.is_shaped or page.is_imagej or page.is_ome  # which a result will not have
    exif = exif_of_tiff(file, [Tag.ImageDescription] * bool(describes_layout))
    info = {"exif": exif, "xmp": page.tags.valueof(Tag.XMLPacket)}
    if tag := page.tags.get(Tag.IPTCNAA):  # often declared as whole numbers
        file.seek(tag.valueoffset)
        info["iptc"] = file.read(tag.valuebytecount)
    if Tag.XResolution in page.tags and page.resolutionunit > 1:
        info["dpi"] = [dots * (2.54 if page.resolutionunit == CENTIMETRES else 1) for dots in page.resolution]
    return info


def _converted(file: IO[bytes], described: Photo) -> Opened:
    """Palettes, CMYK, Lab and YCbCr, which Pillow turns into RGB, and upright too."""
    image = header(file, "TIFF")

    def decode(_: int | None) -> Photo:
        with our_limits():
            image.load()
        return replace(photo_of(image), metadata=described.metadata)

    return Opened(image.size, decode)


def _pixels(page: Any) -> np.ndarray:
    samples = page.asarray().reshape(page.shaped)[:, 0]  # planes, height, width, channels
    samples = samples[0] if len(samples) == 1 else np.moveaxis(samples[..., 0], 0, 2)
    colours = 3 if page.photometric == RGB else 1
    # A fourth channel that the file says nothing of is alpha, as OpenCV writes it.
    kinds = page.extrasamples or (STRAIGHT,) * (samples.shape[2] - colours == 1)
    alphas = [(colours + n, kind) for n, kind in enumerate(kinds) if kind in (PREMULTIPLIED, STRAIGHT)][:1]
    kept = [*range(colours), *(channel for channel, _ in alphas)]
    pixels = _full_range(samples if len(kept) == samples.shape[2] else samples[..., kept], page.bitspersample)
    white = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    if page.photometric == WHITE_IS_ZERO:
        pixels[..., 0] = white - pixels[..., 0]
    if alphas and alphas[0][1] == PREMULTIPLIED:
        for row in pixels:
            straight = row[:, :-1] / np.maximum(to_float(row[:, -1:]), 1e-9)
            row[:, :-1] = straight if white == 1 else np.rint(straight.clip(0, white))
    return pixels


def _full_range(samples: np.ndarray, bits: int) -> np.ndarray:
    """As uint8, uint16 or float32, with white at the top of the range or at 1."""
    if samples.dtype.kind == "f":
        return np.nan_to_num(samples.astype(np.float32, copy=False), copy=False, posinf=1, neginf=0)
    if samples.dtype.kind == "u" and bits in (8, 16):
        return samples
    levels = np.divide(samples.clip(0), 2.0 ** (bits - (samples.dtype.kind == "i")) - 1, dtype=np.float32)
    kind = np.uint8 if bits <= 8 else np.uint16
    return levels if bits > 16 else np.rint(levels * np.iinfo(kind).max).astype(kind)


def write_tiff(file: IO[bytes], photo: Photo) -> None:
    """Uncompressed, under a directory that Pillow writes: it saves no deep colour, and tifffile no EXIF."""
    height, width, channels = photo.pixels.shape
    tags = tags_in(photo.exif()) | {
        Tag.ImageWidth: width,
        Tag.ImageLength: height,
        Tag.BitsPerSample: (photo.bits,) * channels,
        Tag.Compression: 1,
        Tag.PhotometricInterpretation: BLACK_IS_ZERO if photo.is_grey else RGB,
        Tag.SamplesPerPixel: channels,
        Tag.SampleFormat: (3 if photo.pixels.dtype.kind == "f" else 1,) * channels,
        Tag.RowsPerStrip: height,
        Tag.StripOffsets: 0,  # Pillow counts it from the directory's end
        Tag.StripByteCounts: photo.pixels.nbytes,
    }
    if photo.has_alpha:
        tags[Tag.ExtraSamples] = STRAIGHT
    if photo.dpi:
        tags.update({Tag.XResolution: photo.dpi[0], Tag.YResolution: photo.dpi[1], Tag.ResolutionUnit: 2})
    blocks = photo.profile, photo.metadata.xmp_for_result(), photo.metadata.iptc
    numbers = Tag.InterColorProfile, Tag.XMLPacket, Tag.IPTCNAA
    file.write(as_tiff(tags | {tag: block for tag, block in zip(numbers, blocks, strict=True) if block}, b"II"))
    file.write(np.ascontiguousarray(photo.pixels, photo.pixels.dtype.newbyteorder("<")).data)
