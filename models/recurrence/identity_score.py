"""The identity score: how much the thing in a picture is the subject."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from ..arrays import Size, size_of
from ..imaging.box import Box
from ..imaging.pixels import stretch
from ..networks import Networks
from ..vision import Encoder, Subject
from ..vision.cutout.best_outline import likely_box
from ..vision.cutout.likelihood import likeness
from ..vision.embedding.descriptors import CELLS, SCORE, Sighting, colour_likeness, embed
from ..vision.embedding.markings import Markings, share_found
from ..vision.object_boxes import propose_objects

SIDE = 1024  # pictures are looked at with at least this short side: a placement may be a small part
GRID = 24  # patches a side, in the search of a whole picture
MARKINGS = 0.8  # with all of a view's markings, what the cosine lacks of 1 shrinks by this share, twice over
RIGHT_COLOUR = 0.75, 0.9  # the likeness of colours from which markings begin to count, and count in full
MARKED_VIEWS, MARKED_BOXES = 8, 2  # the most whose markings are compared


@dataclass(frozen=True)
class Identity:
    score: float  # the mean cosine with the subject's views, raised by the markings that it shares with one
    box: Box  # where the subject was seen
    encoder: str


class Judge:
    """A subject's views, described once for any number of pictures."""

    def __init__(self, subject: Subject, encoder: Encoder, networks: Networks) -> None:
        self.encoder, self.networks, self.name = encoder, networks, encoder.name
        self.vectors = embed(map(Sighting.of, subject.views), encoder, networks, SCORE)
        views = [Sighting.of(view) for view in subject.most_different(MARKED_VIEWS)]
        # Another encoder's score stays its cosine, which can be set beside published ones.
        self._views, self._markings = views[:3], [Markings.of(one) for one in views if encoder.source is None]
        self._patches: torch.Tensor | None = None

    def score(self, image: np.ndarray, size: Size, box: Box | None = None, placements: Sequence[Box] = ()) -> Identity:
        """Of what fills `box`; or of the worst of the `placements`; or else of whatever is most like the subject.

        `image` is a picture of `size`, in whose pixels the boxes are, as `for_networks` gives it.
        """
        frames = [one.on_picture(size).rescaled(size, size_of(image)) for one in ([box] if box else placements)]
        if box:
            return replace(self._best(image, size, frames), box=box.clipped(size))
        if frames:  # a subject need not fill its placement, so it is looked for there
            each = (self._best(image, size, [frame, self._matched(image, frame, CELLS)]) for frame in frames)
            return min(each, key=lambda one: one.score)
        boxes = [one.box for one in propose_objects(image, self.networks) if one.prominence]
        return self._best(image, size, [*boxes, self._matched(image, Box(0, 0, *size_of(image)), GRID)])

    def _best(self, image: np.ndarray, size: Size, boxes: Iterable[Box]) -> Identity:
        boxes = list(dict.fromkeys(boxes))
        vectors = embed((Sighting(image, box) for box in boxes), self.encoder, self.networks, SCORE)
        cosines, best = (vectors @ self.vectors.mean(0)).clamp(max=1).topk(min(MARKED_BOXES, len(boxes)))
        scores = {
            boxes[one]: cosine + (1 - cosine) * self._marked(Sighting(image, boxes[one]), vectors[one])
            for one, cosine in zip(best.tolist(), cosines.tolist(), strict=True)
        }
        box = max(scores, key=scores.__getitem__)
        return Identity(scores[box], box.rescaled(size_of(image), size).clipped(size), self.name)

    def _marked(self, seen: Sighting, vector: torch.Tensor) -> float:
        """What the markings add, in 0..1. A product in the wrong colour gains nothing by its label."""
        colour = self._markings and np.interp(colour_likeness(vector, self.vectors), RIGHT_COLOUR, (0, 1))
        if not colour:
            return 0
        theirs = Markings.of(seen)
        share = max(share_found(view, theirs) for view in self._markings)
        return float(colour * (1 - (1 - MARKINGS * share**0.5) ** 2))

    def _matched(self, image: np.ndarray, frame: Box, grid: int) -> Box:
        """The area of `frame` whose patches are most like the subject's, for when no proposal boxes it."""
        if self._patches is None:
            covers = [stretch(one.matte, (CELLS, CELLS)).ravel() for one in self._views if one.matte is not None]
            self._patches = torch.cat(
                [
                    self.networks.features(one.image, CELLS)[cover >= cover.max() / 2]
                    for one, cover in zip(self._views, covers, strict=True)
                ]
            )
        features = self.networks.features(np.ascontiguousarray(image[frame.slices]), grid)
        found = likely_box(likeness(features, self._patches).view(grid, grid))
        return found.rescaled((grid, grid), frame.size).moved(frame.x, frame.y) & frame
