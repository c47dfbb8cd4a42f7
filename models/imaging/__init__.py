"""Photos in and out, masks, the window, and putting a changed window back."""

from .composite import Composite
from .placement import Placement
from .stitching.stitch import stitch
from .window import Window, crop_window

__all__ = ["Composite", "Placement", "Window", "crop_window", "stitch"]
