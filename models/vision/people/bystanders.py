"""The people who are in the scene already, kept as they are when another is added."""

from collections.abc import Sequence
from dataclasses import replace
from math import sqrt

import numpy as np

from ...arrays import for_networks, size_of
from ...imaging.box import Box
from ...imaging.outlines import best_in_box, box_prompt, propose, tidied
from ...imaging.pixels import blur, grow, stretch
from ...imaging.regions import Region
from ...imaging.window import Crop, Window, check_exposed
from ...networks import Networks
from ...networks.networks import SAM_SIDE
from .face import Face, oval
from .face_finding import find_faces
from .person import find_people, pair_up

AROUND = 0.15  # of the frame: the search goes this far beyond it, for a face that its edge would cut
FEATHER = 0.25  # of a head's oval, beyond it
MOSTLY_FACE = 0.15  # a placement of which a face is this much was drawn for the face


def with_bystanders(
    window: Window, networks: Networks, behind: bool = False, given: Sequence[Sequence[Box]] | None = None
) -> tuple[Window, tuple[str, ...]]:
    """The window with the scene's faces protected, and notes. To stand `behind` people, all of them is protected.

    `given` holds another detector's face boxes, for each scene or for all.
    """
    crops, notes = [], []
    for crop in window.crops:
        frame = crop.frame.grown(AROUND * max(crop.frame.size)).clipped(window.scene_size)
        image = for_networks(window.pixels(crop, frame), SAM_SIDE)
        if given is None:
            faces = [
                one.rescaled(size_of(image), frame.size).moved(frame.x, frame.y) for one in find_faces(image, networks)
            ]
        else:
            faces = [Face.in_box(box) for box in given[crop.scene % len(given)] if box.area]
        replaced = [face for face in faces if any(_is_on(region, face.box, behind) for region in crop.regions)]
        notes += [f"The placement is on the face at {face.box}, so that face may change." for face in replaced]
        patches = [_head(face.box) for face in faces if face not in replaced and (face.box & frame).area]
        if behind:
            patches += _bodies(image, frame, crop, faces, replaced, networks)
        crops.append(_protecting(crop, patches, window))
    return replace(window, crops=tuple(crops)), tuple(dict.fromkeys(notes))


def _is_on(region: Region, face: Box, behind: bool) -> bool:
    """Whether the face is to be replaced or covered. A neighbour's face at the placement's side is not."""
    covered = int(region.shape[(face & region.box).within(region.box).slices].sum())
    share = covered / region.shape.sum()
    is_central = abs(face.x + face.right - region.box.x - region.box.right) / 2 < region.box.width / 4
    return bool(share > 0.5 or (covered > face.area / 2 and (share > MOSTLY_FACE or (is_central and not behind))))


def _head(face: Box) -> tuple[Box, np.ndarray]:
    """The oval through the corners of the face's box, which holds the hair too."""
    extent = sqrt(2) * (1 + FEATHER)
    across, down = ((extent - 1) / 2 * side + 2 for side in face.size)
    box = Box.between(face.x - across, face.y - down, face.right + across, face.bottom + down)
    return box, oval(box.size, 1 / (1 + FEATHER), FEATHER)


def _bodies(
    image: np.ndarray, frame: Box, crop: Crop, faces: list[Face], replaced: list[Face], networks: Networks
) -> list[tuple[Box, np.ndarray]]:
    size = size_of(image)
    people = {one.rescaled(size, frame.size).moved(frame.x, frame.y): one for one in find_people(image, networks)}
    gone = [person for face, person in pair_up(faces, list(people)).items() if face in replaced]
    near = [small for person, small in people.items() if (person & crop.bounds).area and person not in gone]
    if not near:
        return []
    embedding = networks.embed(image)
    outlines = [tidied(best_in_box(propose(networks, embedding, [box_prompt(one, size)]), one, size)) for one in near]
    covered = grow(stretch(np.maximum.reduce(outlines), size) > 0, 1)
    return [(frame, stretch(blur(covered.astype(np.float32), 0.7), frame.size))]


def _protecting(crop: Crop, patches: list[tuple[Box, np.ndarray]], window: Window) -> Crop:
    if not patches:
        return crop
    width, height = window.scene_size
    protect = np.zeros((height, width), np.float32) if crop.protect is None else stretch(crop.protect, (width, height))
    for box, patch in patches:
        inside = box.clipped(window.scene_size)
        np.maximum(protect[inside.slices], patch[inside.within(box).slices], out=protect[inside.slices])
    crop = replace(crop, protect=protect)
    check_exposed(crop, window.scene_size)
    return crop
