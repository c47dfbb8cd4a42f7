"""The proof model of the subject task on unseen objects, sampled through diffusers."""

import common
import numpy as np

from scenemate.models.generation.plan import Request
from scenemate.models.inference.checkpoints import load_model
from scenemate.models.inference.jobs import Sampling, generated
from support.proof import WEIGHTS, caption_of, trial

OBJECTS = 100
network = load_model(str(WEIGHTS / "subject-cached.safetensors"))


def made(number):
    one = trial(number)
    return generated(one.subject(), network, Request(one.take.stage.caption), Sampling(number))[0][0].numpy()


def judged(one, picture):
    return *one.shown_in(picture), caption_of(picture) == one.take.stage.caption


common.table("Result", "Shape and pattern right", "Colours right", "Ground and sky right")
for name, make in {"the subject model": made, "a flat oval": lambda number: trial(number).flat_oval_alone()}.items():
    outcomes = [judged(trial(number), make(number)) for number in range(OBJECTS)]
    common.row(name, *(f"{share:.0%}" for share in np.mean(outcomes, axis=0)))
