"""How often a photo of another thing among a subject's photos is noticed, and how often a true view is taken for one.

The threshold was chosen on the first, third, fifth subject and so on.
"""

from itertools import combinations

import numpy as np
from common import photos, row, table

from scenemate.models.networks import Networks
from scenemate.models.vision import make_subject, read_references
from scenemate.models.vision.strangers import similarities, strangers

networks = Networks()
folders = sorted(one for one in (photos() / "subjects").iterdir() if one.is_dir())
table("Subjects", "Sets of true views", "With a note", "Sets with another thing", "With a note")
for half, chosen in (("tuned on", folders[::2]), ("held out", folders[1::2])):
    subjects = [make_subject(read_references([one]), networks=networks).sketches for one in chosen]
    similarity = similarities([view for views in subjects for view in views], networks)
    owner = np.repeat(np.arange(len(subjects)), [len(views) for views in subjects])
    own = [np.flatnonzero(owner == number).tolist() for number in range(len(subjects))]
    true = [list(some) for views in own for count in (2, 3, len(views)) for some in combinations(views, count)]
    mixed = [[*views[:2], other] for views in own for other in range(len(owner)) if other not in views]
    false, found = (np.mean([bool(strangers(similarity[np.ix_(one, one)])) for one in sets]) for sets in (true, mixed))
    row(half, len(true), f"{false:.1%}", len(mixed), f"{found:.1%}")
