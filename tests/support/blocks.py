"""Pictures of a plain block on a plain ground, for a model to learn by heart, and how well it then makes them."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import torch

from scenemate.models.datasets.examples import Example, write_dataset
from scenemate.models.generation.plan import Plan, Request
from scenemate.models.generation.recipes import plan_generation, plan_insertion, plan_removal
from scenemate.models.generation.recipes.addme import blanked
from scenemate.models.imaging import crop_window
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from scenemate.models.inference.checkpoints import load_model
from scenemate.models.inference.sampler import sample
from scenemate.models.vision.people.face import Face

SIDE = 64  # of the scene, and of the window, which holds all of it
VIEW_MEGAPIXELS = 0.004  # for klein: a view of the same size
STEPS = 4
# The words are those of the captions.
COLOURS = {"clay": (0.9, 0.1, 0.1), "water": (0.1, 0.1, 0.9)}
GROUNDS = {"grass": (0.1, 0.8, 0.1), "snow": (0.9, 0.9, 0.9)}
LEFT, RIGHT = Box(0, 16, 32, 48), Box(32, 16, 32, 48)
SMALL, MIDDLE, EVERYWHERE = Box(24, 24, 16, 16), Box(16, 16, 32, 32), Box(0, 0, SIDE, SIDE)
VALUES = {"colour": tuple(COLOURS), "ground": tuple(GROUNDS), "place": (LEFT, RIGHT)}


@dataclass(frozen=True)
class Blocks:
    """Every combination of what is varied, so that the model can tell each from only one of its inputs."""

    varied: tuple = ()  # names in `VALUES`, in that order
    place: Box = LEFT  # unless it is varied
    contrary: bool = False  # each block has the colour that its reference does not have

    def examples(self, task):
        values = {name: both if name in self.varied else both[:1] for name, both in VALUES.items()}
        values |= {} if "place" in self.varied else {"place": (self.place,)}
        return [self._example(task, *one) for one in product(*values.values())]

    def write(self, task, folder):
        return write_dataset(folder, self.examples(task), (), {"backgrounds": "drawn", "faces": True}).folder

    def learned(self, checkpoint):
        """The mean error of the sampled pictures, and shares that are 1 if they are right and 0 if nothing was learned.

        `picture` is how far they went from grey to their answers. The share of what is varied is how far the picture
        follows its answer when only that changes. All have the same noise, so the difference comes from the input.
        """
        model = load_model(str(checkpoint))
        examples, shape = self.examples(model.card.task), (2,) * len(self.varied) + (-1,)
        answers = np.stack([one.target for one in examples])
        unguided = {"steps": STEPS, "text_guidance": 1, "reference_guidance": 1}
        pictures = torch.cat([sample(model, _plan(model, one), **unguided) for one in examples]).numpy()
        if model.card.task == "removal":  # in the box alone, since to copy the scene is right everywhere else
            answers = np.stack([one.background for one in examples])
            pictures, answers = (batch[(slice(None), *self.place.slices)] for batch in (pictures, answers))
        pictures, answers = pictures.reshape(shape), answers.reshape(shape)
        shares = {"picture": _share(pictures - 0.5, answers - 0.5)}
        for axis, name in enumerate(self.varied):
            shares[name] = _share(np.diff(pictures, axis=axis), np.diff(answers, axis=axis))
        return float(np.abs(pictures - answers).mean()), shares

    def _example(self, task, colour, ground, place):
        background, reference = _flat(GROUNDS[ground], SIDE), _flat((*COLOURS[colour], 1), SIDE // 2)
        if task == "addme":  # portrait attention can only choose among a face's parts, so there must be two
            reference[SIDE // 4 :, :, :3] = 0
        target = background.copy()
        target[place.slices] = COLOURS[colour][:: -1 if self.contrary else 1]
        caption = {"subject": ground, "inpainting": colour}.get(task, "")
        return Example(0, "block", target, place, (reference,), background, caption)


def _flat(colour, side):
    return np.full((side, side, len(colour)), colour, np.float32)


def _share(made, wanted):
    return float((made * wanted).sum() / (wanted**2).sum())


def _plan(model, one):
    """As for a user's job, and not through the code that makes training's examples."""
    task, request = model.card.task, Request(one.caption, pose="free", view_megapixels=VIEW_MEGAPIXELS)
    if task == "subject":
        return plan_generation(model.preset, one.subject, (SIDE, SIDE), request)
    scene = torch.from_numpy(one.target if task == "removal" else one.background)[None]
    window = crop_window(scene, box_mask((SIDE, SIDE), [[one.box]]), resolution=SIDE, square=True)
    if task == "removal":
        return plan_removal(model.preset, window, request)
    if task == "inpainting":  # AddMe's plan without the face; such a model has no recipe of its own
        return Plan("subject", window.size, 1, one.caption, scene=blanked(window.image, window.mask, model.card))
    (view,) = one.subject.views
    face = Face.in_box(view.box) if task == "addme" else None
    return plan_insertion(model.preset, replace(one.subject, views=(replace(view, face=face),)), window, request)
