"""An outline: SAM's logits over a part of a photo."""

from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass

import numpy as np

from ...arrays import Size, size_of
from ...imaging.box import Box
from ...imaging.outlines import LIMIT
from ...imaging.pixels import reframe
from ...io.disk_cache import Arrays
from ...networks import Networks
from ...networks.weights import DETECTOR, ENCODER, OUTLINER

# The sides at which SAM sees a picture. It was trained at 1024, which takes seven times as long as 448.
SKETCH_SIDE = 448  # enough to tell which thing is meant, and to choose among views
FINE_SIDE = 768  # with the thing filling the picture, this resolves it as 1024 does a whole photo
METHOD = 3  # raise it with any change to how outlines are found, so that those on disk are passed over


@dataclass(frozen=True, eq=False)
class Outline:
    logits: np.ndarray  # positive on the thing
    frame: Box  # the part of the photo that they cover
    fringe: Box | None = None  # how far thin parts that they miss may reach
    doubtful: bool = False  # something else in the photo may have been meant
    shared: np.ndarray | None = None  # over the frame, coarse: positive on what the other photos show of the thing too

    @property
    def bounds(self) -> Box:
        found = Box.around(self.logits > 0)
        return found.rescaled(size_of(self.logits), self.frame.size).moved(self.frame.x, self.frame.y)

    def over(self, box: Box, size: Size) -> np.ndarray:
        """The logits over another part of the photo. Nothing lies beyond the frame."""
        known = (self.frame & box).within(box).rescaled(box.size, size).clipped(size)
        logits = np.full(size[::-1], -LIMIT, np.float32)
        logits[known.slices] = reframe(self.logits, self.frame, box, size, cubic=True)[known.slices]
        return logits


def around(box: Box, photo: Size, margin: float = 0.5) -> Box:
    """The part of a photo in which to look at `box` close up."""
    return box.grown(max(max(box.size) * margin, 4)).clipped(photo)


def kept(networks: Networks, step: str, inputs: Iterable[object], compute: Callable[[], Arrays]) -> Arrays:
    """What a step made of the same inputs before, with the same method and weights; or else what it computes now."""
    return networks.cache.kept([step, METHOD, *(one.files for one in (ENCODER, OUTLINER, DETECTOR)), *inputs], compute)


def kept_outlines(
    networks: Networks, step: str, inputs: Iterable[object], find: Callable[[], Iterable[Outline]]
) -> list[Outline]:
    """The same for outlines. They are rounded as they are stored, so that the first run gives what later ones do."""

    def compute() -> Arrays:
        arrays = {}
        for index, one in enumerate(find()):
            arrays[f"logits {index}"] = one.logits.astype(np.float16)
            arrays[f"about {index}"] = np.array([*astuple(one.frame), *astuple(one.fringe or one.bounds), one.doubtful])
            arrays[f"shared {index}"] = np.full((1, 1), -1, np.float32) if one.shared is None else one.shared
        return arrays

    arrays, outlines = kept(networks, step, inputs, compute), []
    for index in range(len(arrays) // 3):
        logits, about = arrays[f"logits {index}"].astype(np.float32), arrays[f"about {index}"].tolist()
        outlines.append(Outline(logits, Box(*about[:4]), Box(*about[4:8]), bool(about[8]), arrays[f"shared {index}"]))
    return outlines
