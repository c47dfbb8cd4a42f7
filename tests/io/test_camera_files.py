"""Files as phones, cameras and editors leave them."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, JpegImagePlugin, PngImagePlugin
from skimage import data

from scenemate.models.arrays import to_float
from scenemate.models.errors import InputError
from scenemate.models.io.photo import Photo
from scenemate.models.io.reading import list_photos, read_header, read_photo, read_reduced
from scenemate.models.io.writing import write_photo
from support.photo_files import chunk, encoded, picture, segment
from support.profiles import DISPLAY_P3, rgb_profile, to_srgb

Tag, Directory = ExifTags.Base, ExifTags.IFD
CREDIT = "© 2026 Zoë Łąka"
XMP = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:t="http://ns.adobe.com/tiff/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:GCamera="http://ns.google.com/photos/1.0/camera/"
 xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" t:Orientation="6" GCamera:MotionPhoto="1" xmp:Rating="4">
<dc:rights>{CREDIT}</dc:rights><xmp:Thumbnails>OLD PIXELS</xmp:Thumbnails>
<photoshop:DocumentAncestors>%s</photoshop:DocumentAncestors></rdf:Description></rdf:RDF></x:xmpmeta>"""
IPTC = b"\x1c\x02\x74\x00\x03Zoe"


def camera_exif():
    """On its side, and with a thumbnail in a second directory."""
    exif = Image.Exif()
    exif.update({Tag.Orientation: 6, Tag.Copyright: CREDIT.encode(), Tag.Artist: "Zoe"})
    exif[Directory.Exif] = {Tag.LensModel: "50mm", Tag.ExifImageWidth: 60, Tag.ExifImageHeight: 40}
    exif[Directory.GPSInfo] = {1: "N", 2: (52.0, 13.0, 5.0)}
    block = bytearray(exif.tobytes()[6:])
    struct.pack_into(">I", block, 10 + 12 * len(exif), len(block))
    entries = struct.pack(">HHIIHHII", 513, 4, 1, len(block) + 30, 514, 4, 1, 10)
    return b"Exif\0\0" + bytes(block) + b"\0\2" + entries + bytes(4) + b"OLD PIXELS"


def heic(path, pixels, **options):
    pillow_heif.from_pillow(Image.fromarray(pixels)).save(path, quality=-1, chroma=444, **options)
    return path


def test_a_heic_comes_upright_once_with_its_profile_and_credit(tmp_path):
    path = heic(tmp_path / "IMG_1.HEIC", picture(), exif=camera_exif(), icc_profile=rgb_profile(DISPLAY_P3))
    photo = read_photo(*list_photos([tmp_path]))
    assert np.abs(photo.pixels.astype(int) - np.rot90(picture(), -1)).max() <= 2
    assert photo.profile == rgb_profile(DISPLAY_P3) and CREDIT.encode() in photo.exif()
    assert read_header(path) == ((40, 60), 8)


def test_a_heic_that_names_its_colours_by_number_is_not_taken_for_srgb(tmp_path):
    wide = read_photo(heic(tmp_path / "p3.heic", picture(), color_primaries=12, transfer_characteristics=13))
    assert np.abs(to_float(wide.srgb()) - to_srgb(to_float(wide.pixels), DISPLAY_P3)).max() < 0.012
    with pytest.raises(InputError, match="HDR"):
        read_photo(heic(tmp_path / "pq.hif", picture(), color_primaries=9, transfer_characteristics=16))


@pytest.mark.parametrize("name", ["a.dng", "a.NEF", "a.cr3", "renamed.tif"])
def test_a_raw_file_is_refused_by_name_and_never_read_as_its_thumbnail(tmp_path, name):
    tifffile.imwrite(tmp_path / name, picture(), extratags=[(Tag.DNGVersion, 1, 4, (1, 4, 0, 0), True)])
    with pytest.raises(InputError, match=f"{name} is a camera's raw file"):
        read_photo(*list_photos([tmp_path]))


