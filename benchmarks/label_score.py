"""Whether `score` prefers a photo of a lettered thing to the same photo with its lettering spoiled."""

from collections import Counter
from itertools import permutations

import common
import numpy as np

from scenemate.models.arrays import size_of, to_float
from scenemate.models.networks import Networks
from scenemate.models.recurrence.identity_score import Judge
from scenemate.models.vision import Subject, View
from scenemate.models.vision.embedding.encoder import DEFAULT
from support.lettering import LETTERED, lettered, spoiled

networks = Networks()
common.table("Thing", "Trials", "The exact label beats a mirrored one", "It beats a scrambled one")
for name in LETTERED:
    photos, wins = list(lettered(common.photos(), name)), Counter()
    views = (View(to_float(photo[box.slices]), np.ones(box.size[::-1], np.float32), box) for photo, box, _ in photos)
    judges, trials = (
        [Judge(Subject((view,)), DEFAULT, networks) for view in views],
        [*permutations(range(len(photos)), 2)],
    )
    for seed, (reference, result) in enumerate(trials):
        judge, (photo, box, label) = judges[reference], photos[result]
        exact = judge.score(photo, size_of(photo), box).score
        for fault, picture in spoiled(photo, label, seed).items():
            wins[fault] += exact > judge.score(picture, size_of(photo), box).score
    common.row(name.replace("_", " "), len(trials), wins["mirrored"], wins["scrambled"])
