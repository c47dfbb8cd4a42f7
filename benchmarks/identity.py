"""What `score` prefers: the true subject to a recoloured one and to its kin, and the exact label to a spoiled one."""

import csv

import common
import numpy as np

from scenemate.models.arrays import size_of
from scenemate.models.io.reading import read_reduced
from scenemate.models.networks import Networks
from scenemate.models.recurrence.identity_score import SIDE, Judge
from scenemate.models.vision import Reference, make_subject, read_references
from scenemate.models.vision.embedding.encoder import DEFAULT
from support import lettering, retrieval

data, networks = common.photos(), Networks()
fitted, held_out = retrieval.halves(data)
with (data / "subjects" / "prompts_and_classes.txt").open() as lines:
    classes = {row[0]: row[1] for row in csv.reader(lines) if len(row) == 2}
wins = {}
for subject in held_out:
    # The hardest case: there is one reference, and the copy is of that very photo.
    first, *others = sorted(subject.iterdir())
    judge = Judge(make_subject(read_references([first]), networks=networks), DEFAULT, networks)
    true = np.array([judge.score(*read_reduced(file, SIDE)).score for file in others])
    image, size = read_reduced(first, SIDE)
    rivals = {
        f"the reference, its hue turned by {n}°": [(retrieval.hue_shifted(image, n), size)] for n in (60, 120, 180)
    }
    kin = [one for one in fitted + held_out if one != subject and classes[one.name] == classes[subject.name]]
    rivals["another subject of its class"] = [read_reduced(one / "01.jpg", SIDE) for one in kin]
    for name, pictures in rivals.items():
        wins.setdefault(name, []).extend(win for one in pictures for win in true > judge.score(*one).score)

for name in lettering.LETTERED:
    photos = list(lettering.lettered(data, name))
    for reference, around, _ in photos[:3]:
        judge = Judge(make_subject([Reference(name, reference, box=around)], networks=networks), DEFAULT, networks)
        for seed, (photo, box, label) in enumerate(one for one in photos if one[0] is not reference):
            exact = judge.score(photo, size_of(photo), placements=[box]).score
            for fault, picture in lettering.spoiled(photo, label, seed).items():
                score = judge.score(picture, size_of(photo), placements=[box]).score
                wins.setdefault(f"the same photo, its lettering {fault}", []).append(exact > score)
common.table("`score` ranks another photo of the subject above", "Times")
for name, outcomes in wins.items():
    common.row(name, f"{sum(outcomes)} of {len(outcomes)}")
