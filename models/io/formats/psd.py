"""Photoshop documents. psd-tools' records are filled in directly: its editing calls would composite anew in floats."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from struct import pack
from typing import Any

import numpy as np

from ...errors import InputError
from ...lazy import required
from ..atomic import whole_file
from ..metadata import EXIF_MARK, IPTC
from ..photo import Photo, srgb_profile

MAX_BYTES = 2**31  # Photoshop opens no larger one
RESOLUTION, PROFILE, EXIF, XMP = 1005, 1039, 1058, 1060  # the numbers of a document's resources
ALPHA, MASK = -1, -2  # and of a layer's channels


@dataclass(frozen=True, eq=False)
class Patch:
    pixels: np.ndarray  # h×w×C, in the document's samples
    left: int = 0
    top: int = 0

    @property
    def edges(self) -> dict[str, int]:
        height, width = self.pixels.shape[:2]
        return {"left": self.left, "top": self.top, "right": self.left + width, "bottom": self.top + height}


@dataclass(frozen=True, eq=False)
class Sheet:
    """One layer of a document."""

    name: str
    patch: Patch  # the document's colours, and perhaps straight alpha
    mask: Patch | None = None  # beyond it, the layer shows
    multiplies: bool = False
    is_clipped: bool = False  # to the layer below


def write_psd(path: Path, flat: Photo, sheets: Sequence[Sheet]) -> None:
    """`sheets` go from the bottom up, and `flat` is what they add up to."""
    if flat.pixels.nbytes + sum(one.patch.pixels.nbytes for one in sheets) > MAX_BYTES:
        raise InputError(f"Cannot write {path}: a PSD holds at most 2 GB. Write a .tif, or reduce the scene.")
    required("psd_tools")
    from psd_tools.constants import ColorMode, Tag
    from psd_tools.psd import PSD
    from psd_tools.psd import layer_and_mask as records
    from psd_tools.psd.header import FileHeader
    from psd_tools.psd.image_data import ImageData
    from psd_tools.psd.tagged_blocks import TaggedBlock, TaggedBlocks

    (width, height), colours = flat.size, 1 if flat.is_grey else 3
    mode = ColorMode.GRAYSCALE if flat.is_grey else ColorMode.RGB
    header = FileHeader(channels=flat.pixels.shape[2], height=height, width=width, depth=flat.bits, color_mode=mode)
    described, channels = zip(*(_record(one, colours) for one in sheets), strict=True)
    layers = (
        -len(sheets) if flat.has_alpha else len(sheets),  # a minus says that the flat picture has transparency
        records.LayerRecords(described),
        records.ChannelImageData(channels),
    )
    section = records.LayerAndMaskInformation(records.LayerInfo(), records.GlobalLayerMaskInfo(), TaggedBlocks())
    if flat.bits == 8:
        section.layer_info = records.LayerInfo(*layers)
    else:
        section.tagged_blocks[Tag.LAYER_16] = TaggedBlock(key=Tag.LAYER_16, data=records.LayerInfoBlock(*layers))
    document = PSD(
        header=header,
        image_resources=_resources(flat),
        layer_and_mask_information=section,
        image_data=ImageData(data=_planes(_on_white(flat) if flat.has_alpha else flat.pixels)),
    )
    with whole_file(path) as unfinished, unfinished.open("xb") as file:
        document.write(file)


def _record(sheet: Sheet, colours: int) -> tuple[Any, Any]:
    from psd_tools.constants import BlendMode, Clipping, Compression
    from psd_tools.psd import layer_and_mask as records

    pixels = sheet.patch.pixels
    planes = {ALPHA: pixels[..., colours:]} if pixels.shape[2] > colours else {}
    if sheet.multiplies:  # ImageMagick applies no mask to a layer that has no alpha
        planes.setdefault(ALPHA, np.full_like(pixels[..., :1], np.iinfo(pixels.dtype).max))
    planes |= {number: pixels[..., number : number + 1] for number in range(colours)}
    planes |= {MASK: sheet.mask.pixels} if sheet.mask else {}
    channels = records.ChannelDataList()
    for plane in planes.values():
        channels.append(records.ChannelData(Compression.RLE))
        channels[-1].set_data(_planes(plane), plane.shape[1], plane.shape[0], 8 * plane.itemsize)
    record = records.LayerRecord(
        **sheet.patch.edges,
        name=sheet.name,
        channel_info=[
            records.ChannelInfo(id=n, length=len(one.data) + 2) for n, one in zip(planes, channels, strict=True)
        ],
        blend_mode=BlendMode.MULTIPLY if sheet.multiplies else BlendMode.NORMAL,
        clipping=Clipping.NON_BASE if sheet.is_clipped else Clipping.BASE,
        mask_data=sheet.mask and records.MaskData(**sheet.mask.edges, background_color=255),
    )
    return record, channels


def _resources(flat: Photo) -> Any:
    from psd_tools.psd.image_resources import ImageResource, ImageResources

    blocks = {
        RESOLUTION: b"".join(pack(">IHH", round(dots * 2**16), 1, 1) for dots in flat.dpi or ()),
        IPTC: flat.metadata.iptc,
        PROFILE: flat.profile or (b"" if flat.is_grey else srgb_profile()),
        EXIF: flat.exif().removeprefix(EXIF_MARK),
        XMP: flat.metadata.xmp_for_result(),
    }
    return ImageResources([(key, ImageResource(key=key, data=data)) for key, data in blocks.items() if data])


def _on_white(flat: Photo) -> np.ndarray:
    """As Photoshop stores a flat picture that has transparency."""
    pixels, white = flat.pixels.copy(), np.iinfo(flat.pixels.dtype).max
    for row in pixels:
        row[:, :-1] = white - np.rint((white - row[:, :-1]) * (row[:, -1:] / white))
    return pixels


def _planes(pixels: np.ndarray) -> bytes:
    return np.moveaxis(pixels, 2, 0).astype(pixels.dtype.newbyteorder(">"), copy=False).tobytes()