@pytest.mark.parametrize("suffixes", [".jpg", ".png", ".webp", ".tif", ".tif .png .webp .jpg"])
def test_metadata_is_carried_upright_and_without_the_old_pixels(tmp_path, suffixes):
    plain = encoded(picture(), "JPEG", exif=camera_exif())
    extra = segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + (XMP % "").encode())
    (path := tmp_path / "scene.jpg").write_bytes(plain[:2] + extra + plain[2:])
    for suffix in suffixes.split():
        photo, path = read_photo(path), tmp_path / f"out{suffix}"
        write_photo(path, photo)
    with Image.open(path) as result:
        exif, camera = result.getexif(), result.getexif().get_ifd(Directory.Exif)
        assert result.size == (40, 60) and exif[Tag.Orientation] == 1
        assert exif[Tag.Copyright].encode("latin-1").decode() == CREDIT and exif[Tag.Artist] == "Zoe"
        assert (camera[Tag.LensModel], camera[Tag.ExifImageWidth]) == ("50mm", 40)
        assert exif.get_ifd(Directory.GPSInfo)[2] == (52, 13, 5)
        assert CREDIT.encode() in result.info["xmp"] and b'Rating="4"' in result.info["xmp"]
    assert not [one for one in (b"OLD PIXELS", b't:Orientation="6"', b"MotionPhoto") if one in path.read_bytes()]


def test_a_makers_note_stays_where_its_own_pointers_expect_it(tmp_path):
    exif, note = Image.Exif(), b"a maker's note"
    exif.update({Tag.Make: "Canon" * 9, Directory.Exif: {Tag.MakerNote: note}})
    Image.fromarray(picture()).save(tmp_path / "a.jpg", exif=exif)
    assert read_photo(tmp_path / "a.jpg").exif().index(note) == exif.tobytes().index(note)


def test_iptc_and_a_pngs_own_credits_are_carried(tmp_path):
    plain = encoded(picture(), "JPEG")
    resource = segment(0xED, b"Photoshop 3.0\0" + b"8BIM\4\4\0\0" + struct.pack(">I", len(IPTC)) + IPTC)
    (tmp_path / "a.jpg").write_bytes(plain[:2] + resource + plain[2:])
    write_photo(tmp_path / "b.tif", read_photo(tmp_path / "a.jpg"))
    write_photo(tmp_path / "c.jpg", read_photo(tmp_path / "b.tif"))
    assert Image.open(tmp_path / "c.jpg").info["photoshop"] == {0x404: IPTC}
    (words := PngImagePlugin.PngInfo()).add_text("Copyright", CREDIT)
    Image.fromarray(picture()).save(tmp_path / "a.png", pnginfo=words)
    assert CREDIT.encode() in read_photo(tmp_path / "a.png").exif()


def test_megabytes_of_history_open_and_give_way_to_the_credit_in_a_jpeg(tmp_path):
    info, exif, limit = PngImagePlugin.PngInfo(), Image.Exif(), PngImagePlugin.MAX_TEXT_CHUNK
    info.add_itxt("XML:com.adobe.xmp", XMP % ("xmp.did:0123456789abcdef " * 60_000), zip=True)
    exif.update({Tag.Artist: "Zoe", Directory.Exif: {Tag.MakerNote: bytes(70_000), Tag.LensModel: "50mm"}})
    Image.fromarray(picture()).save(tmp_path / "a.png", pnginfo=info, exif=exif)
    write_photo(tmp_path / "b.jpg", read_photo(tmp_path / "a.png"))
    result = Image.open(tmp_path / "b.jpg")
    assert CREDIT.encode() in result.info["xmp"] and result.getexif().get_ifd(Directory.Exif) == {Tag.LensModel: "50mm"}
    assert limit == PngImagePlugin.MAX_TEXT_CHUNK  # other packs' limits stay


