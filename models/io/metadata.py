"""What a photo says of itself, in EXIF, XMP and IPTC, and what of it stays true of a retouched copy."""

import warnings
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from typing import IO, Any
from xml.dom import minidom
from xml.parsers.expat import ExpatError

import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin, TiffTags

from ..arrays import Size

Tag, Directory = ExifTags.Base, ExifTags.IFD
EXIF_MARK = b"Exif\0\0"
IPTC = 0x0404  # its number among Photoshop's resources
HEADER = 8  # bytes, of a TIFF
SIGNED = {Tag.ShutterSpeedValue, Tag.BrightnessValue, Tag.ExposureBiasValue, Tag.AmbientTemperature, Tag.WaterDepth}
BLOCKS = {Tag.InterColorProfile, Tag.IPTCNAA, ExifTags.GPS.GPSProcessingMethod, ExifTags.GPS.GPSAreaInformation}
PNG_WORDS = {"Author": Tag.Artist, "Copyright": Tag.Copyright, "Description": Tag.ImageDescription}

# The tags of the first directory that describe the picture. The rest describe the old file, or hold its thumbnail.
DESCRIPTIVE = {
    *(Tag.DocumentName, Tag.ImageDescription, Tag.Make, Tag.Model, Tag.Software, Tag.DateTime, Tag.Artist),
    *(Tag.HostComputer, Tag.Copyright, Tag.Rating, Tag.RatingPercent, Tag.Orientation),
    *(Tag.XPTitle, Tag.XPComment, Tag.XPAuthor, Tag.XPKeywords, Tag.XPSubject),
    *(Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit, Tag.YCbCrPositioning),
}
# XMP that holds the old pixels, or points to a gain map, depth map or film that followed them in the old file.
OUTDATED_NAMES = {"Thumbnails", "HasExtendedXMP"}
OUTDATED_SPACES = (
    *(f"http://ns.google.com/photos/1.0/{name}/" for name in ("container", "camera", "image", "depthmap")),
    "http://ns.adobe.com/hdr-gain-map/",
    "http://ns.apple.com/HDRGainMap/",
)
RDF, TIFF_SPACE, EXIF_SPACE = (
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "http://ns.adobe.com/tiff/1.0/",
    "http://ns.adobe.com/exif/1.0/",
)


class _Text(str):
    """Pillow reads EXIF's text as Latin-1 and writes it as ASCII, which would turn © into question marks."""

    def encode(self, *_: Any, **__: Any) -> bytes:
        return super().encode("latin-1")


class _MakerNote(bytes):
    """Canon's and others' point into themselves from the start of the EXIF, so they must stay where they were."""

    offset = 0


@dataclass(frozen=True)
class JpegTables:
    steps: tuple[tuple[int, ...], ...]  # of quantisation, 8×8 for each component
    subsampling: int  # as Pillow numbers it: 0 is 4:4:4, 1 is 4:2:2 and 2 is 4:2:0

    def transposed(self) -> "JpegTables":
        """For the picture on its side. Pillow cannot write 4:2:2 on its side, so that keeps all its colour."""
        steps = tuple(tuple(np.reshape(table, (8, 8)).T.ravel().tolist()) for table in self.steps)
        return JpegTables(steps, 0 if self.subsampling == 1 else self.subsampling)


