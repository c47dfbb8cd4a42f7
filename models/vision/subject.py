"""A subject: views of one thing, each cut out and cropped to it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, sqrt

import numpy as np

from ..arrays import Size, size_of
from ..errors import InputError
from ..imaging.box import Box
from ..imaging.contact_sheet import contact_sheet
from ..imaging.copies import Thumbnail
from ..imaging.pixels import spread, stretch
from .people.face import Face
from .view_choice import Stance

HAIR = 0.35  # around a face, in its widths


@dataclass(frozen=True, eq=False)
class View:
    image: np.ndarray  # h×w×3, sRGB, with no backdrop left in the edge
    matte: np.ndarray  # h×w
    box: Box  # where it was in its photo
    truncation: float = 0  # the share of its box's edge at which the photo's frame cuts it off
    highlight: float = 1  # how bright white was in its photo
    origin: Thumbnail | None = None  # its photo, by which a library knows that and its copies
    face: Face | None = None  # of a person, in the view's own pixels

    @cached_property
    def look(self) -> np.ndarray:
        """Pose and colour in a few numbers, to tell views apart."""
        cover = stretch(self.matte, (12, 12))
        return np.dstack([stretch(self.image, (12, 12)) * spread(cover), cover]).ravel()

    @cached_property
    def stance(self) -> Stance:
        return Stance.of(self.matte)

    @property
    def flaws(self) -> float:
        """How cut off or ragged the view is."""
        return self.stance.flaws(self.truncation)

    def head(self) -> "View":
        """A person's face and hair, close up."""
        assert self.face
        box = self.face.box.grown(HAIR * self.face.box.width).clipped(size_of(self.matte))
        image, matte = (np.ascontiguousarray(one[box.slices]) for one in (self.image, self.matte))
        return replace(self, image=image, matte=matte, face=self.face.moved(-box.x, -box.y))

    def merit(self, size: Size, tilt: float | None = None) -> float:
        """How well the view would stand in a box of `size`, on a floor that is seen at `tilt`."""
        return -self.flaws - self.stance.misfit(size_of(self.matte), self.highlight, size, tilt)


@dataclass(frozen=True, eq=False)
class Subject:
    views: tuple[View, ...]
    name: str = ""  # what it is, for prompts: "red backpack"
    notes: tuple[str, ...] = ()  # what the artist should know of its photos

    @property
    def is_person(self) -> bool:
        return any(view.face for view in self.views)

    def named(self, views: Iterable[View]) -> tuple[str, ...]:
        """Their numbers, as the sheet has them."""
        return tuple(str(self.views.index(view) + 1) if view in self.views else "the face" for view in views)

    def face_view(self, number: int = 0) -> View:
        """View `number`, or for 0 the one with the largest face."""
        views = [view for view in ([self.view_for((1, 1), number)] if number else self.views) if view.face]
        if not views:
            raise InputError("This needs a person's face. Set the subject's kind to person.")
        return max(views, key=lambda view: view.face.box.area if view.face else 0)

    def view_for(self, size: Size, number: int = 0, tilt: float | None = None) -> View:
        """View `number`, counted from 1, or for 0 the one that stands best in a box of `size`."""
        if not 0 <= number <= len(self.views):
            raise InputError(
                f"There is no view {number}: the subject has {len(self.views)}. Use 0 to let one be chosen."
            )
        return self.views[number - 1] if number else max(self.views, key=lambda view: view.merit(size, tilt))

    def recoloured(self, convert: Callable[[np.ndarray], np.ndarray]) -> "Subject":
        """The subject in another colour space."""
        return replace(self, views=tuple(replace(view, image=convert(view.image)) for view in self.views))

    def sheet(self) -> np.ndarray:
        """The numbered cut-outs and faces, side by side."""
        tiles = []
        for number, view in enumerate(self.views, 1):
            shown = [(view, f"box {view.box}"), *([(view.head(), "face")] if view.face else [])]
            tiles += [(np.dstack([one.image, one.matte]), f"{number}: {title}") for one, title in shown]
        return contact_sheet(tiles, (320, 320), ceil(sqrt(len(tiles))))

    def most_different(self, count: int, first: View | None = None) -> list[View]:
        """Up to `count` views: `first` or the most complete one, then each time the one least like those chosen."""
        chosen = [first or min(self.views, key=lambda view: view.flaws)]

        def novelty(view: View) -> float:
            return min(float(np.linalg.norm(view.look - other.look)) for other in chosen) / (2 + view.flaws)

        while len(chosen) < min(count, len(self.views)):
            chosen.append(max((view for view in self.views if view not in chosen), key=novelty))
        return chosen
