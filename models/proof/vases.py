"""Made-up objects, each with its own shape and pattern, and the examples that the proof models learn from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Size
from ..datasets.examples import Example
from ..imaging.box import Box
from ..imaging.pixels import mix, ramp
from .stage import Shot, Stage, random_box, shoot

SIZE = 144, 96  # wider than a window, so that the window has to be found
SHOTS = 4  # of each object: as in ObjectMate, each in turn is the target and the others its references
REFERENCE_COUNTS = 1, 2, 3, 3
PATTERNS = "cap", "belt", "bands", "stripes", "spot"
LEAN = 0.14  # the most that the top is moved sideways, in widths


@dataclass(frozen=True, eq=False)
class Vase:
    """Something turned on a lathe, and painted in two colours."""

    radii: np.ndarray  # from top to bottom
    aspect: float
    colours: np.ndarray  # 2×3
    pattern: str

    @staticmethod
    def random(random: np.random.Generator) -> "Vase":
        colours = random.uniform(0.05, 0.95, (2, 3)).astype(np.float32)
        return Vase(random.uniform(0.35, 1, 4), random.uniform(0.7, 1.05), colours, str(random.choice(PATTERNS)))

    def cutout(self, turn: float, lean: float, side: int) -> np.ndarray:
        """RGBA, cropped to the thing. It is turned about its axis by `turn` radians, and leans by -1 to 1."""
        y, x = np.mgrid[-1 : 1 : side * 1j, -1.2 : 1.2 : side * 1j].astype(np.float32)
        outline = np.interp(y[:, :1], np.linspace(-1, 1, len(self.radii)), self.radii / self.radii.max())
        across = (x + LEAN * lean * y) / (outline * (1.02 - y**8) ** 0.5).astype(np.float32)
        around = np.arcsin(across.clip(-1, 1)) + np.float32(turn)
        painted = {
            "cap": -y - 0.15,
            "belt": 0.35 - np.abs(y),
            "bands": 0.2 * np.sin(2 * np.pi * y),
            "stripes": 0.3 * np.cos(3 * around),
            "spot": 0.6 - np.hypot(y, 0.7 * around),
        }[self.pattern]
        plain, paint = (np.tile(colour, (side, side, 1)) for colour in self.colours)
        matte = ramp(1 - np.abs(across), 0, 4 / side)
        return np.dstack([mix(plain, paint, ramp(painted, -0.03, 0.03)), matte])[Box.around(matte > 0.5).slices]


@dataclass(frozen=True, eq=False)
class Take:
    """All of a shot but the thing, so that different things can be shot alike."""

    stage: Stage
    box: Box
    size: Size
    turn: float
    lean: float

    @staticmethod
    def random(random: np.random.Generator, aspect: float, size: Size = SIZE) -> "Take":
        stage, box = Stage.random(random), random_box(random, size, aspect)
        return Take(stage, box, size, random.uniform(-0.6, 0.6), random.uniform(-1, 1))

    def of(self, vase: Vase) -> Shot:
        return shoot(self.stage, vase.cutout(self.turn, self.lean, round(1.3 * self.box.height)), self.box, self.size)


def cut_out(shot: Shot) -> np.ndarray:
    """RGBA."""
    return np.dstack([shot.image[shot.box.slices], shot.matte[shot.box.slices]])


def rendered_examples(objects: int, seed: int) -> Iterator[Example]:
    for number in range(objects):
        random = np.random.default_rng([seed, number])
        vase = Vase.random(random)
        takes = [Take.random(random, vase.aspect) for _ in range(SHOTS)]
        shots = [take.of(vase) for take in takes]
        for index, (take, shot) in enumerate(zip(takes, shots, strict=True)):
            others = (shots[index + 1 :] + shots[:index])[: random.choice(REFERENCE_COUNTS)]
            references, source = tuple(map(cut_out, others)), f"object {number}, shot {index}"
            yield Example(number, source, shot.image, shot.box, references, shot.background, take.stage.caption)
