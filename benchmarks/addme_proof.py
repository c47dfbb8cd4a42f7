"""The proof adapter on unseen figures, sampled through diffusers and stitched."""

import common
import numpy as np

from scenemate.models.generation.plan import Request
from scenemate.models.inference.checkpoints import load_model
from scenemate.models.inference.jobs import Job, Sampling, inserted
from scenemate.models.inference.steps import Company
from scenemate.models.networks import Networks
from scenemate.models.proof.stage import GROUNDS
from support.sittings import ADAPTER, sitting

FIGURES = 200
network, networks = load_model(str(ADAPTER)), Networks()


def added(number, guidance):
    one, sampling = sitting(number), Sampling(number, text_guidance=guidance, reference_guidance=guidance)
    job = Job(one.scene, one.mask, company=Company("over"), request=Request(one.sitting.caption), sampling=sampling)
    return inserted(job, one.subject(), network, networks)[0].image[0].numpy()


def judged(one, result):
    clothes = one.clothes_in(result, GROUNDS) == one.sitting.clothes
    return one.has_its_skin_and_hair(result), one.has_its_colour(result), clothes


common.table("Result", "Skin and hair right", "Head's colour right", "Clothes right")
for name, make in {
    "with the face and the prompt": lambda number: added(number, None),
    "with both dropped": lambda number: added(number, 0),
    "the true figure with a flat head": lambda number: sitting(number).flat_head(),
}.items():
    outcomes = [judged(sitting(number), make(number)) for number in range(FIGURES)]
    common.row(name, *(f"{share:.0%}" for share in np.mean(outcomes, axis=0)))