@pytest.mark.parametrize(("subsampling", "orientation"), [(0, 1), (1, 1), (2, 1), (2, 6)])
def test_jpeg_to_jpeg_keeps_the_tables_and_so_nearly_every_level(tmp_path, subsampling, orientation):
    (exif := Image.Exif())[Tag.Orientation] = orientation
    Image.fromarray(data.astronaut()).save(tmp_path / "a.jpg", quality=83, subsampling=subsampling, exif=exif)
    write_photo(tmp_path / "b.jpg", before := read_photo(tmp_path / "a.jpg"))
    one, other = Image.open(tmp_path / "a.jpg"), Image.open(tmp_path / "b.jpg")
    assert JpegImagePlugin.get_sampling(other) == subsampling
    assert (one.quantization == other.quantization) == (orientation == 1)  # on its side, so are the tables
    assert np.abs(read_photo(tmp_path / "b.jpg").pixels.astype(int) - before.pixels).mean() < 0.5


PNG, JPEG, LAYERED_JPEG = (
    encoded(picture(), name, progressive=layered) for name, layered in (("PNG", 0), ("JPEG", 0), ("JPEG", 1))
)
WEBP = encoded(picture(), "WEBP", lossless=True, exif=b"Exif\0\0" + bytes(40))
FLAWS = {
    "a wrong checksum on a note": (PNG, PNG[:33] + chunk(b"tEXt", b"a\0b")[:-1] + b"!" + PNG[33:]),
    "a short pHYs": (PNG, PNG[:33] + chunk(b"pHYs", b"ab") + PNG[33:]),
    "a PNG's junk profile": (PNG, PNG[:33] + chunk(b"iCCP", b"a\0\0" + zlib.compress(b"junk" * 50)) + PNG[33:]),
    "a PNG's junk EXIF": (PNG, PNG[:33] + chunk(b"eXIf", b"junk" * 5) + PNG[33:]),
    "junk XMP": (PNG, PNG[:33] + chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0<a><b") + PNG[33:]),
    "no IEND": (PNG, PNG[:-12]),
    "no last checksums": (PNG, PNG[:-20]),
    "half a note at the end": (PNG, PNG[:-12] + chunk(b"tEXt", b"a\0" + b"b" * 99)[:50]),
    "no end marker": (JPEG, JPEG[:-2]),
    "no end marker, progressive": (LAYERED_JPEG, LAYERED_JPEG[:-2]),
    "a film after the end": (JPEG, JPEG + b"ftypmp42" * 99),
    "a JPEG's junk EXIF": (JPEG, JPEG[:2] + segment(0xE1, b"Exif\0\0" + b"junk" * 5) + JPEG[2:]),
    "EXIF cut short": (JPEG, JPEG[:2] + segment(0xE1, camera_exif()[:20]) + JPEG[2:]),
    "a JPEG's junk profile": (JPEG, JPEG[:2] + segment(0xE2, b"ICC_PROFILE\0\1\1" + b"junk" * 50) + JPEG[2:]),
    "an empty profile": (JPEG, JPEG[:2] + segment(0xE2, b"ICC_PROFILE\0") + JPEG[2:]),
    "a WebP's metadata cut short": (WEBP, WEBP[:-9]),
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_photo_whose_pixels_are_all_there_opens_and_can_be_written(tmp_path, flaw):
    for name, content in zip(("sound", "flawed"), FLAWS[flaw], strict=True):
        (tmp_path / name).write_bytes(content)
    photo = read_photo(tmp_path / "flawed")
    assert np.array_equal(photo.srgb(), read_photo(tmp_path / "sound").pixels)
    write_photo(tmp_path / "out.tif", photo)


@pytest.mark.parametrize("content", [JPEG, LAYERED_JPEG, PNG, WEBP[:-54]], ids=["JPEG", "progressive", "PNG", "WebP"])
def test_a_photo_that_lacks_its_last_pixels_does_not(tmp_path, content):
    (tmp_path / "cut").write_bytes(content[:-30])
    with pytest.raises(InputError, match="cut is damaged"):
        read_photo(tmp_path / "cut")


def test_a_phones_200_megapixels_open(tmp_path):
    limit = Image.MAX_IMAGE_PIXELS
    Image.new("L", (16320, 12240), 90).save(tmp_path / "a.jpg")
    pixels, size = read_reduced(tmp_path / "a.jpg", 640)
    assert size == (16320, 12240) and (pixels == 90).all() and limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.uint32, np.float16, np.float32])
