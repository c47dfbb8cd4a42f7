"""Made-up people, each with their own face and hair, and the examples that the proof adapter learns from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Size
from ..datasets.examples import Example
from ..imaging.box import Box
from ..imaging.pixels import mix, ramp
from ..vision.people.face import face_cutout
from .stage import GROUNDS, Shot, Stage, random_box, shoot

SIZE = 144, 96
ASPECT = 0.7
PAINT = 0.05, 0.95  # the range of each channel of skin and hair
HEAD = 0.55  # of the height: at 64 px, a head of a natural size would be three pixels


@dataclass(frozen=True, eq=False)
class Figure:
    skin: np.ndarray
    hair: np.ndarray
    fringe: float  # how far down the head the hair reaches, from -1 at its top

    @staticmethod
    def random(random: np.random.Generator) -> "Figure":
        skin, hair = random.uniform(*PAINT, (2, 3)).astype(np.float32)
        return Figure(skin, hair, random.uniform(-0.35, 0))

    def cutout(self, clothes: str, side: int) -> np.ndarray:
        """RGBA. The clothes have the colour of one of the grounds, darkened, so that the vocabulary can name them."""
        y, x = np.mgrid[0 : 1 : side * 1j, -1 : 1 : side * 1j].astype(np.float32)
        down = 2 * y / HEAD - 1
        head, body = 1 - np.hypot(x / 0.85, down), np.minimum(0.6 + 0.4 * y - np.abs(x), 3 * (y - 0.9 * HEAD))
        eyes = 0.13 - np.hypot(np.abs(x) - 0.33, down - 0.2)
        picture = np.tile(0.6 * np.array(GROUNDS[clothes], np.float32), (side, side, 1))
        for colour, depth in (
            (self.skin, head),
            (self.hair, np.minimum(head, self.fringe - down)),
            (0 * self.skin, eyes),
        ):
            picture = mix(picture, np.tile(colour, (side, side, 1)), ramp(depth, 0, 3 / side))
        return np.dstack([picture, ramp(np.maximum(head, body), 0, 3 / side)])


@dataclass(frozen=True, eq=False)
class Sitting:
    """All of a shot but the figure."""

    stage: Stage
    box: Box
    size: Size
    clothes: str

    @staticmethod
    def random(random: np.random.Generator, size: Size = SIZE) -> "Sitting":
        return Sitting(Stage.random(random), random_box(random, size, ASPECT), size, str(random.choice(list(GROUNDS))))

    @property
    def caption(self) -> str:
        return f"A person in {self.clothes}"

    @property
    def face(self) -> Box:
        return Box.between(
            self.box.x + 0.075 * self.box.width,
            self.box.y,
            self.box.right - 0.075 * self.box.width,
            self.box.y + HEAD * self.box.height,
        )

    def of(self, figure: Figure) -> Shot:
        return shoot(self.stage, figure.cutout(self.clothes, round(1.3 * self.box.height)), self.box, self.size)


def rendered_people(count: int, seed: int) -> Iterator[Example]:
    """As in AddMe, there is one photo of each, and the reference is the face in it."""
    for number in range(count):
        random = np.random.default_rng([seed, number])
        figure, sitting = Figure.random(random), Sitting.random(random)
        image = sitting.of(figure).image
        face = face_cutout(image, sitting.face)
        yield Example(number, f"figure {number}", image, sitting.box, (face,), None, sitting.caption, "person")
