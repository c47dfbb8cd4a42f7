"""The proof adapter on unseen figures, sampled through diffusers and stitched."""

import common
import numpy as np

from scenemate.models.inference.checkpoints import load_model
from scenemate.models.inference.jobs import Job, inserted
from scenemate.models.networks import Networks
from scenemate.models.proof.stage import GROUNDS
from support.sittings import ADAPTER, sitting

network, networks = load_model(str(ADAPTER)), Networks()
common.table("", "Head right of 10", "Clothes right of 5")
for name, guidance in (("with the face and the prompt", None), ("with both dropped", 0)):
    outcomes = []
    for number in range(100):
        one = sitting(number)
        given = {
            "prompt": one.sitting.caption,
            "seed": number,
            "text_guidance": guidance,
            "reference_guidance": guidance,
        }
        result = (
            inserted(Job(one.scene, one.mask, stand="over", **given), one.subject(), network, networks)[0]
            .image[0]
            .numpy()
        )
        outcomes.append((one.is_right(result), one.clothes_in(result, GROUNDS) == one.sitting.clothes))
    common.row(name, *(f"{share:.0%}" for share in np.mean(outcomes, axis=0)))
