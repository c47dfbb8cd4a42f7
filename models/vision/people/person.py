"""A person as a subject: which face is meant in each photo, and the body that it belongs to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import for_networks, size_of
from ...errors import InputError
from ...imaging.box import Box
from ...io.progress import Progress
from ...networks import Networks
from ...networks.networks import DETR_SIDE
from ..cutout.cutting import make_subject
from ..cutout.outline import kept
from ..reference_photos import Reference, check_count
from ..subject import Subject, View
from .face import Face
from .face_finding import find_faces

PERSON = 0.7  # how sure DETR must be
CERTAIN = 0.9  # a face this sure needs no body to vouch for it
TINY = 64  # pixels across; AddMe enlarges a face to 224, and SFace to 112


def find_people(image: np.ndarray, networks: Networks) -> list[Box]:
    small = for_networks(image, 2 * DETR_SIDE)

    def compute() -> dict[str, np.ndarray]:
        edges, sureness, labels = networks.detect(small)
        return {"edges": edges.numpy()[(np.array(labels) == "person") & (sureness.numpy() > PERSON)]}

    return [Box.between(*(one * (size_of(image) * 2))) for one in kept(networks, "people", [small], compute)["edges"]]


def pair_up(faces: Sequence[Face], people: Sequence[Box]) -> dict[Face, Box]:
    """Each face with the person whose box has it nearest to the top middle. No box gets two."""

    def distance(face: Box, person: Box) -> float:
        across = (face.x + face.right - person.x - person.right) / 2 / person.width
        return abs(across) + abs(face.y - person.y) / face.height / 2

    inside = [(face, person) for face in faces for person in people if (face.box & person).area > 0.6 * face.box.area]
    pairs: dict[Face, Box] = {}
    for face, person in sorted(inside, key=lambda pair: distance(pair[0].box, pair[1])):
        if face not in pairs and person not in pairs.values():
            pairs[face] = person
    return pairs


def make_person(
    references: Sequence[Reference],
    name: str = "",
    networks: Networks | None = None,
    progress: Progress | None = None,
    number: int = 0,
) -> Subject:
    """Where a photo has several faces, the one in its box is taken, or face `number` from the left, or the largest."""
    check_count(len(references))
    networks, notes, marked, faces = networks or Networks(), [], [], []
    for reference in references:
        face, body, note = _person_in(reference, networks, number)
        marked.append(reference.but(box=body))
        faces.append(face)
        notes += [note] if note else []
        if face.box.width < TINY:
            notes.append(
                f"The face in {reference.label} is only {face.box.width} px wide, so the likeness will be poor. Give a "
                "closer photo."
            )

    def with_face(index: int, view: View) -> View:
        face = faces[index].moved(-view.box.x, -view.box.y)
        return replace(view, face=face.rescaled(view.box.size, size_of(view.matte)))

    return replace(make_subject(marked, name or "person", networks, progress).changed(with_face), notes=tuple(notes))


def _person_in(reference: Reference, networks: Networks, number: int) -> tuple[Face, Box | None, str]:
    """The face, the box to cut the person out by unless the photo has a matte, and a note on the choice."""
    image, box, matte = reference.image, reference.box, reference.matte
    found = find_faces(image, networks)
    if matte is not None:
        found = [one for one in found if matte[one.box.clipped(size_of(image)).slices].mean() > matte.max() / 2]
    people = find_people(image, networks) if matte is None else []
    bodies, note = pair_up(found, people), ""
    if box:  # around the face, or around all of the person
        within = [one for one in found if (one.box & box).area > min(one.box.area, box.area) / 2]
        face = max(
            within, key=lambda one: bodies.get(one, one.box).iou(box) + one.box.iou(box), default=Face.in_box(box)
        )
        bodies = pair_up([face], people) | bodies
    else:
        faces = [one for one in found if matte is not None or one in bodies or one.confidence >= CERTAIN]
        face, note = _chosen(faces, number, reference.label)
    if matte is not None:
        return face, None, note
    below = Box(face.box.x - face.box.width, face.box.y - face.box.height // 2, 3 * face.box.width, 8 * face.box.height)
    return face, Box.union([bodies.get(face, below), face.box]).clipped(size_of(image)), note


def _chosen(faces: list[Face], number: int, label: str) -> tuple[Face, str]:
    if not faces:
        raise InputError(
            f"No face was found in {label}. Give an upright photo that shows the face, or mark the face with a box."
        )
    if len(faces) == 1:
        return faces[0], ""
    if number > len(faces):
        raise InputError(f"There is no face {number} in {label}, which has {len(faces)}. Use 0 for the largest.")
    if number:
        return faces[number - 1], ""
    largest = max(faces, key=lambda face: face.box.area)
    return largest, (
        f"{label} has {len(faces)} faces. The largest is used, which is number {faces.index(largest) + 1} from the "
        "left. For another, set face, or give a box."
    )
