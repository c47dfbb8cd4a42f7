"""Whether `score` prefers the true subject to a recoloured one, and to its kin. Each is scored in its library box."""

import csv

import common
import numpy as np

from scenemate.models.io.reading import read_reduced
from scenemate.models.networks import Networks
from scenemate.models.recurrence import Catalogue, Library, index_photos
from scenemate.models.recurrence.identity_score import SIDE, Judge
from scenemate.models.vision import make_subject, read_references
from support import retrieval
from support.comfyui import CACHE

data, networks = common.photos(), Networks()
fitted, held_out = retrieval.halves(data)
with (data / "subjects" / "prompts_and_classes.txt").open() as lines:
    classes = {row[0]: row[1] for row in csv.reader(lines) if len(row) == 2}
(CACHE / "retrieval").mkdir(parents=True, exist_ok=True)
index_photos(library := Library.open(CACHE / "retrieval" / "library.sqlite", create=True), [data / "subjects"])
catalogue = Catalogue.read(library, [data / "subjects"])
boxes, wins = {catalogue.path(n): catalogue.box(n) for n in np.flatnonzero(catalogue.prominence == 1)}, {}


def scored(judge, file, hue=0):
    image, size = read_reduced(file, SIDE)
    return judge.score(retrieval.hue_shifted(image, hue) if hue else image, size, boxes[file]).score


for subject in held_out:
    # The hardest case: there is one reference, and the copy is of that very photo.
    first, *others = sorted(subject.iterdir())
    judge = Judge(make_subject(read_references([first]), networks=networks), library.encoder, networks)
    true = np.array([scored(judge, file) for file in others])
    rivals = {f"the reference, its hue turned by {n}°": [scored(judge, first, n)] for n in (60, 120, 180)}
    kin = [one for one in fitted + held_out if one != subject and classes[one.name] == classes[subject.name]]
    rivals["another subject of its class"] = [scored(judge, one / "01.jpg") for one in kin]
    for name, scores in rivals.items():
        wins.setdefault(name, []).extend(win for score in scores for win in true > score)
common.table("`score` ranks another photo of the subject above", "Times")
for name, outcomes in wins.items():
    common.row(name, f"{sum(outcomes)} of {len(outcomes)}")
