"""What every decoder gives: a file whose header has been read."""

from collections.abc import Callable
from dataclasses import dataclass

from ...arrays import Size
from ..photo import Photo

MAX_PIXELS = 250_000_000  # above the 200 MP of phones, and the 151 MP of the largest medium-format backs


@dataclass(frozen=True)
class Opened:
    size: Size  # of the pixels that `decode` gives, unless it reduces them
    # Given the least side that is needed, or none for all. The photo is not yet upright, nor its profile checked.
    decode: Callable[[int | None], Photo]
    orientation: int = 1  # EXIF's
    bits: int = 8  # of a sample, once decoded


class UnsupportedError(Exception):
    """A sound file that cannot be used. The message goes on from the file's name."""
