"""Photos from files: upright, at their own depth, with their profile."""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps, UnidentifiedImageError

from ..arrays import Size, for_networks, size_of
from ..errors import InputError
from ..opencv import cv2
from .photo import Photo, colour_space, convert
from .photo_names import names_a_photo

MAX_PIXELS = 175_000_000  # above the 151 MP of the largest medium-format backs

# Only these decoders see a user's file; Pillow has others that start outside programs.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP", "GIF")

# EXIF orientation: whether to mirror, then how many quarter turns anticlockwise.
ORIENTATIONS = {2: (True, 0), 3: (False, 2), 4: (True, 2), 5: (True, 1), 6: (False, 3), 7: (True, 3), 8: (False, 1)}


def check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise _too_large(f"{name} ({width}×{height})")


def list_photos(paths: Iterable[Path]) -> list[Path]:
    """Each file once, and in place of a folder its photos, in the order that a file manager shows."""
    found: list[Path] = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        photos = [entry for entry in path.iterdir() if names_a_photo(entry.name) and entry.is_file()]
        if not photos:
            raise InputError(f"The folder {path} holds no photos ({', '.join(FORMATS)}).")
        found += sorted(photos, key=lambda entry: re.sub(r"\d+", lambda n: n[0].zfill(12), entry.name.lower()))
    return list(dict.fromkeys(found))


def check_exists(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    return path


def read_photo(path: Path) -> Photo:
    return _read(path, None)[0]


def read_reduced(path: Path, side: int) -> tuple[np.ndarray, Size]:
    """The photo as `for_networks` gives it, and its full size. A JPEG is decoded at no more than it takes."""
    photo, size = _read(path, side)
    return for_networks(photo.srgb(), 2 * side), size


def _read(path: Path, side: int | None) -> tuple[Photo, Size]:
    check_exists(path)
    Image.init()
    formats = [name for name in FORMATS if name in Image.OPEN]
    try:
        # Pillow warns of sizes that we accept, and of flaws in metadata that we don't use.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")
            with Image.open(path, formats=formats) as image:
                check_size(*image.size, str(path))
                full = image.size
                if side and image.draft(None, (side, side)):
                    is_turned = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
                    return _decode(image, path), full[::-1] if is_turned else full
                photo = _decode(image, path)
                return photo, size_of(photo.pixels)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise _too_large(str(path)) from None
    except UnidentifiedImageError:
        kinds = ", ".join(formats)
        raise InputError(f"{path} is damaged, or is none of {kinds}. Export it as RGB, in 8 or 16 bits.") from None
    except PermissionError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except (OSError, SyntaxError, ValueError, cv2.error, ImageCms.PyCMSError) as error:
        raise InputError(f"{path} is damaged or unusual ({error}). Export it again.") from None


def _too_large(name: str) -> InputError:
    return InputError(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels. Reduce it or crop it.")


def _decode(image: ImageFile.ImageFile, path: Path) -> Photo:
    profile, dpi = image.info.get("icc_profile"), image.info.get("dpi")
    depth = _depth(image)
    if depth > 16:
        raise InputError(f"{path} has {depth} bits a channel. Export it with 8 or 16.")
    if image.mode == "CMYK":
        if profile and colour_space(profile) == "CMYK":
            return Photo(np.asarray(convert(ImageOps.exif_transpose(image), profile, None, "RGB")), None, dpi)
        depth = 8
    is_grey = Image.getmodebase(image.mode) == "L" or "LA;16" in str(image.tile)
    clear = image.info.get("transparency") if is_grey or depth == 16 else None
    if depth == 16:
        pixels = _sixteen_bit(image, path, is_grey)
    else:
        ImageOps.exif_transpose(image, in_place=True)
        mode = ("L" if is_grey else "RGB") + ("A" if image.has_transparency_data and clear is None else "")
        pixels = np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))
    if clear is not None and pixels.shape[2] in (1, 3):
        # PNG's one transparent colour, which the file states at its own depth.
        white = np.iinfo(pixels.dtype).max
        clear = np.minimum(np.array(clear) * (white // (2**depth - 1)), white)
        pixels = np.dstack([pixels, (pixels != clear).any(axis=2).astype(pixels.dtype) * white])
    # Converters often leave the old profile in a file whose mode they changed; viewers then ignore it.
    fits = profile and colour_space(profile) == ("GRAY" if is_grey else "RGB")
    return Photo(pixels, profile if fits else None, dpi)


def _depth(image: ImageFile.ImageFile) -> int:
    """Bits a channel in the file, which Pillow's mode does not tell."""
    if image.format == "TIFF":
        return int(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8)))
    stated = re.search(r";(\d+)", str(image.tile[0][3])) if image.format == "PNG" else None
    return int(stated[1]) if stated else 8


def _sixteen_bit(image: ImageFile.ImageFile, path: Path, is_grey: bool) -> np.ndarray:
    """Pillow cuts 16-bit colour to 8, so it only vouches for the file, and OpenCV decodes."""
    turned = image.getexif().get(ExifTags.Base.Orientation, 1)
    if image.getexif().get(ExifTags.Base.PlanarConfiguration) == 2 and not is_grey:
        import tifffile  # OpenCV scrambles a TIFF that is stored channel by channel

        pixels = np.moveaxis(tifffile.imread(path, key=0), 0, 2)[..., :4]
    else:
        image.load()
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
        if pixels is None or pixels.dtype != np.uint16:
            raise InputError(f"{path} has a 16-bit layout that cannot be read. Export it as RGB, in PNG or TIFF.")
        pixels = np.atleast_3d(pixels)
        pixels = pixels[..., ([0] if is_grey else [2, 1, 0]) + ([3] if pixels.shape[2] == 4 else [])]
        turned = 1 if image.format == "TIFF" else turned  # OpenCV turns a TIFF upright by itself
    mirror, turns = ORIENTATIONS.get(turned, (False, 0))
    return np.ascontiguousarray(np.rot90(pixels[:, ::-1] if mirror else pixels, turns))
