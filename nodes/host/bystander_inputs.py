"""The inputs that say how an added person stands among those in the scene."""

from typing import Any

from comfy_api.latest import io

from ...models.inference.steps import Company, Stand
from .bounding_boxes import boxes_by_image

IN_FRONT = "in front"
STANDS: dict[str, Stand] = {IN_FRONT: "front", "behind": "behind", "over faces too": "over"}


def bystander_inputs(advanced: bool = True) -> list[io.Input]:
    return [
        io.Combo.Input(
            "stand",
            options=list(STANDS),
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


def company_of(stand: str = IN_FRONT, faces: Any = None) -> Company:
    return Company(STANDS[stand], None if faces is None else boxes_by_image(faces))
