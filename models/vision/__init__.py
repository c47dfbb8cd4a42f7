"""Finding objects in photos, cutting them out, and describing them."""

from typing import TYPE_CHECKING

from ..lazy import exports

if TYPE_CHECKING:
    from .cutout import make_subject as make_subject
    from .encoder import Encoder as Encoder
    from .encoder import open_encoder as open_encoder
    from .networks import Networks as Networks
    from .people import make_person as make_person
    from .references import Reference as Reference
    from .references import read_references as read_references
    from .subject import Subject as Subject
    from .subject import View as View

__getattr__ = exports(
    __name__,
    cutout="make_subject",
    encoder="Encoder open_encoder",
    networks="Networks",
    people="make_person",
    references="Reference read_references",
    subject="Subject View",
)
