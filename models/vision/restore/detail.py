"""Restore Detail: a reference's lettering and fine pattern, laid on the result under the result's own light."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import size_of
from ...imaging.box import Box
from ...imaging.detail.fitting import Recipient
from ...imaging.detail.transfer import carried
from ...imaging.pixels import mix, reframe
from ...opencv import cv2
from ..subject import Subject

VIEWS = 6  # the most that are tried
MAX_ENLARGEMENT = 2  # beyond it, a view has less detail than the result


@dataclass(frozen=True, eq=False)
class Restored:
    view: int  # counted from 1
    box: Box
    pixels: np.ndarray  # the box's
    weight: np.ndarray  # how much of each is the view's


def restore_in_place(
    image: np.ndarray,
    places: Sequence[Box],
    subject: Subject,
    mask: np.ndarray | None = None,
    strength: float = 1,
    weights: np.ndarray | None = None,
) -> list[str]:
    """Writes to `image`, and into `weights` where it did. Returns a sentence for each place."""
    outcomes = []
    for place in places:
        if found := restore_detail(image[..., :3], place, subject, mask, strength):
            image[found.box.slices][..., :3] = found.pixels
            if weights is not None:
                np.maximum(weights[found.box.slices], found.weight, out=weights[found.box.slices])
        outcomes.append(
            f"At {place}, " + (f"detail from view {found.view}." if found else "no sure match, so unchanged.")
        )
    return outcomes


def restore_detail(
    image: np.ndarray, place: Box, subject: Subject, mask: np.ndarray | None = None, strength: float = 1
) -> Restored | None:
    """For the subject in `place` of an H×W×3 picture. None if no view surely shows the same side of the same thing.

    Nothing changes beyond `mask`, which is of the whole picture at any size.
    """
    recipient = Recipient(image, place)
    fits = {view: fit for view in subject.most_different(VIEWS) if (fit := recipient.fit(view.image, view.matte))}
    sure = {
        view: fit
        for view, fit in fits.items()
        if fit.is_sure and fit.enlargement(recipient.box.size) <= MAX_ENLARGEMENT
    }
    if not sure:
        return None
    view, best = max(sure.items(), key=lambda one: one[1].likeness)
    # A thing's far side has the near one's outline and often its layout, but mirrored.
    rival = recipient.fit(cv2.flip(view.image, 1), cv2.flip(view.matte, 1))
    if rival and rival.likeness > best.likeness:
        return None
    relit, weight = carried(recipient, best)
    weight *= np.float32(strength)
    if mask is not None:
        weight *= reframe(mask, Box(0, 0, *size_of(image)), recipient.box, recipient.box.size).clip(0, 1)
    return Restored(subject.views.index(view) + 1, recipient.box, mix(recipient.pixels, relit, weight), weight)
