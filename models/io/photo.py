"""A photo as its file holds it, and its colours in and out of sRGB."""

from dataclasses import dataclass
from io import BytesIO

import numpy as np
import torch
from PIL import Image, ImageCms

from ..arrays import split_alpha, to_bytes, to_float


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: np.ndarray  # H×W×C, upright, uint8 or uint16; C is 1 to 4: grey or RGB, then alpha
    profile: bytes | None = None  # ICC; none means sRGB
    dpi: tuple[float, float] | None = None

    @staticmethod
    def of(image: np.ndarray) -> "Photo":
        """Floats in sRGB, or a mask, at 8 bits."""
        return Photo(np.atleast_3d(to_bytes(image)))

    @property
    def is_grey(self) -> bool:
        return self.pixels.shape[2] < 3

    def tensor(self) -> torch.Tensor:
        """1×H×W×C floats, still in the photo's own profile."""
        return torch.from_numpy(to_float(self.pixels))[None]

    def srgb(self) -> np.ndarray:
        """H×W×3 or H×W×4 whole-number samples in sRGB."""
        colour, alpha = split_alpha(self.pixels)
        if self.profile and not _is_srgb(self.profile):
            source = _eight_bit(colour[..., 0] if self.is_grey else colour)
            colour = np.asarray(convert(source, self.profile, None, "RGB"))
            alpha = alpha if alpha is None else np.asarray(_eight_bit(alpha))
        return colour if alpha is None else np.dstack([colour, alpha])

    def from_srgb(self, colour: np.ndarray) -> np.ndarray:
        """Float sRGB colours as the RGB numbers that look the same in this photo."""
        if not self.profile or _is_srgb(self.profile):
            return colour
        converted = convert(_eight_bit(colour), None, self.profile, "L" if self.is_grey else "RGB")
        return to_float(np.asarray(converted.convert("RGB")))

    def with_pixels(self, image: np.ndarray) -> "Photo":
        """Float RGB or RGBA pixels in this photo's depth, channels and profile."""
        if self.is_grey:
            image = np.dstack([image[..., :3].mean(axis=2), image[..., 3:]])
        samples = image * np.iinfo(self.pixels.dtype).max
        return Photo(np.rint(samples, out=samples).astype(self.pixels.dtype), self.profile, self.dpi)


def convert(image: Image.Image, source: bytes | None, target: bytes | None, mode: str) -> Image.Image:
    """An image taken from one ICC profile to another, where none means sRGB."""
    transform = ImageCms.buildTransform(
        _open(source),
        _open(target),
        image.mode,
        mode,
        ImageCms.Intent.RELATIVE_COLORIMETRIC,
        flags=ImageCms.Flags.BLACKPOINTCOMPENSATION,
    )
    return transform.apply(image)


def colour_space(profile: bytes) -> str:
    """RGB, GRAY or CMYK."""
    return _open(profile).profile.xcolor_space.strip()


def _open(profile: bytes | None) -> ImageCms.ImageCmsProfile:
    return ImageCms.ImageCmsProfile(BytesIO(profile) if profile else ImageCms.createProfile("sRGB"))


def _is_srgb(profile: bytes) -> bool:
    """Judged by effect, since sRGB goes by many names and linear profiles borrow them."""
    if colour_space(profile) != "RGB":
        return False
    probe = np.array([[(200, 60, 60), (60, 200, 60), (60, 60, 200), (24, 24, 24), (128, 128, 128)]], np.uint8)
    return bool(np.abs(np.asarray(convert(Image.fromarray(probe), profile, None, "RGB"), int) - probe).max() <= 1)


def _eight_bit(samples: np.ndarray) -> Image.Image:
    """Pillow's colour management takes 8 bits a channel."""
    return Image.fromarray(samples if samples.dtype == np.uint8 else np.rint(to_float(samples) * 255).astype(np.uint8))