@dataclass(frozen=True)
class Metadata:
    """As the file had it. It is taken apart only if a result is written, and what is damaged is then left out."""

    exif: bytes = b""
    xmp: bytes = b""
    iptc: bytes = b""
    jpeg: JpegTables | None = None

    @staticmethod
    def of(info: Mapping[Any, Any]) -> "Metadata":
        """From a Pillow image's `info`."""
        exif, xmp = _exif_in(info), info.get("xmp") or info.get("XML:com.adobe.xmp")
        if words := {tag: str(info[key]).encode() for key, tag in PNG_WORDS.items() if key in info}:
            exif = _packed(words | tags_in(exif))
        iptc = info.get("iptc") or (isinstance(blocks := info.get("photoshop"), dict) and blocks.get(IPTC))
        return Metadata(exif, _as_bytes(xmp), _as_bytes(iptc))

    def transposed(self) -> "Metadata":
        return replace(self, jpeg=self.jpeg and self.jpeg.transposed())

    def exif_for_result(self, size: Size, limit: float = inf) -> bytes:
        """Upright and with no thumbnail. Past `limit` bytes, the camera's largest tags are left out."""
        tags = tags_in(self.exif)
        camera = tags.get(Directory.Exif, {})
        for own, tag, value in (
            (tags, Tag.Orientation, 1),
            (camera, Tag.ExifImageWidth, size[0]),
            (camera, Tag.ExifImageHeight, size[1]),
        ):
            if tag in own:
                own[tag] = value
        order = b"II" if self.exif.removeprefix(EXIF_MARK).startswith(b"II") else b"MM"  # a maker's note may need it
        while len(packed := _packed(tags, order)) > limit:
            entries = [(own, tag) for own in (tags, camera) for tag in own if own[tag] is not camera]
            own, largest = max(entries, key=lambda entry: len(repr(entry[0][entry[1]])))
            del own[largest]
        return packed

    def xmp_for_result(self, limit: float = inf) -> bytes:
        """Likewise. The largest properties are the history of edits, never the credits."""
        if b"<!DOCTYPE" in self.xmp:  # XMP has none, and its entities could fill the memory
            return b""
        try:
            document = minidom.parseString(self.xmp.strip(b"\0 \r\n\t"))
            properties = _updated(document)
            excess = len(_packet(document)) - limit
            for length, owner, one in sorted(properties, key=lambda entry: -entry[0]):
                if excess > 0:
                    _remove(owner, one)
                    excess -= length
            return packet if len(packet := _packet(document)) <= limit else b""
        except (ExpatError, ValueError, LookupError, RecursionError):
            return b""


def orientation_in(info: Mapping[Any, Any]) -> int:
    """By EXIF or else by XMP, as Pillow and so ComfyUI take it."""
    holder = Image.Image()
    holder.info = dict(info) | {"exif": _exif_in(info), "xmp": _as_bytes(info.get("xmp"))}
    with suppress(Exception):  # Pillow reports damaged EXIF in many ways
        return int(holder.getexif().get(Tag.Orientation, 1))
    return 1


def dpi_in(info: Mapping[Any, Any]) -> tuple[float, float] | None:
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        across, down = map(float, info["dpi"])
        if 1 <= across < 2**16 and 1 <= down < 2**16:  # what every format can store
            return across, down
    return None


def exif_of_tiff(file: IO[bytes], without: Container[int]) -> bytes:
    """A TIFF has its EXIF among its own tags."""
    exif = Image.Exif()
    with suppress(Exception):
        file.seek(0)
        exif.load_from_fp(file)
    return _packed({tag: value for tag, value in _sound_tags(exif).items() if tag not in without})


def tags_in(block: bytes) -> dict[int, Any]:
    """The descriptive tags, with the camera's and the GPS directories as dictionaries."""
    exif = Image.Exif()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")
        with suppress(Exception):
            exif.load(block)
        tags = _sound_tags(exif)
    if isinstance(note := tags.get(Directory.Exif, {}).get(Tag.MakerNote), bytes):
        tags[Directory.Exif][Tag.MakerNote] = placed = _MakerNote(note)
        placed.offset = block.removeprefix(EXIF_MARK).find(note)
    return tags


