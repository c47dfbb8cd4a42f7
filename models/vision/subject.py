"""A subject: views of one thing, each cut out and cropped to it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil, sqrt
from typing import Any

import numpy as np

from ..arrays import Size, size_of
from ..errors import InputError
from ..imaging.box import Box
from ..imaging.contact_sheet import contact_sheet
from ..imaging.copies import Thumbnail
from ..imaging.pixels import spread, stretch
from .people.face import Face
from .view_choice import Stance, lacking

BUST = 0.4  # of a view's width: feet touch its lower edge along less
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
    cut_below: bool = False  # the photo's lower edge cuts it off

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

    @property
    def is_bust(self) -> bool:
        """Whether the frame cut it off below, so that it ends in a straight edge. A carton does so by nature."""
        return bool((self.face or self.cut_below) and self.matte[-3:].max(axis=0).mean() > BUST)

    def head(self) -> "View":
        """A person's face and hair, close up."""
        assert self.face
        box = self.face.box.grown(HAIR * self.face.box.width).clipped(size_of(self.matte))
        image, matte = (np.ascontiguousarray(one[box.slices]) for one in (self.image, self.matte))
        return replace(self, image=image, matte=matte, face=self.face.moved(-box.x, -box.y))

    def merit(self, size: Size, tilt: float | None = None) -> float:
        """How well the view would stand in a box of `size`, on a floor that is seen at `tilt`."""
        return -self.flaws - self.stance.misfit(self.box.size, self.highlight, size, tilt)


class LazyViews(Sequence[View]):
    """Views that are each finished when first read. Until then a small, rough sketch stands for each."""

    def __init__(self, sketches: Iterable[View], finishes: Iterable[Callable[[], View] | None]) -> None:
        """A sketch that has no way to be finished is the view itself."""
        self.sketches, self._finishes = tuple(sketches), list(finishes)
        self._views = [None if finish else sketch for sketch, finish in zip(self.sketches, self._finishes, strict=True)]

    def __len__(self) -> int:
        return len(self.sketches)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self[number] for number in range(len(self))[index])
        if finish := self._finishes[index]:
            self._views[index], self._finishes[index] = finish(), None  # which lets go of the photo
        return self._views[index]

    def each_once(self) -> Iterator[View]:
        """Finished, and not kept."""
        return (finish() if finish else self[index] for index, finish in enumerate(self._finishes))

    def __contains__(self, view: object) -> bool:
        return view in self._views

    def index(self, view: Any, *_: int) -> int:
        return self._views.index(view)


@dataclass(frozen=True, eq=False)
class Subject:
    views: Sequence[View]
    name: str = ""  # what it is, for prompts: "red backpack"
    notes: tuple[str, ...] = ()  # what the artist should know of its photos

    @property
    def sketches(self) -> Sequence[View]:
        """The views as far as they are known at no cost: enough to choose among them, but not to show."""
        return self.views.sketches if isinstance(self.views, LazyViews) else self.views

    @property
    def is_person(self) -> bool:
        return any(view.face for view in self.sketches)

    def each_view(self) -> Iterable[View]:
        """One after another, with no more than one in memory for it."""
        return self.views.each_once() if isinstance(self.views, LazyViews) else self.views

    def named(self, views: Iterable[View]) -> tuple[str, ...]:
        """Their numbers, as the sheet has them."""
        return tuple(str(self.views.index(view) + 1) if view in self.views else "the face" for view in views)

    def face_view(self, number: int = 0) -> View:
        """View `number`, or for 0 the one with the largest face."""
        widths = [one.face.box.width * one.box.width / one.matte.shape[1] if one.face else 0 for one in self.sketches]
        view = self.view_for((1, 1), number or int(np.argmax(widths)) + 1)
        if not view.face:
            raise InputError("This needs a person's face. Set the subject's kind to person.")
        return view

    def view_for(self, size: Size, number: int = 0, tilt: float | None = None) -> View:
        """View `number`, counted from 1, or for 0 the one that stands best in a box of `size`."""
        if not 0 <= number <= len(self.views):
            raise InputError(
                f"There is no view {number}: the subject has {len(self.views)}. Use 0 to let one be chosen."
            )
        if number:
            return self.views[number - 1]
        return self.views[int(np.argmax([one.merit(size, tilt) for one in self.sketches] - self._lacking))]

    @property
    def _lacking(self) -> np.ndarray:
        return lacking([one.stance for one in self.sketches])

    def changed(self, change: Callable[[int, View], View]) -> "Subject":
        """With each view, and its index, passed through `change`. No view is finished for it."""

        def finish(index: int) -> View:
            return change(index, self.views[index])

        sketches = tuple(change(index, sketch) for index, sketch in enumerate(self.sketches))
        if not isinstance(self.views, LazyViews):
            return replace(self, views=sketches)
        finishes = (None if one in self.views else partial(finish, index) for index, one in enumerate(self.sketches))
        return replace(self, views=LazyViews(sketches, finishes))

    def recoloured(self, convert: Callable[[np.ndarray], np.ndarray]) -> "Subject":
        """The subject in another colour space."""
        return self.changed(lambda _, view: replace(view, image=convert(view.image)))

    def sheet(self) -> np.ndarray:
        """The numbered cut-outs and faces, side by side."""
        tiles = []
        for number, view in enumerate(self.views, 1):
            shown = [(view, f"box {view.box}"), *([(view.head(), "face")] if view.face else [])]
            tiles += [(np.dstack([one.image, one.matte]), f"{number}: {title}") for one, title in shown]
        return contact_sheet(tiles, (320, 320), ceil(sqrt(len(tiles))))

    def most_different(self, count: int, first: View | None = None) -> list[View]:
        """Up to `count` views: `first` or the most complete one, then each time the one least like those chosen."""
        sketches = self.sketches
        start = self.views.index(first) if first else np.argmin([one.flaws for one in sketches] + self._lacking)
        chosen = [sketches[int(start)]]

        def novelty(view: View) -> float:
            return min(float(np.linalg.norm(view.look - other.look)) for other in chosen) / (2 + view.flaws)

        while len(chosen) < min(count, len(self.views)):
            chosen.append(max((view for view in sketches if view not in chosen), key=novelty))
        return [self.views[sketches.index(one)] for one in chosen]
