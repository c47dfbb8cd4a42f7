"""Restore Detail on real labelled objects that were warped, relit and had their lettering smeared."""

import common
import numpy as np

from support import labels

SEEDS = range(10, 20)


def seconds(name):
    (file, box, _), (_, spoiled, place, _) = labels.LABELLED[name], labels.garbled(common.photos(), name, SEEDS[0])
    subject = labels.subject_in(common.photos() / "subjects" / file, box)
    return common.timed(lambda: labels.restored(spoiled, place, subject))[0]


common.table("Object", "dB better on the label: mean", "Worst", f"Of {len(SEEDS)}, on target", "CPU-s")
for name in labels.LABELLED:
    gains = np.array([labels.gain(common.photos(), name, seed) for seed in SEEDS])
    common.row(name, f"{gains.mean():.1f}", f"{gains.min():.1f}", (gains >= 6).sum(), f"{seconds(name):.2f}")
