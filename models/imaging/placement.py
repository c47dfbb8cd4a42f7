"""The placement: where the subject stands, and how."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Size
from ..errors import InputError
from .box import Box

Point = tuple[float, float]  # x and y, in scene pixels

LIMITS = {
    "view": (0, 99),
    "turn": (-360, 360),
    "shadow": (0, 2),
    "shadow_softness": (0, 1),
    "reflection": (0, 1),
    "match_light": (0, 1),
    "exposure": (-4, 4),
    "warmth": (-1, 1),
}
MAX_OVERHANG = 3  # in the scene's sides: a subject is scaled whole, so one far larger would only fill the memory
MAX_SHADOW = 30  # in the scene's sides: the sun at 2° above the horizon


@dataclass(frozen=True)
class Placement:
    """It drives the paste, and the draft that a model finishes."""

    box: Box | None = None  # it may run over the frame. None: wherever a mask says
    view: int = 0  # from 1; 0 for the one that suits the place
    turn: float = 0  # degrees clockwise. The turned subject is as large as fits the box
    mirror: bool = False
    shadow: float = 1  # its strength
    shadow_to: Point | None = None  # where the shadow of the subject's top falls. None: soft light from all around
    shadow_softness: float = 0.2  # 0 is the sun, and 1 a large window
    reflection: float = 0  # in the floor; 1 is polished stone
    match_light: float = 1  # how far it takes on the scene's light, grain and focus
    white: Point | None = None  # on something white, in the same light
    exposure: float = 0  # stops
    warmth: float = 0  # 1 is about a light bulb, and −1 the shade under a blue sky
    lock_colour: bool = False  # the scene's light may dim or brighten it, but not tint it
    in_front: np.ndarray | None = field(default=None, compare=False, repr=False)  # B×H×W: more to protect

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise InputError(f"The {name.replace('_', ' ')} is {value}. It must be from {low} to {high}.")

    def check(self, scene: Size) -> None:
        """Refuses what does not fit a scene of this size."""
        picture = f"the {scene[0]}×{scene[1]} scene"
        if self.box and self.box.on_picture(scene) and max(self.box.size) > MAX_OVERHANG * max(scene):
            raise InputError(f"The box {self.box} is over {MAX_OVERHANG} times as large as {picture}. Make it smaller.")
        if self.white and not (0 <= self.white[0] < scene[0] and 0 <= self.white[1] < scene[1]):
            raise InputError(f"The white point {_named(self.white)} is not on {picture}. Pick something white in it.")
        if self.shadow_to and not np.abs(self.shadow_to).max() <= MAX_SHADOW * max(scene):
            raise InputError(f"The shadow is aimed at {_named(self.shadow_to)}, too far from {picture}. Aim it nearer.")

    def moved_to(self, box: Box) -> "Placement":
        """The same in another box, under the same sun."""
        if not (self.box and self.shadow_to):
            return replace(self, box=box)
        x, y = _foot(box) + (self.shadow_to - _foot(self.box)) * box.height / self.box.height
        return replace(self, box=box, shadow_to=(float(x), float(y)))

    @property
    def effects(self) -> list[Box]:
        """Where an aimed shadow and a reflection may lie."""
        assert self.box
        box, boxes = self.box, []
        if self.shadow_to and self.shadow:
            x, y = self.shadow_to
            # The top need not be above the middle, and the shadow spreads as it softens.
            spread = box.width / 2 + 0.3 * self.shadow_softness * float(np.hypot(*(self.shadow_to - _foot(box))))
            tip = Box.between(x - spread, y - spread / 2, x + spread, y + spread / 2)
            boxes.append(Box.union([tip, Box(box.x, box.bottom, box.width, 1)]))
        if self.reflection:
            boxes.append(box.moved(0, box.height))
        return boxes


def _foot(box: Box) -> np.ndarray:
    return np.array([box.x + box.width / 2, box.bottom])


def _named(point: Point) -> str:
    return f"{point[0]:g},{point[1]:g}"
