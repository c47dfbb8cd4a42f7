"""Finding a subject in its photos and cutting it out."""

from .cutout import make_subject
from .networks import Networks
from .references import Reference, read_references
from .subject import Subject, View

__all__ = ["Networks", "Reference", "Subject", "View", "make_subject", "read_references"]
