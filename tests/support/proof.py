"""Trials for the proof models, on objects that they never saw, and how a result is judged."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product

import numpy as np
import torch

from scenemate.models.arrays import resize, size_of
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from scenemate.models.imaging.pixels import grey, grow, stretch
from scenemate.models.proof.stage import GROUNDS, SKIES, shoot
from scenemate.models.proof.vases import PATTERNS, Take, Vase, cut_out
from scenemate.models.vision import Reference, make_subject
from scenemate.models.vision.people.face import oval

from .comfyui import ROOT

WEIGHTS = ROOT / "tests" / "proof"
SEED = 2027  # training used the objects of seed 0
SCENE = 240, 160  # another size than in training, and wider than the window
CANDIDATES = 10
CHANCE = 1 / CANDIDATES


@dataclass(frozen=True, eq=False)
class Trial:
    things: list  # the first is the one in the references; the others have nothing in common with it
    take: Take
    references: list  # RGBA, from three other shots

    @cached_property
    def truth(self):
        return self.take.of(self.things[0])

    @property
    def scene(self):
        return torch.from_numpy(self.truth.background)[None]

    @property
    def mask(self):
        return box_mask(SCENE, [[self.take.box]])

    def subject(self, views=3):
        return make_subject([Reference.of("view", one) for one in self.references[:views]])

    @cached_property
    def same_colours(self):
        """The thing and nine rivals in its two colours: each pattern both ways round, each on a shape of its own."""
        own, *others = self.things
        looks = [look for look in product(PATTERNS, (1, -1)) if look != (own.pattern, 1)]
        pairs = zip(others, looks, strict=True)
        return [own, *(replace(one, pattern=pattern, colours=own.colours[::way]) for one, (pattern, way) in pairs)]

    @cached_property
    def same_form(self):
        """The thing and nine rivals of its shape and pattern, in other colours."""
        return [replace(self.things[0], colours=one.colours) for one in self.things]

    @cached_property
    def _in_same_colours(self):
        return [cut_out(self.take.of(one)) for one in self.same_colours]

    def error(self, result):
        box = self.take.box.slices
        return float(np.abs(result[box] - self.truth.image[box]).mean())

    def has_its_form(self, result):
        """Whether it is nearest to the thing among those of its colours, each shot in the same place, pose and light.

        Their mean colours still differ with their patterns, so each is first given the result's.
        """
        errors = []
        for rival in self._in_same_colours:
            difference, matte = result[self.take.box.slices] - rival[..., :3], rival[..., 3:]
            errors.append(np.abs(difference - matte * (difference * matte).sum(axis=(0, 1)) / matte.sum()).mean())
        return np.argmin(errors) == 0

    def has_its_colours(self, result):
        box = self.take.box.slices
        return np.argmin([np.abs(result[box] - self.take.of(one).image[box]).mean() for one in self.same_form]) == 0

    def is_right(self, result):
        return self.has_its_form(result) and self.has_its_colours(result)

    def flat_oval(self, colour=None):
        """A negative control: the scene with an oval in the box, by default of the thing's mean colour."""
        cutout = self.things[0].cutout(0, 0, 48)
        cutout[..., :3] = mean_colour(cutout) if colour is None else colour
        cutout[..., 3] = oval(size_of(cutout))
        return shoot(self.take.stage, cutout, self.take.box, SCENE).image

    def flat_oval_alone(self):
        """The same in a square picture, as the subject model makes."""
        box, side = self.take.box, SCENE[1]
        left = min(max((box.x + box.right - side) // 2, 0), SCENE[0] - side)
        return np.ascontiguousarray(self.flat_oval()[:, left : left + side])

    def overlap(self, result):
        """Intersection over union of the box with the bounds of what is new, other than shade."""
        before = self.truth.background
        shaded = before * np.minimum(grey(result) / grey(before), 1)[..., None]
        new = np.abs(result - shaded).max(axis=2) > 0.08
        return Box.around(~grow(~new, 2)).grown(2).iou(self.take.box)

    def shade(self, result):
        """The share of its light that the ground lost in the true shadow, and in the same place on the other side."""
        box, lost = self.take.box, 1 - grey(result) / grey(self.truth.background)
        rows, columns = np.nonzero(self.truth.shadow > 0.3)
        mirrored = (box.x + box.right - 1 - columns).clip(0, SCENE[0] - 1)
        clear = (rows >= box.bottom) & (self.truth.shadow[rows, mirrored] < 0.05)
        return lost[rows[clear], columns[clear]].mean(), lost[rows[clear], mirrored[clear]].mean()

    def shown_in(self, picture):
        """For a picture with no given box: whether its best match, over places and sizes, has the form; the colours."""
        small = resize(picture, (32, 32))
        return tuple(
            np.argmin([_mismatch(small, thing.cutout(0, 0, 48)) for thing in candidates]) == 0
            for candidates in (self.same_colours, self.same_form)
        )


@cache
def trial(number):
    random = np.random.default_rng([SEED, number])
    things = [Vase.random(random) for _ in range(CANDIDATES)]
    take, *others = (Take.random(random, things[0].aspect, SCENE) for _ in range(4))
    return Trial(things, take, [cut_out(other.of(things[0])) for other in others])


def mean_colour(cutout):
    return (cutout[..., :3] * cutout[..., 3:]).sum(axis=(0, 1)) / cutout[..., 3].sum()


def caption_of(picture):
    """The ground and the sky whose colours are nearest to those of the picture's lower and upper edge."""
    ground, sky = (
        min(words, key=lambda word: np.abs(0.95 * np.array(words[word]) - edge.mean(axis=(0, 1))).sum())
        for words, edge in ((GROUNDS, picture[-2:]), (SKIES, picture[:4]))
    )
    return f"on {ground} at {sky}"


def _mismatch(picture, cutout):
    """The least error of the cut-out anywhere in the picture, less its error against the ground, which is no match."""
    least = np.inf
    for height in (12, 14, 16):
        small = stretch(cutout, (round(0.87 * height), height))
        places = np.lib.stride_tricks.sliding_window_view(picture, (*size_of(small)[::-1], 3))[:, :, 0]
        weight = small[..., 3:] / small[..., 3].sum()
        error, to_ground = (
            (np.abs(places - colours) * weight).sum(axis=(2, 3, 4))
            for colours in (0.9 * small[..., :3], picture[-2:].mean(axis=(0, 1)))
        )
        least = min(least, error[to_ground >= 0.8 * to_ground.max()].min())
    return least
