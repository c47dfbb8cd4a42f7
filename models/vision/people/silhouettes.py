"""The outlines of the people in a scene, and of their heads, also where no face shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Size, size_of, to_bytes, to_float
from ...imaging.box import Box
from ...imaging.outlines import best_in_box, box_prompt, propose, tidied
from ...imaging.pixels import cut, distance_to
from ...networks import Networks
from ..cutout.correcting import point_in
from ..cutout.fine_matte import as_protect, sam_side, softened
from ..cutout.outline import Outline, around, kept
from .face import Face, oval
from .person import CERTAIN, find_people, pair_up

HAIR = 0.45  # how far a head goes beyond its face's box, in sizes of that
PROFILE = 0.9  # and how far sideways, when it is seen in profile
NECK = 0.12  # of the head's oval: over this it fades into the body
CORE = 0.87  # the oval with this share of a face's box is kept whatever SAM says
FOUND = 0.6  # an outline that covers less of a face's box has missed it, and an oval stands in for the head


@dataclass(frozen=True, eq=False)
class Silhouette:
    matte: np.ndarray  # of the whole picture, as a protect mask
    head: Box  # the face, or where none was found the top of the outline
    has_face: bool

    @property
    def head_matte(self) -> np.ndarray:
        zone = _whole_head(self.head, PROFILE if self.has_face else HAIR)
        return self.matte * _laid(oval(zone.size, 1 / (1 + NECK), NECK), zone, size_of(self.matte))


def find_silhouettes(image: np.ndarray, faces: Sequence[Face], within: Box, networks: Networks) -> list[Silhouette]:
    """Those who reach into `within`. A face for which the detector finds no body is outlined as a head alone."""
    size, people = size_of(image), find_people(image, networks)
    # A pan or a clock can pass for a face, but is on no one's body.
    faces = [
        face
        for face in faces
        if face.confidence > CERTAIN or any((face.box & one).area > face.box.area / 2 for one in people)
    ]
    bodies = pair_up(faces, people)
    sought: list[tuple[Box, Box | None]] = [(bodies.get(face, _whole_head(face.box)), face.box) for face in faces]
    sought += [(person, None) for person in people if person not in bodies.values()]
    sought = [(box.clipped(size), face) for box, face in sought if (box & within).clipped(size).area]
    if not sought:
        return []
    frame = around(Box.union(box for box, _ in sought), size, 0.05)

    def compute() -> dict[str, np.ndarray]:
        embedding, arrays = networks.embed(image[frame.slices], sam_side(frame.size)), {}
        for index, (box, face) in enumerate(sought):
            inside = box.within(frame)
            prompt = [*box_prompt(inside, frame.size), *([point_in(face, frame)] if face else [])]
            outline = Outline(tidied(best_in_box(propose(networks, embedding, [prompt]), inside, frame.size)), frame)
            part = around(box, size, 0.05)
            matte = softened(to_float(image[part.slices]), outline, part, networks)
            arrays[str(index)] = to_bytes(_laid(as_protect(matte), part, size))
        return arrays

    mattes, found = kept(networks, "silhouettes", [image, sought], compute), []
    for index, (_, face) in enumerate(sought):
        matte = to_float(mattes[str(index)])
        if face:
            sure = face if matte[face.clipped(size).slices].mean() > FOUND else _whole_head(face)
            found.append(Silhouette(np.maximum(matte, _laid(oval(sure.size, CORE), sure, size)), face, True))
        elif (matte > 0.5).any():
            found.append(Silhouette(matte, _top_of(matte > 0.5), False))
    return found


def _top_of(body: np.ndarray) -> Box:
    """The largest disc that fits under the top of an outline is the head."""
    bounds = Box.around(body)
    depth = distance_to(np.pad(~body[bounds.slices], 1, constant_values=True))
    row = 1 + int(np.argmax(depth.max(axis=1)[1:] < 0.7 * np.arange(len(depth) - 1)))
    column, radius = int(depth[row].argmax()), float(depth[row].max())
    return Box(bounds.x + column, bounds.y + row, 0, 0).grown(radius)


def _whole_head(face: Box, sideways: float = HAIR) -> Box:
    across, down = sideways * max(face.size), HAIR * face.height
    return Box.between(face.x - across, face.y - 1.4 * down, face.right + across, face.bottom + 0.7 * down)


def _laid(patch: np.ndarray, place: Box, size: Size) -> np.ndarray:
    return cut(patch, Box(0, 0, *size).within(place))
