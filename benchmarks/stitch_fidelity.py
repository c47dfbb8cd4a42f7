"""Stitch against the true picture, on real photos whose window was drifted, tinted, blurred and made noisy."""

import common
import cv2
import numpy as np

from support import trials

SEEDS = range(10, 15)  # not those that the thresholds were chosen on


def feathered(trial, window, sampled, _):
    """What a crop-and-stitch without correction does."""
    frame, result = window.crops[0].frame, trial.scene.copy()
    weight = cv2.resize(cv2.GaussianBlur(window.reach[0].numpy(), (0, 0), 16), frame.size)[..., None]
    result[frame.slices] += weight * (
        cv2.resize(sampled, frame.size, interpolation=cv2.INTER_AREA) - result[frame.slices]
    )
    return result


def stitched(trial, window, sampled, composite):
    return composite.image[0].numpy()


common.table("", *(f"{part.capitalize()} (target {level})" for part, level in trials.TARGETS.items()))
for name, method, options in [
    ("feathered paste-back", feathered, {}),
    ("Stitch", stitched, {}),
    ("the window upscaled 2×", stitched, {"upscale": 2}),
    ("the scene's fine texture redrawn", stitched, {"redraw": True}),
]:
    runs = (run for seed in SEEDS for run in trials.on_photos(common.photos(), seed, **options))
    scores = [trials.score(run[0], method(*run)) for run in runs]
    parts = {part: np.array([one[part] for one in scores]) for part in scores[0]}
    common.row(
        name,
        *(f"{one.mean():.1f}, {one.min():.1f}, {(one >= trials.TARGETS[part]).sum()}" for part, one in parts.items()),
    )
