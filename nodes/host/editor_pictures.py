"""The `ui` outputs by which a run shows the editors what they cannot find by themselves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...models.arrays import size_of
from ...models.editing.shown_pictures import SIDE, VIEW_SIDE, described, reduced, stored
from ...models.imaging import Composite, Window
from ...models.imaging.box import Box
from ...models.vision import Subject
from .folders import temp_folder

AROUND = 0.15  # of the reach: how much more of the scene a comparison shows


def scene_shown(scene: np.ndarray) -> dict[str, Any]:
    file = {"filename": stored(temp_folder(), reduced(scene, SIDE)), "subfolder": temp_folder().name, "type": "temp"}
    return {"scenemate_picture": [file | {"size": size_of(scene)}]}


def views_shown(subject: Subject, finished: Sequence[int] = ()) -> dict[str, Any]:
    """All of its rough views, and those of these numbers as they are pasted."""
    rough = [described(temp_folder(), one) for one in subject.sketches]
    fine = {number: described(temp_folder(), subject.views[number - 1]) for number in finished}
    return {"scenemate_views": [{"rough": rough, "finished": fine}]}


def before_and_after(window: Window, composite: Composite) -> dict[str, Any]:
    """The part of the first scene that may have changed, and the same of each result for it."""
    reach = Box.union(crop.bounds for crop in window.crops if crop.scene == 0).clipped(window.scene_size)
    part = reach.grown(AROUND * max(reach.size)).clipped(window.scene_size)
    pictures = window.scenes[0], *composite.image.numpy()[:: len(window.scenes)]
    before, *after = (stored(temp_folder(), reduced(one[part.slices], VIEW_SIDE)) for one in pictures)
    return {"scenemate_compare": [{"before": before, "after": after, "size": part.size}]}
