"""Stitch against the true picture, on real photos whose window was drifted, tinted, blurred and made noisy."""

import common
import numpy as np

from support import trials
from support.real_vae import taef2


def report(name, scores):
    parts = {part: np.array([one[part] for one in scores]) for part in trials.TARGETS}
    common.row(name, *(f"{value:.1f}" for one in parts.values() for value in (one.mean(), one.min())))


common.table("", *(f"{part.capitalize()}, {kind}" for part in trials.TARGETS for kind in ("mean", "worst")))
# The seeds are not those that the settings were chosen on.
for name, seed, options in [
    ("Through TAEF2", 10, {"vae": taef2(common.photos()), "resolution": 512}),
    ("Drifted and tinted", 11, {}),
    ("The same, with fine texture redrawn", 12, {"redraw": True}),
]:
    ours, plain = [], []
    for trial, window, sampled, composite in trials.on_photos(common.photos(), seed, **options):
        ours.append(trials.score(trial, composite.image[0].numpy()))
        plain.append(trials.score(trial, trials.pasted_back(trial, window, sampled)))
    report(f"{name}: Stitch", ours)
    report(f"{name}: feathered paste-back", plain)
