"""A silhouette read as a solid on the floor: where its feet are, and the level discs that fill it.

A `tilt` is the sine of the angle at which the camera looks down on the floor: the height of a level circle over its
width. Rows and columns are those of the silhouette, which is small. The constants are tuned by benchmarks/shadows.py.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import capped, size_of
from ...opencv import cv2
from ..pixels import blur, components, distance_to, ramp, stretch

SIDE = 224  # of the silhouette
USUAL_TILT = 0.3  # 17°: a table seen from a chair, or a floor from across a room
MAX_TILT = 0.8
BALL = 0.92  # a foot that is rounder than this belongs to a ball, which looks the same from any height


@dataclass(frozen=True)
class Form:
    steepest: float  # a stretch of the lower outline that rises more steeply is a flank, and not on the floor
    deepest: float  # the largest radius of a disc, in the silhouette's shorter side
    say: float  # how far its feet decide the tilt, beside the scene


ROUND, BOXY, OTHER = Form(0.7, np.inf, 0.8), Form(3, 0.25, 0.5), Form(1, 0.4, 0.7)


@dataclass(frozen=True, eq=False)
class Solid:
    cover: np.ndarray  # h×w
    tilt: float

    @staticmethod
    def of(matte: np.ndarray, tilt: float = USUAL_TILT) -> "Solid":
        width, height = size_of(matte)
        cover = stretch(np.ascontiguousarray(matte), capped((width * SIDE, height * SIDE), SIDE))
        return Solid(cover / max(float(cover.max()), 1e-6), tilt)

    def settled(self) -> "Solid":
        """With a tilt between the one that it was given and the one that its feet show."""
        if self.seen_tilt > BALL:
            return self
        say = self.form.say * min(np.ptp(self.touching) / (0.6 * len(self.sole)), 1)  # a narrow foot shows little
        tilt = self.tilt + say * (self.seen_tilt - self.tilt)
        return Solid(self.cover, float(np.clip(tilt, 0.8 * self.tilt, min(2.2 * self.tilt, MAX_TILT))))

    @cached_property
    def shape(self) -> np.ndarray:
        return self.cover >= self.cover.max() / 2

    @cached_property
    def form(self) -> Form:
        """Round like what is turned on a lathe, whose left mirrors its right; a box, with few corners; or neither."""
        if np.abs(self.cover - self.cover[:, ::-1]).sum() < 0.08 * self.cover.sum():
            return ROUND
        corners = cv2.approxPolyDP(_hull(self.shape), 0.01 * SIDE, True)
        return BOXY if gaps_of(self.shape) < 0.03 and len(corners) <= 8 else OTHER

    @cached_property
    def sole(self) -> np.ndarray:
        """For each column, the row at which the silhouette ends; 0 where it has nothing."""
        rows = np.arange(1, len(self.shape) + 1, dtype=np.float32)[:, None]
        return (self.shape * rows).max(axis=0)

    @cached_property
    def feet(self) -> list[np.ndarray]:
        """The columns of each stretch of the lower outline that lies on the floor."""
        sole = self.sole
        slope = np.abs(np.gradient(blur(np.pad(sole, 2)[None], 1.3)[0]))[2:-2]
        is_tip = sole >= np.lib.stride_tricks.sliding_window_view(np.pad(sole, 3), 7).max(axis=1)
        labels, stats = components((((slope < self.form.steepest) | is_tip) & (sole > 0))[None])
        stretches = (np.flatnonzero(labels[0] == label) for label in range(1, len(stats)))
        return [columns for columns in stretches if self._stands(columns)]

    def _stands(self, columns: np.ndarray) -> bool:
        (width, height), sole = size_of(self.shape), self.sole
        lowest = columns[sole[columns].argmax()]
        level = sole[lowest]
        rise = sole.max() - level
        # A far foot is only so much higher up. A handle or a drooping leaf is thin for its height above the floor.
        thickness = np.append(self.shape[: int(level), lowest][::-1], False).argmin()
        if rise > min(1.15 * self.tilt * width, 0.4 * height) or thickness < 0.55 * rise:
            return False

        def is_clear(outwards: np.ndarray) -> bool:
            """Whether the outline goes up on that side before it goes lower: a foot is no mere shoulder of a flank."""
            lower = np.flatnonzero(outwards > level + 1)
            return not len(lower) or level - outwards[: lower[0]].min() >= 0.15 * rise - 0.5

        clear = sum(map(is_clear, (sole[lowest::-1], sole[lowest:])))
        is_belly = min(sole[: lowest + 1].max(), sole[lowest:].max()) > level + 0.12 * height
        # A far leg may be half behind a near one, but it is narrow, and has an upright side.
        beside = np.pad(sole, 4)[[columns[0], columns[-1] + 8]]
        is_leg = len(columns) < 0.15 * width and sole[columns].min() - beside.min() > 0.1 * height
        return bool((clear == 2 and not is_belly) or (clear and is_leg))

    @cached_property
    def touching(self) -> np.ndarray:
        return np.concatenate(self.feet)

    @cached_property
    def front(self) -> np.ndarray:
        """For each column, the row of the floor under the side that faces the camera."""
        return np.interp(np.arange(len(self.sole)), self.touching, self.sole[self.touching]).astype(np.float32)

    @cached_property
    def seen_tilt(self) -> float:
        """The tilt that the feet show. A straight edge that faces the camera shows none, at any tilt."""
        sole, span = self.sole[self.touching], max(np.ptp(self.touching), 0.3 * len(self.sole))
        if len(self.feet) > 1:
            return float(min(1.4 * np.ptp(sole) / span, 1))
        sags = 2 * (sole - self._chord(self.touching)) / span
        sag, is_arc = float(sags.max()), sags.mean() > 0.58 * sags.max()  # a corner has 1/2, and an arc 2/3
        # Of an arc, only the flatter part is taken for a foot.
        return sag / max(1 - 2 * sag / self.form.steepest, 0.15) ** 0.5 if is_arc else sag

    def _chord(self, foot: np.ndarray) -> np.ndarray:
        return np.linspace(self.sole[foot[0]], self.sole[foot[-1]], len(foot))

    @cached_property
    def block(self) -> tuple[np.ndarray, int]:
        """The widest foot's outline on the floor, and how high a block on it is hidden. Its back mirrors its front."""
        foot = max(self.feet, key=len)
        front = np.stack([foot + 0.5, self.sole[foot] - 0.5], axis=1).astype(np.float32)
        outline = cv2.convexHull(np.concatenate([front, front[0] + front[-1] - front]))[:, 0]
        x, y = np.floor(outline + 0.08 * (outline.mean(axis=0) - outline)).astype(int).T
        rows = y - np.arange(len(self.shape))[:, None]
        hidden = (self.shape[rows.clip(0, len(self.shape) - 1), x] & (rows >= 0)).mean(axis=1) > 0.7
        return outline, int(np.append(hidden[3:], False).argmin())

    @cached_property
    def floor(self) -> np.ndarray:
        """h×w: the row of the floor under the middle of the solid. Legs keep their own, and the body has their mean."""
        height, width = self.shape.shape
        columns, middles = np.arange(width), []
        for foot in self.feet:
            sag = (self.sole[foot] - self._chord(foot)).max()
            middles.append(self._chord(foot) - max(self.tilt * min(len(foot) / 2, self._deepest) - sag, 0))
        x, y = self.touching, np.concatenate(middles)
        weights = np.concatenate([np.full(len(foot), 1 / len(foot) / len(self.feet)) for foot in self.feet])
        centre, level = weights @ x, weights @ y
        damping = 1 if len(self.feet) == 1 else (0.2 * width) ** 2
        slope = weights @ ((x - centre) * (y - level)) / (weights @ (x - centre) ** 2 + damping)
        own, mean = np.interp(columns, x, y), level + slope * (columns.clip(x[0], x[-1]) - centre)
        return (own + (mean - own) * ramp(own - np.arange(height)[:, None], 0, 0.6 * height)).astype(np.float32)

    @property
    def _deepest(self) -> float:
        return self.form.deepest * min(self.shape.shape)

    @cached_property
    def discs(self) -> np.ndarray:
        """N×4: the column, the floor's row, the height and the radius of discs that together fill the solid.

        Each is the largest level disc around its centre that the silhouette would hide.
        """
        width, height = size_of(self.shape)
        upright = cv2.resize(self.shape.view(np.uint8), (width, round(height / self.tilt))).view(bool)
        distance = distance_to(np.pad(~upright, 1, constant_values=True))[1:-1, 1:-1]
        radii = np.minimum(cv2.resize(distance, (width, height)), self._deepest)
        rows, columns = np.nonzero((radii > 0) & (radii >= cv2.dilate(radii, np.ones((1, 3), np.uint8)) - 0.3))
        radius = radii[rows, columns]
        # Of a row of equal discs, the two at its ends and a few between are enough.
        gaps = np.diff(rows * 2 * SIDE + columns, prepend=-2, append=-2) != 1
        kept = gaps[:-1] | gaps[1:] | (columns % np.maximum(radius // 2, 1) == 0)
        rows, columns, radius = rows[kept], columns[kept], radius[kept]
        floor = np.maximum(self.floor[rows, columns], rows + 0.5)
        return np.stack([columns + 0.5, floor, floor - rows - 0.5, np.maximum(radius - 0.5, 0.5)], axis=1)

    @cached_property
    def top(self) -> np.ndarray:
        """The column, the floor's row and the height of the middle of its top, which is as deep as a level face."""
        if self.form is ROUND:
            _, floor, height, radius = self.discs.T
            upper = floor - height - self.tilt * radius
            return self.discs[(radius * (upper <= upper.min() + 0.02 * SIDE)).argmax(), :3]
        first = int(self.shape.any(axis=1).argmax())
        widest = np.maximum.accumulate(self.shape[first:].sum(axis=1))
        depths = np.minimum(widest, 2 * max(self._deepest, OTHER.deepest * min(self.shape.shape))) * self.tilt
        rows = max(int(np.append(np.arange(len(depths)) > depths + 0.02 * SIDE, True).argmax()), 1)
        columns = np.flatnonzero(self.shape[first : first + rows].any(axis=0))
        column, row = (columns[0] + columns[-1]) // 2, first + min(depths[rows - 1], rows) / 2
        under = self.floor[int(row), column]
        return np.array([column + 0.5, under, under - row])


def gaps_of(shape: np.ndarray) -> float:
    """The share of a silhouette's convex hull that is empty."""
    return max(1 - float(shape.sum()) / max(cv2.contourArea(_hull(shape)), 1), 0) if shape.any() else 0


def _hull(shape: np.ndarray) -> np.ndarray:
    return cv2.convexHull(cv2.findNonZero(shape.view(np.uint8)))
