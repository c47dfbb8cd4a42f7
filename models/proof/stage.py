"""Small rendered scenes: a ground under a sky, lit from one side, on which any cut-out can stand and cast a shadow."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Size
from ..imaging.box import Box
from ..imaging.pixels import blur, cut, mix, ramp, spread, stretch, warp

# The words are those of the proof models' vocabulary.
GROUNDS = {
    "grass": (0.36, 0.60, 0.30),
    "sand": (0.80, 0.70, 0.45),
    "snow": (0.82, 0.85, 0.88),
    "clay": (0.68, 0.38, 0.30),
    "water": (0.30, 0.50, 0.72),
}
SKIES = {"noon": (0.52, 0.72, 0.88), "dusk": (0.85, 0.55, 0.42), "night": (0.18, 0.19, 0.36)}
SHADOW_DEPTH = 0.5  # the share of its light that the ground loses
SHADOW_ACROSS, SHADOW_DOWN = 0.4, 0.24  # where the shadow of the top falls, in heights; within the default reach


@dataclass(frozen=True, eq=False)
class Stage:
    ground: str
    sky: str
    side: int  # the light comes from the left (-1) or the right (1), and the picture is brighter there
    light: np.ndarray  # its colour and strength
    horizon: float  # in heights from the top
    waves: np.ndarray  # 2×3: across, down and phase of the ground's and the sky's unevenness

    @staticmethod
    def random(random: np.random.Generator) -> "Stage":
        light = (random.uniform(0.85, 1.05) * random.uniform(0.95, 1.05, 3)).astype(np.float32)
        ground, sky = (str(random.choice(list(words))) for words in (GROUNDS, SKIES))
        side, horizon = int(random.choice([-1, 1])), random.uniform(0.25, 0.45)
        return Stage(ground, sky, side, light, horizon, random.uniform(-7, 7, (2, 3)))

    @property
    def caption(self) -> str:
        return f"on {self.ground} at {self.sky}"

    def empty(self, size: Size) -> np.ndarray:
        """H×W×3. Lengths are in heights of the picture, so every size shows the same scene."""
        y, x = (np.mgrid[: size[1], : size[0]].astype(np.float32) + 0.5) / size[1]
        x -= size[0] / size[1] / 2
        ground, sky = (
            (1 + 0.04 * np.sin(across * x + down * y + phase))[..., None] * np.array(colour, np.float32)
            for colour, (across, down, phase) in zip(
                (GROUNDS[self.ground], SKIES[self.sky]), self.waves.tolist(), strict=True
            )
        )
        picture = mix(sky, ground, ramp(y, self.horizon - 0.02, self.horizon + 0.02))
        return (picture * spread(1 + 0.22 * self.side * x) * self.light).clip(0, 1)


@dataclass(frozen=True, eq=False)
class Shot:
    """One scene with and without what stands in it."""

    image: np.ndarray  # H×W×3
    background: np.ndarray
    matte: np.ndarray  # H×W
    shadow: np.ndarray  # H×W: the share of its light that the visible ground lost
    box: Box


def random_box(random: np.random.Generator, size: Size, aspect: float) -> Box:
    """A place on the ground for something of about this width to height, with room for its shadow."""
    height = round(size[1] * random.uniform(0.38, 0.52))
    width, margin = round(height * aspect * random.uniform(0.9, 1.1)), round(0.14 * size[1])
    left = int(random.integers(margin, size[0] - margin - width + 1))
    return Box(left, round(size[1] * random.uniform(0.66, 0.85)) - height, width, height)


def shoot(stage: Stage, cutout: np.ndarray, box: Box, size: Size) -> Shot:
    """`cutout` is RGBA of any size. It fills the box, and is shaded as a round thing would be."""
    background, fitted = stage.empty(size), stretch(cutout, box.size)
    fitted[..., :3] *= stage.light * (0.92 + 0.16 * stage.side * np.linspace(-1, 1, box.width))[:, None]
    placed = cut(fitted.clip(0, 1), Box(0, 0, *size).within(box))
    matte = np.ascontiguousarray(placed[..., 3])
    # A point of the ground is in shadow if the point of the cut-out that the light throws there is covered.
    foot, slant = box.bottom - 0.06 * box.height, stage.side * SHADOW_ACROSS / SHADOW_DOWN
    thrown = np.array([[1, slant, -slant * foot], [0, -1 / SHADOW_DOWN, box.bottom + foot / SHADOW_DOWN]])
    shadow = SHADOW_DEPTH * blur(warp(matte, thrown, size), 0.012 * size[1])
    image = mix(background * spread(1 - shadow), np.ascontiguousarray(placed[..., :3]), matte)
    return Shot(image, background, matte, shadow * (1 - matte), box)
