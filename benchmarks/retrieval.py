"""The quality of `find`, `mine` and `score`. The library and the copies are kept in the tests' cache between runs."""

import csv

import common
import numpy as np

from scenemate.models.io.reading import read_reduced
from scenemate.models.networks import Networks
from scenemate.models.recurrence import Catalogue, Library, index_photos, mine
from scenemate.models.recurrence.calibration import calibrate
from scenemate.models.recurrence.identity_score import SIDE, Judge
from scenemate.models.vision import make_subject, read_references
from support import retrieval
from support.comfyui import CACHE

data, scratch, networks = common.photos(), CACHE / "retrieval", Networks()
fitted, held_out = retrieval.halves(data)
subjects, copies = fitted + held_out, scratch / "copies"
if not copies.exists():
    random = np.random.default_rng(0)
    for file in sorted(file for subject in held_out for file in subject.iterdir()):
        retrieval.write_copies(file, copies / file.parent.name, random)
library = Library.open(scratch / "library.sqlite", create=True)
index_photos(library, [data / "subjects", data / "scenes", copies], networks=networks)
band, everything = calibrate(Catalogue.read(library, fitted), data / "subjects").band, [*subjects, data / "scenes"]

common.table(
    "Subjects", "`find`: top-1", "mAP", "Nothing when absent", "`mine`: precision", "Recall", "Pairs that are copies"
)
mined = mine(Catalogue.read(library, everything))
for name, half in ((f"fitted on: {band.low} to {band.high}", fitted), ("held out", held_out)):
    figures = *retrieval.search_figures(library, half, everything), *retrieval.mining_figures(mined, half)
    common.row(name, *(f"{one:.3f}" for one in figures))
figures = retrieval.mining_figures(mine(Catalogue.read(library, [*held_out, copies])), held_out)
common.row("held out, each photo with three copies", "", "", "", *(f"{one:.3f}" for one in figures))

with (data / "subjects" / "prompts_and_classes.txt").open() as lines:
    classes = {row[0]: row[1] for row in csv.reader(lines) if len(row) == 2}
wins = {}
for subject in held_out:
    # The hardest case: there is one reference, and the copy is of that very photo.
    first, *others = sorted(subject.iterdir())
    judge = Judge(make_subject(read_references([first]), networks=networks), library.encoder, networks)
    true = np.array([judge.score(*read_reduced(file, SIDE)).score for file in others])
    image, size = read_reduced(first, SIDE)
    rivals = {
        f"the reference, its hue turned by {n}°": [(retrieval.hue_shifted(image, n), size)] for n in (60, 120, 180)
    }
    kin = [one for one in subjects if one != subject and classes[one.name] == classes[subject.name]]
    rivals["another subject of its class"] = [read_reduced(one / "01.jpg", SIDE) for one in kin]
    for name, pictures in rivals.items():
        wins.setdefault(name, []).extend(win for one in pictures for win in true > judge.score(*one).score)
common.table("`score` ranks another photo of the subject above", "Times")
for name, outcomes in wins.items():
    common.row(name, f"{sum(outcomes)} of {len(outcomes)}")
