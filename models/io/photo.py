"""A photo as its file holds it, and its colours in and out of sRGB."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from io import BytesIO
from math import inf

import numpy as np
import torch
from PIL import Image, ImageCms

from ..arrays import Size, size_of, split_alpha, to_float, to_samples
from ..lazy import required
from .metadata import Metadata

BAND = 2**20  # samples
INTENT, FLAGS = ImageCms.Intent.RELATIVE_COLORIMETRIC, ImageCms.Flags.BLACKPOINTCOMPENSATION


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: np.ndarray  # H×W×C, upright, uint8, uint16 or float32; C is 1 to 4: grey or RGB, then alpha
    profile: bytes | None = None  # ICC; none means sRGB
    dpi: tuple[float, float] | None = None
    metadata: Metadata = field(default_factory=Metadata)

    @staticmethod
    def of(image: np.ndarray) -> "Photo":
        """Floats in sRGB, or a mask, at 8 bits."""
        return Photo(np.empty((0, 0, 3), np.uint8)).with_pixels(np.atleast_3d(image))

    @property
    def size(self) -> Size:
        return size_of(self.pixels)

    @property
    def bits(self) -> int:
        return 8 * self.pixels.itemsize

    @property
    def is_grey(self) -> bool:
        return self.pixels.shape[2] < 3

    @property
    def has_alpha(self) -> bool:
        return self.pixels.shape[2] in (2, 4)

    @property
    def is_srgb(self) -> bool:
        return not self.profile or _is_srgb(self.profile)

    def exif(self, limit: float = inf) -> bytes:
        """As it should be written with these pixels."""
        return self.metadata.exif_for_result(self.size, limit)

    def tensor(self) -> torch.Tensor:
        """1×H×W×C floats, still in the photo's own profile."""
        return torch.from_numpy(to_float(self.pixels))[None]

    def srgb(self) -> np.ndarray:
        """H×W×3 or H×W×4 whole-number samples in sRGB."""
        colour, alpha = split_alpha(self.pixels)
        if not self.is_srgb:
            colour = _converted(colour[..., 0] if self.is_grey else colour, self.profile, None, False)
        elif not self.is_grey:
            colour, alpha = self.pixels, None
        pixels = colour if alpha is None else np.dstack([colour, alpha])
        return to_samples(pixels, np.uint16) if self.bits > 16 else pixels

    def from_srgb(self, colour: np.ndarray) -> np.ndarray:
        """Float sRGB colours as the RGB numbers that look the same in this photo."""
        if self.is_srgb:
            return colour
        samples = to_samples(colour, np.uint8 if self.bits == 8 else np.uint16)
        return to_float(split_alpha(np.atleast_3d(_converted(samples, None, self.profile, self.is_grey)))[0])

    def samples(self, image: np.ndarray) -> np.ndarray:
        """Float RGB or RGBA pixels in this photo's depth, and grey if it is."""
        if self.is_grey:
            image = np.dstack([image[..., :3].mean(axis=2), image[..., 3:]])
        return to_samples(image, self.pixels.dtype)

    def with_pixels(self, image: np.ndarray) -> "Photo":
        """Band by band, so that no second picture of floats is made."""
        bands = np.array_split(image, image.size // BAND + 1)
        return replace(self, pixels=np.concatenate([self.samples(to_float(band)) for band in bands]))


def _converted(samples: np.ndarray, source: bytes | None, target: bytes | None, to_grey: bool) -> np.ndarray:
    """H×W or H×W×3 samples in another profile, at their own depth. Pillow's colour management takes only 8 bits."""
    if samples.dtype == np.uint8:
        return np.asarray(convert(Image.fromarray(samples), source, target, "L" if to_grey else "RGB"))
    return required("imagecodecs").cms_transform(
        np.ascontiguousarray(samples),
        source or srgb_profile(),
        target or srgb_profile(),
        colorspace="gray" if samples.ndim == 2 else "rgb",
        outcolorspace="gray" if to_grey else "rgb",
        intent=int(INTENT),
        flags=int(FLAGS | ImageCms.Flags.NOOPTIMIZE * (samples.dtype == np.uint16)),  # its shortcut bends dark tones
    )


def convert(image: Image.Image, source: bytes | None, target: bytes | None, mode: str) -> Image.Image:
    """An image taken from one ICC profile to another, where none means sRGB."""
    return ImageCms.buildTransform(_open(source), _open(target), image.mode, mode, INTENT, flags=FLAGS).apply(image)


def srgb_profile() -> bytes:
    return _open(None).tobytes()


def describes(profile: object, space: str) -> bool:
    """Whether it is a sound profile of RGB, GRAY or CMYK."""
    return isinstance(profile, bytes) and _space(profile) == space


@lru_cache(8)
def _space(profile: bytes) -> str | None:
    try:
        space = _open(profile).profile.xcolor_space.strip()
        convert(Image.new("L" if space == "GRAY" else space, (1, 1)), profile, None, "RGB")
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
    return space if profile else None


def _open(profile: bytes | None) -> ImageCms.ImageCmsProfile:
    return ImageCms.ImageCmsProfile(BytesIO(profile) if profile else ImageCms.createProfile("sRGB"))


@lru_cache(8)
def _is_srgb(profile: bytes) -> bool:
    """Judged by effect, since sRGB goes by many names and linear profiles borrow them."""
    if _space(profile) != "RGB":
        return False
    probe = np.array([[(200, 60, 60), (60, 200, 60), (60, 60, 200), (24, 24, 24), (128, 128, 128)]], np.uint8)
    return bool(np.abs(np.asarray(convert(Image.fromarray(probe), profile, None, "RGB"), int) - probe).max() <= 1)
