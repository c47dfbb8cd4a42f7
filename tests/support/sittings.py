"""Trials for the proof adapter, on figures that it never saw."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice

import numpy as np
import torch

from scenemate.models.imaging.masks import box_mask
from scenemate.models.proof.figures import PAINT, Figure, Sitting
from scenemate.models.vision import Reference, make_subject
from scenemate.models.vision.people.face import Face

from .comfyui import ROOT
from .proof import CANDIDATES, SCENE, SEED

ADAPTER, BASE = (ROOT / "tests" / "proof_addme" / f"{name}.safetensors" for name in ("addme", "inpainting"))


@dataclass(frozen=True, eq=False)
class Trial:
    figures: list  # the first is the one in the reference; the others have nothing in common with it
    sitting: Sitting
    other: Sitting  # of the reference: in another place, light and clothes
    same_colour: list  # the first, and nine rivals whose heads have its mean colour

    @cached_property
    def truth(self):
        return self.sitting.of(self.figures[0])

    @property
    def scene(self):
        return torch.from_numpy(self.truth.background)[None]

    @property
    def mask(self):
        return box_mask(SCENE, [[self.sitting.box]])

    @cached_property
    def reference(self):
        """RGBA."""
        shot = self.other.of(self.figures[0])
        return np.dstack([shot.image, shot.matte])

    def subject(self):
        (view,) = (subject := make_subject([Reference.of("figure", self.reference)])).views
        return replace(subject, views=(replace(view, face=Face.in_box(self.other.face.within(view.box))),))

    def has_its_colour(self, result):
        """Among unrelated heads. One flat colour is nearly enough for this."""
        return self._nearest(result, self._heads(self.figures)) == 0

    def has_its_skin_and_hair(self, result):
        """Among heads of the same mean colour, which differ in how it is divided between skin and hair."""
        return self._nearest(result, self._heads_of_same_colour) == 0

    def flat_head(self, colour=None):
        """A negative control: the figure with skin and hair of one colour, by default the mean of its own."""
        own = self.figures[0]
        colour = _head_colour(own) if colour is None else colour
        return self.sitting.of(replace(own, skin=colour, hair=colour)).image

    @property
    def _face(self):
        return self.sitting.face.grown(-self.sitting.face.width / 6)

    def _heads(self, figures):
        return [self.sitting.of(one).image[self._face.slices].copy() for one in figures]

    @cached_property
    def _heads_of_same_colour(self):
        return self._heads(self.same_colour)

    def _nearest(self, result, shots):
        """Which of these heads, shot in the same light, is most like the result's. That may sit higher or lower."""
        face = self._face
        heads = [result[face.moved(0, down).slices] for down in range(-min(face.y, 10), 11, 2)]
        return np.argmin([min(np.square(head - shot).mean() for head in heads) for shot in shots])

    def clothes_in(self, result, words):
        box = self.sitting.box
        body = box.bottom - box.height // 6, box.x + box.width // 2
        shots = {word: replace(self.sitting, clothes=word).of(self.figures[0]).image for word in words}
        return min(words, key=lambda word: np.abs(result[body] - shots[word][body]).sum())


@cache
def sitting(number):
    random = np.random.default_rng([SEED, number])
    figures = [Figure.random(random) for _ in range(CANDIDATES)]
    sittings = [Sitting.random(random, SCENE) for _ in range(2)]
    return Trial(figures, *sittings, [figures[0], *islice(_look_alikes(figures[0], random), CANDIDATES - 1)])


def _hair_share(figure):
    """Of the head, which is an ellipse."""
    return 0.5 + (np.arcsin(figure.fringe) + figure.fringe * (1 - figure.fringe**2) ** 0.5) / np.pi


def _head_colour(figure):
    return (figure.skin + _hair_share(figure) * (figure.hair - figure.skin)).astype(np.float32)


def _look_alikes(figure, random):
    """Figures drawn as this one was, given its fringe and its head's mean colour. To know those is then no help."""
    while True:
        other = replace(Figure.random(random), fringe=figure.fringe)
        skin = other.skin + (_head_colour(figure) - _head_colour(other)) / np.float32(1 - _hair_share(other))
        if PAINT[0] <= skin.min() and skin.max() <= PAINT[1]:
            yield replace(other, skin=skin)
