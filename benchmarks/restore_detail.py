"""Restore Detail on real labelled objects that were warped, relit and had their lettering smeared."""

import common
import numpy as np

from support import labels

SEEDS = range(10, 20)

common.table("Object", "dB better on the label: mean", "Worst", f"Of {len(SEEDS)}, on target")
for name in labels.LABELLED:
    gains = np.array([labels.gain(common.photos(), name, seed) for seed in SEEDS])
    common.row(name, f"{gains.mean():.1f}", f"{gains.min():.1f}", (gains >= 6).sum())
