"""The inputs that say how an added person stands among those in the scene."""

from typing import Any

from comfy_api.latest import io

from ..models.imaging.tensors import batch_length
from ..models.imaging.window import Window
from ..models.vision import Subject
from ..models.vision.bystanders import with_bystanders
from .boxes import boxes_by_image
from .networks import networks

IN_FRONT, BEHIND, OVER = "in front", "behind", "over faces too"


def bystander_inputs(advanced: bool = True) -> list[io.Input]:
    return [
        io.Combo.Input(
            "stand",
            options=[IN_FRONT, BEHIND, OVER],
            default=IN_FRONT,
            optional=True,
            advanced=advanced,
            tooltip="For a person. In front, the others' faces stay as they are; behind, all of the others does.",
        ),
        io.BoundingBox.Input(
            "faces",
            optional=True,
            socketless=False,
            force_input=True,
            tooltip="For a person: the scene's faces from another detector. Without them, they are found.",
        ),
    ]


def guarded(
    window: Window, subject: Subject, stand: str = IN_FRONT, faces: Any = None
) -> tuple[Window, tuple[str, ...]]:
    """The window with the scene's people protected from an added person, and notes."""
    if not subject.is_person or stand == OVER:
        return window, ()
    given = None if faces is None else boxes_by_image(faces)
    batch_length(scenes=len(window.scenes), lists_of_faces=len(given or [()]))
    return with_bystanders(window, networks(stand == BEHIND), stand == BEHIND, given)