def _sound_tags(exif: Image.Exif) -> dict[int, Any]:
    def sound(source: Any, numbers: Any, *within: int) -> dict[int, Any]:
        """Those that can be written again."""
        tags = {}
        for number in numbers:
            with suppress(Exception):
                value = _Text(value) if isinstance(value := source[number], str) else value
                alone = {number: value}
                for directory in reversed(within):
                    alone = {directory: alone}
                _packed(alone)
                tags[number] = value
        return tags

    tags = sound(exif, DESCRIPTIVE.intersection(exif))
    for path in ((Directory.Exif,), (Directory.GPSInfo,), (Directory.Exif, Directory.Interop)):
        with suppress(Exception):
            found = exif.get_ifd(path[-1])
            if own := sound(found, found.keys() - {Directory.Interop}, *path):
                (tags if len(path) == 1 else tags[path[0]])[path[-1]] = own
    return tags


def _packed(tags: Mapping[int, Any], order: bytes = b"MM") -> bytes:
    return EXIF_MARK + as_tiff(tags, order) if tags else b""


def as_tiff(tags: Mapping[int, Any], order: bytes) -> bytes:
    """The start of a TIFF file, which is also EXIF's form. Left to itself, Pillow gives some tags the wrong type."""
    start, body = order + (b"*\0" if order == b"II" else b"\0*"), bytearray()

    def place(own: Mapping[int, Any], group: int | None) -> int:
        directory = TiffImagePlugin.ImageFileDirectory_v2(start + bytes(4), group=group)
        for tag, value in own.items():
            if isinstance(value, dict):
                directory.tagtype[tag], value = TiffTags.LONG, place(value, tag)
            elif group == Directory.Exif and tag in SIGNED:
                directory.tagtype[tag] = TiffTags.SIGNED_RATIONAL
            elif isinstance(value, bytes) and (group in (Directory.Exif, Directory.Interop) or tag in BLOCKS):
                directory.tagtype[tag] = TiffTags.UNDEFINED
            directory[tag] = value
        if isinstance(note := own.get(Tag.MakerNote), _MakerNote):
            body.extend(bytes(max(note.offset - HEADER - len(body) - directory.tobytes().find(note), 0)))
        body.extend(directory.tobytes(offset := HEADER + len(body)))
        return offset

    first = place(tags, None)
    return start + first.to_bytes(4, "little" if order == b"II" else "big") + body


def _exif_in(info: Mapping[Any, Any]) -> bytes:
    with suppress(KeyError, ValueError):  # ImageMagick's way in a PNG: three lines of title, then hexadecimal
        return bytes.fromhex("".join(info["Raw profile type exif"].split("\n")[3:]))
    return _as_bytes(info.get("exif"))


def _as_bytes(block: object) -> bytes:
    return block.encode() if isinstance(block, str) else bytes(block) if isinstance(block, bytes | bytearray) else b""


def _updated(document: Any) -> list[tuple[int, Any, Any]]:
    """Take out what is outdated, and give each other property with its length and its owner."""
    kept = []
    for root in document.getElementsByTagNameNS(RDF, "RDF"):
        for owner in (one for one in root.childNodes if one.attributes is not None):
            for one in (*owner.attributes.values(), *owner.childNodes):
                space, is_attribute = one.namespaceURI or "", one.nodeType == one.ATTRIBUTE_NODE
                if not space or one.prefix in ("xmlns", "rdf"):
                    continue
                is_geometry = (space, one.localName) in {
                    *((TIFF_SPACE, name) for name in ("Orientation", "ImageWidth", "ImageLength")),
                    *((EXIF_SPACE, name) for name in ("PixelXDimension", "PixelYDimension")),
                }
                if is_geometry or one.localName in OUTDATED_NAMES or space.startswith(OUTDATED_SPACES):
                    _remove(owner, one)
                else:
                    kept.append((len((one.value if is_attribute else one.toxml()).encode()), owner, one))
    return kept


def _remove(owner: Any, one: Any) -> None:
    (owner.removeAttributeNode if one.nodeType == one.ATTRIBUTE_NODE else owner.removeChild)(one)


def _packet(document: Any) -> bytes:
    body = document.documentElement.toxml()
    return f'<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{body}<?xpacket end="w"?>'.encode()
