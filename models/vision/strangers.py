"""Views that show another thing than the rest do, as when a photo of something else was dropped in."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..arrays import capped, size_of, to_bytes
from ..errors import MissingModelError
from ..imaging.box import Box
from ..imaging.pixels import cut, mix, stretch
from ..networks import Networks
from .cutout.outline import kept
from .reference_photos import Reference
from .subject import Subject, View

SIDE = 168  # twelve of DINOv2's patches
ALIKE = 0.45  # in steps of 0.05, the lowest that tells ten subjects apart; see benchmarks/strangers.py


def similarities(views: Sequence[View], networks: Networks) -> np.ndarray:
    """N×N, of DINOv2's class tokens for the cut-outs on grey."""
    pictures = np.stack([_on_grey(view) for view in views])
    tokens = kept(networks, "looks", [pictures], lambda: {"tokens": networks.tokens(pictures)[:, 0].numpy()})["tokens"]
    return tokens @ tokens.T


def strangers(similarity: np.ndarray) -> list[int]:
    """The views that no chain of like views joins to the largest group."""
    joined = np.linalg.matrix_power((similarity >= ALIKE).astype(float), len(similarity)) > 0
    return np.flatnonzero(~joined[joined.sum(axis=1).argmax()]).tolist()


def with_strangers_noted(subject: Subject, references: Sequence[Reference], networks: Networks) -> Subject:
    """Cut-outs that came ready need no network otherwise, so its absence is no error."""
    odd, labels = [], [one.label for one in references]
    if len(references) > 1:
        with suppress(MissingModelError):
            odd = strangers(similarities(subject.sketches, networks))
    if not odd:
        return subject
    which = ", ".join(f"{index + 1} ({labels[index]})" for index in odd)
    note = (
        f"{'Photo' if len(odd) == 1 else 'Photos'} {which} may show another thing than the rest. Remove what does not "
        "belong, or correct its cut-out. To combine things, set kind to different things."
    )
    return replace(subject, notes=(*subject.notes, note))


def _on_grey(view: View) -> np.ndarray:
    size = capped(size_of(view.matte), SIDE)
    square = Box((size[0] - SIDE) // 2, (size[1] - SIDE) // 2, SIDE, SIDE)
    image, matte = (cut(stretch(one, size), square) for one in (view.image, view.matte))
    return to_bytes(mix(np.full_like(image, 0.5), image, matte))
