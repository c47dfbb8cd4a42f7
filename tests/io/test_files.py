import struct
from itertools import product

import cv2
import numpy as np
import png
import pytest
import tifffile
from PIL import Image, ImageCms

from scenemate.models.arrays import split_alpha, to_float
from scenemate.models.errors import InputError
from scenemate.models.io import writing
from scenemate.models.io.photo import Photo
from scenemate.models.io.reading import list_photos, read_photo
from scenemate.models.io.writing import write_photo
from support.photo_files import chunk, picture
from support.photos import published
from support.profiles import ADOBE_RGB, DISPLAY_P3, cmyk_profile, grey_profile, rgb_profile, to_srgb


def write_png_types(folder):
    """Each colour type at each of its depths, with and without transparency and interlacing."""
    palette = [(number, 255 - number, 7, 90 * number % 256) for number in range(256)]
    kinds = [(1, depth, {"greyscale": True}) for depth in (1, 2, 4, 8, 16)]
    kinds += [(3, depth, {"greyscale": False}) for depth in (8, 16)]
    kinds += [(planes, depth, kind | {"transparent": (1,) * planes}) for planes, depth, kind in kinds]
    kinds += [(planes, depth, {"greyscale": planes == 2, "alpha": True}) for planes in (2, 4) for depth in (8, 16)]
    for depth, entries in product((1, 2, 4, 8), (3, 4)):
        kinds.append((1, depth, {"palette": [colour[:entries] for colour in palette[: 2**depth]]}))
    for number, ((planes, depth, kind), interlace) in enumerate(product(kinds, (False, True))):
        rows = np.random.default_rng(number).integers(0, 2**depth, (9, 11 * planes))
        rows[4] = 1  # the transparent colour
        with (folder / f"{number}.png").open("wb") as file:
            png.Writer(11, 9, bitdepth=depth, interlace=interlace, **kind).write(file, rows.tolist())
    return sorted(folder.iterdir())


def test_every_png_type_loads_as_an_independent_decoder_reads_it(tmp_path):
    files = write_png_types(tmp_path) + published("formats/png/*.png")
    assert len(files) > 40
    for file in files:
        reader = png.Reader(bytes=file.read_bytes())
        reader.preamble()
        reader.sbit = None  # a hint that viewers ignore
        width, height, rows, info = reader.asRGBA()
        expected = np.array(list(rows)).reshape(height, width, 4) / (2 ** info["bitdepth"] - 1)
        colour, alpha = split_alpha(to_float(read_photo(file).pixels))
        loaded = np.dstack([colour, np.ones((height, width)) if alpha is None else alpha])
        assert np.abs(loaded - expected).max() < 1e-6, file.name


def test_row_11_every_exif_orientation_comes_upright(tmp_path):
    upright, exif = picture(), Image.Exif()
    # The tag says which sides of the upright picture the first stored row and column are; 0 is no valid value.
    flips = [upright, upright[:, ::-1], upright[::-1, ::-1], upright[::-1]]
    for number, stored in enumerate([upright, *flips, *(one.swapaxes(0, 1) for one in flips)]):
        exif[274] = number
        Image.fromarray(stored).save(tmp_path / "turned.jpg", exif=exif, quality=100, subsampling=0)
        assert np.abs(read_photo(tmp_path / "turned.jpg").pixels.astype(int) - upright).max() <= 4, number
    examples = [to_float(read_photo(file).pixels) for file in published("formats/exif/Landscape_?.jpg")]
    assert all(np.median(np.abs(one - examples[1])) < 0.02 for one in examples)  # each shows its own number


def test_row_11_an_mpo_is_one_upright_picture(tmp_path):
    first, exif = Image.fromarray(picture()), Image.Exif()
    exif[274] = 6
    first.save(
        tmp_path / "phone.jpg",
        "MPO",
        save_all=True,
        append_images=[first.resize((30, 20))],
        exif=exif,
        quality=100,
        subsampling=0,
    )
    assert np.abs(read_photo(tmp_path / "phone.jpg").pixels.astype(int) - np.rot90(picture(), -1)).mean() < 1


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_tiff_and_png_turn_as_a_jpeg_does(tmp_path, orientation, dtype):
    pixels, exif = picture(dtype), Image.Exif()
    exif[274] = orientation
    expected = {1: pixels, 2: pixels[:, ::-1], 3: pixels[::-1, ::-1], 4: pixels[::-1]}
    expected |= {5: pixels.swapaxes(0, 1), 6: pixels[::-1].swapaxes(0, 1)}
    expected |= {7: pixels[::-1, ::-1].swapaxes(0, 1), 8: pixels[:, ::-1].swapaxes(0, 1)}
    tifffile.imwrite(tmp_path / "a.tif", pixels, extratags=[(274, 3, 1, orientation, True)])
    plain = cv2.imencode(".png", pixels[..., ::-1])[1].tobytes()
    (tmp_path / "a.png").write_bytes(plain[:33] + chunk(b"eXIf", exif.tobytes()[6:]) + plain[33:])
    for name in ("a.tif", "a.png"):
        assert np.array_equal(read_photo(tmp_path / name).pixels, expected[orientation]), name