@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize("extra", ["unspecified", "unassalpha", "assocalpha"])
def test_a_tiffs_extra_channel_is_what_its_tag_says_at_any_depth(tmp_path, dtype, planar, extra):
    expected = to_float(picture(channels=4))
    expected[..., 3] = 0.5 + expected[..., 3] / 2
    stored = np.dstack([expected[..., :3] * (expected[..., 3:] if extra == "assocalpha" else 1), expected[..., 3]])
    stored = (
        stored.astype(float) if np.dtype(dtype).kind == "f" else np.rint(stored.astype(float) * np.iinfo(dtype).max)
    )
    stored = stored.astype(dtype).transpose((0, 1, 2) if planar == "contig" else (2, 0, 1))
    layout = {"photometric": "rgb", "planarconfig": planar, "extrasamples": [extra], "compression": "lzw"}
    tifffile.imwrite(tmp_path / "a.tif", stored, **layout)
    pixels = to_float(read_photo(tmp_path / "a.tif").pixels)
    assert pixels.shape[2] == (3 if extra == "unspecified" else 4)
    assert np.abs(pixels - expected[..., : pixels.shape[2]]).max() < 0.01


@pytest.mark.parametrize("mode", ["1", "P", "CMYK", "YCbCr", "LA"])
def test_other_kinds_of_tiff_look_as_they_do_in_pillow(tmp_path, mode):
    (exif := Image.Exif())[Tag.Orientation] = 6
    (image := Image.fromarray(picture()).convert(mode)).save(tmp_path / "a.tif", exif=exif, compression="tiff_lzw")
    pixels, expected = read_photo(tmp_path / "a.tif").srgb(), np.rot90(np.asarray(image.convert("RGB")), -1)
    assert np.abs(pixels[..., :3].astype(int) - expected).max() <= 2 and read_header(tmp_path / "a.tif")[0] == (40, 60)


def test_a_32_bit_tiff_keeps_what_is_brighter_than_white(tmp_path):
    write_photo(tmp_path / "a.tif", Photo(bright := to_float(picture()) * 3))
    assert np.array_equal(tifffile.imread(tmp_path / "a.tif"), bright)
    assert np.array_equal(read_photo(tmp_path / "a.tif").pixels, bright)
    assert np.abs(to_float(read_photo(tmp_path / "a.tif").srgb()) - bright.clip(0, 1)).max() < 1e-4


def test_jpeg_takes_an_alpha_that_is_opaque_and_no_other(tmp_path):
    pixels = np.dstack([picture(), np.full((40, 60), 255, np.uint8)])
    write_photo(tmp_path / "a.jpg", Photo(pixels))
    assert np.abs(read_photo(tmp_path / "a.jpg").pixels.astype(int) - picture()).mean() < 2
    pixels[5, 5, 3] = 0
    with pytest.raises(InputError, match="transparency"):
        write_photo(tmp_path / "a.jpg", Photo(pixels))


def test_a_locked_folder_and_too_long_a_name_are_the_users_errors(tmp_path, monkeypatch):
    long = tmp_path / ("a" * 300 + ".png")
    for attempt in (lambda: read_photo(*list_photos([long])), lambda: write_photo(long, Photo(picture()))):
        with pytest.raises(InputError, match=r"aaa\.png"):
            attempt()

    def locked(path):  # permissions do not bind the administrator, who may be running this
        raise PermissionError(13, "Permission denied", str(path))

    monkeypatch.setattr(Path, "iterdir", locked)
    with pytest.raises(InputError, match="cannot be read: Permission denied"):
        list_photos([tmp_path])
