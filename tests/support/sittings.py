"""Trials for the proof adapter, on figures that it never saw."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import torch

from scenemate.models.imaging.masks import box_mask
from scenemate.models.proof.figures import Figure, Sitting
from scenemate.models.vision import Reference, make_subject
from scenemate.models.vision.people.face import Face

from .comfyui import ROOT
from .proof import CANDIDATES, SCENE, SEED

ADAPTER, BASE = (ROOT / "tests" / "proof_addme" / f"{name}.safetensors" for name in ("addme", "inpainting"))


@dataclass(frozen=True, eq=False)
class Trial:
    figures: list  # the first is the one in the reference; the others are its rivals
    sitting: Sitting
    other: Sitting  # of the reference: in another place, light and clothes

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

    def is_right(self, result):
        """Whether the head is nearest to its own figure's in the same light. It may sit a little higher or lower."""
        face = self.sitting.face.grown(-self.sitting.face.width / 6)
        heads = [result[face.moved(0, down).slices] for down in range(-min(face.y, 10), 11, 2)]
        shots = (self.sitting.of(one).image[face.slices] for one in self.figures)
        return np.argmin([min(np.abs(head - shot).mean() for head in heads) for shot in shots]) == 0

    def clothes_in(self, result, words):
        box = self.sitting.box
        body = box.bottom - box.height // 6, box.x + box.width // 2
        shots = {word: replace(self.sitting, clothes=word).of(self.figures[0]).image for word in words}
        return min(words, key=lambda word: np.abs(result[body] - shots[word][body]).sum())


@cache
def sitting(number):
    random = np.random.default_rng([SEED, number])
    return Trial([Figure.random(random) for _ in range(CANDIDATES)], *(Sitting.random(random, SCENE) for _ in range(2)))
