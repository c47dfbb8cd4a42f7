"""Finding objects in photos, cutting them out, and describing them."""

from typing import TYPE_CHECKING

from ..lazy import exports

if TYPE_CHECKING:
    from .clicks import Click as Click
    from .cutout.cutting import make_subject as make_subject
    from .embedding.encoder import Encoder as Encoder
    from .embedding.encoder import open_encoder as open_encoder
    from .in_front import things_in_front as things_in_front
    from .people.person import make_person as make_person
    from .reference_photos import Reference as Reference
    from .reference_photos import read_references as read_references
    from .subject import Subject as Subject
    from .subject import View as View

__getattr__ = exports(
    __name__,
    {
        ".clicks": "Click",
        ".cutout.cutting": "make_subject",
        ".embedding.encoder": "Encoder open_encoder",
        ".in_front": "things_in_front",
        ".people.person": "make_person",
        ".reference_photos": "Reference read_references",
        ".subject": "Subject View",
    },
)