@pytest.mark.parametrize("space", [ADOBE_RGB, DISPLAY_P3], ids=["Adobe RGB", "Display P3"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_row_12_wide_gamut_files_give_the_right_colours(tmp_path, space, dtype):
    write_photo(tmp_path / "a.png", Photo(picture(dtype), rgb_profile(space)))
    photo, expected = read_photo(tmp_path / "a.png"), to_srgb(to_float(picture(dtype)), space)
    assert np.abs(expected - to_float(picture(dtype))).max() > 0.02
    assert np.abs(to_float(photo.srgb()) - expected).max() < 0.012
    assert np.abs(photo.from_srgb(expected) - to_float(picture(dtype))).max() < 0.012


def test_row_12_cmyk_goes_through_its_profile(tmp_path):
    Image.new("CMYK", (16, 16), (255, 0, 0, 0)).save(tmp_path / "untagged.jpg", quality=100)
    Image.new("CMYK", (16, 16), (255, 0, 0, 0)).save(tmp_path / "cyan.jpg", icc_profile=cmyk_profile(), quality=100)
    assert np.abs(read_photo(tmp_path / "untagged.jpg").srgb()[0, 0].astype(int) - (0, 255, 255)).max() <= 2
    # In this profile only the black ink prints.
    assert read_photo(tmp_path / "cyan.jpg").srgb().min() > 250


def test_a_linear_grey_profile_is_applied_and_a_leftover_one_ignored(tmp_path):
    Image.new("L", (8, 8), 55).save(tmp_path / "linear.png", icc_profile=grey_profile(1.0))
    Image.new("L", (8, 8), 55).save(tmp_path / "leftover.jpg", icc_profile=rgb_profile(ADOBE_RGB))
    assert abs(int(read_photo(tmp_path / "linear.png").srgb()[0, 0, 0]) - 128) <= 1
    assert read_photo(tmp_path / "leftover.jpg").srgb()[0, 0].tolist() == [55] * 3


def test_an_srgb_profile_costs_no_bits(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    write_photo(tmp_path / "a.tif", Photo(picture(np.uint16), profile))
    assert np.array_equal(read_photo(tmp_path / "a.tif").srgb(), picture(np.uint16))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_written_photo_reads_back_whole(tmp_path, suffix, dtype, channels):
    profile = grey_profile(2.2) if channels < 3 else rgb_profile(ADOBE_RGB)
    path = tmp_path / f"zdjęcie 写真{suffix}"
    write_photo(path, Photo(picture(dtype, channels), profile, (300, 300)))
    other = tifffile.imread(path) if suffix == ".tif" else list(png.Reader(bytes=path.read_bytes()).read()[2])
    assert np.array_equal(np.ravel(other), picture(dtype, channels).ravel())
    photo = read_photo(path)
    assert np.array_equal(photo.pixels, picture(dtype, channels))
    assert photo.profile == profile
    assert round(photo.dpi[0]) == 300


@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize("order", "<>")
def test_16_bit_tiffs_load_in_each_layout_that_editors_offer(tmp_path, planar, order):
    pixels = picture(np.uint16)
    stored = pixels if planar == "contig" else pixels.transpose(2, 0, 1)
    tifffile.imwrite(
        tmp_path / "a.tif", stored, photometric="rgb", planarconfig=planar, byteorder=order, compression="zlib"
    )
    assert np.array_equal(read_photo(tmp_path / "a.tif").pixels, pixels)


@pytest.mark.parametrize("side", [15_900, 60_000])
def test_an_image_past_250_megapixels_is_refused_from_its_header(tmp_path, side):
    header = chunk(b"IHDR", struct.pack(">IIBB3x", side, side, 8, 2))
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b""))
    with pytest.raises(InputError, match=r"huge\.png.*250 megapixels"):
        read_photo(tmp_path / "huge.png")


@pytest.mark.parametrize(
    ("suffix", "dtype"), [(".jpg", np.uint8), (".png", np.uint8), (".png", np.uint16), (".tif", np.uint16)]
)
@pytest.mark.parametrize("kept", [0, 0.02, 0.6])
def test_a_damaged_file_is_named(tmp_path, suffix, dtype, kept):
    path = tmp_path / f"broken{suffix}"
    write_photo(path, Photo(picture(dtype)))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=r"broken\..* is damaged"):
        read_photo(path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(file, *_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "out.png").write_bytes(b"old")
    monkeypatch.setattr(writing, "_encode", full_disk)
    with pytest.raises(InputError, match="No space"):
        write_photo(tmp_path / "out.png", Photo(picture()))
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"out.png": b"old"}


def test_a_folder_gives_its_photos_in_natural_order_without_system_files(tmp_path):
    for name in ("IMG_10.JPG", "img_9.jpg", "._img_9.jpg", "Thumbs.db", "notes.txt"):
        (tmp_path / name).touch()
    assert [file.name for file in list_photos([tmp_path, tmp_path / "img_9.jpg"])] == ["img_9.jpg", "IMG_10.JPG"]
