"""The people who are in the scene already, kept as they are when another is added."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import for_networks, size_of
from ...imaging.box import Box
from ...imaging.pixels import stretch
from ...imaging.regions import Region
from ...imaging.window import Crop, Window, check_exposed
from ...networks import Networks
from ...networks.networks import SAM_SIDE
from .face import Face
from .face_finding import find_faces
from .silhouettes import Silhouette, find_silhouettes

AROUND = 0.15  # of the frame: the search goes this far beyond it, for a face that its edge would cut
MOSTLY_FACE = 0.15  # a placement of which a face is this much was drawn for the face
OWN_HEAD = 0.3  # of the placement's width: how far from its middle the new person's head may reach
DISTANT = 1 / 25  # of the placement's height: a smaller head that shows no face is part of the background


def with_bystanders(
    window: Window, networks: Networks, behind: bool = False, given: Sequence[Sequence[Box]] | None = None
) -> tuple[Window, tuple[str, ...]]:
    """The window with the scene's heads protected, and notes. To stand `behind` people, all of them is protected.

    So is all of a person whose head the placement covers, or that head would float on the subject.
    `given` holds another detector's face boxes, for each scene or for all.
    """
    crops, notes = [], []
    for crop in window.crops:
        frame = crop.frame.grown(AROUND * max(crop.frame.size)).clipped(window.scene_size)
        image = for_networks(window.pixels(crop, frame), SAM_SIDE)
        size = size_of(image)
        if given is None:
            faces = find_faces(image, networks)
        else:
            boxes = (box.within(frame).rescaled(frame.size, size) for box in given[crop.scene % len(given)])
            faces = [Face.in_box(box) for box in boxes if box.clipped(size).area]
        protect = np.zeros(image.shape[:2], np.float32)
        for person in find_silhouettes(image, faces, crop.bounds.within(frame).rescaled(frame.size, size), networks):
            head = person.head.rescaled(size, frame.size).moved(frame.x, frame.y)
            matte, note = _kept_of(person, head, crop.regions, behind)
            protect = np.maximum(protect, matte)
            notes += [note] if note else []
        crops.append(_protecting(crop, frame, protect, window))
    return replace(window, crops=tuple(crops)), tuple(dict.fromkeys(notes))


def _kept_of(person: Silhouette, head: Box, regions: Sequence[Region], behind: bool) -> tuple[np.ndarray, str]:
    """What stays of a person, and a note. `head` is in the scene's pixels."""
    covered = [int(region.shape[(head & region.box).within(region.box).slices].sum()) for region in regions]
    share = max(pixels / region.shape.sum() for pixels, region in zip(covered, regions, strict=True))
    is_covered = max(covered) > head.area / 2
    if share > 0.5 or (is_covered and share > MOSTLY_FACE):
        return 0 * person.matte, f"The placement is on the face at {head}, so that face may change."
    if behind:
        return person.matte, ""
    if not person.has_face and head.height < DISTANT * min(region.box.height for region in regions):
        return 0 * person.matte, ""
    if is_covered and not _is_above_a_shoulder(head, regions[int(np.argmax(covered))].box):
        return person.matte, (
            f"The placement would cover the head at {head}, so the subject stands behind that person. Move the "
            "placement, or set stand to go over faces too."
        )
    return person.head_matte, ""


def _is_above_a_shoulder(head: Box, place: Box) -> bool:
    """A person leaves the upper corners of their box free."""
    aside = abs(head.x + head.right - place.x - place.right) / 2
    return aside > OWN_HEAD * place.width and head.y + head.height / 2 < place.y + place.height / 3


def _protecting(crop: Crop, frame: Box, patch: np.ndarray, window: Window) -> Crop:
    if not patch.any():
        return crop
    width, height = window.scene_size
    protect = np.zeros((height, width), np.float32) if crop.protect is None else stretch(crop.protect, (width, height))
    np.maximum(protect[frame.slices], stretch(patch, frame.size), out=protect[frame.slices])
    crop = replace(crop, protect=protect)
    check_exposed(crop, window.scene_size)
    return crop
