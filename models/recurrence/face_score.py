"""The identity score of a person: how much a face in the picture is theirs."""

from collections.abc import Sequence

import numpy as np
import torch

from ..arrays import Size, for_networks, size_of
from ..imaging.box import Box
from ..networks import Networks
from ..vision import Encoder, Subject
from ..vision.embedding.descriptors import Sighting, embed
from ..vision.people.face import ALIGNED, Face, aligned
from ..vision.people.face_finding import find_faces
from .identity_score import Identity, Judge

INNER = Box(0, 0, ALIGNED, ALIGNED).grown(-ALIGNED / 10)  # the encoder looks a little beyond a box
AROUND = 0.15  # of a placement: a head may stand out of it


class FaceJudge:
    """With SFace; or, where that cannot be had, with the encoder on the aligned face."""

    def __init__(self, subject: Subject, encoder: Encoder, networks: Networks) -> None:
        self.encoder, self.networks, self.sface = encoder, networks, networks.face_encoder
        self.name = self.sface.name if self.sface else f"{encoder.name} on the aligned face"
        self.mean = self._vectors([(view.image, view.face) for view in subject.views if view.face]).mean(0)

    def score(self, image: np.ndarray, size: Size, box: Box | None = None, placements: Sequence[Box] = ()) -> Identity:
        """Of the most alike face in the box, or in the worst of the placements, or anywhere. With no face it is 0."""
        places = [one.on_picture(size) for one in ([box] if box else placements)] or [Box(0, 0, *size)]
        return min((self._best(image, size, place) for place in places), key=lambda one: one.score)

    def _best(self, image: np.ndarray, size: Size, place: Box) -> Identity:
        inside = place.rescaled(size, size_of(image))
        frame = inside.grown(AROUND * max(inside.size)).clipped(size_of(image))
        found = (one.moved(frame.x, frame.y) for one in find_faces(image[frame.slices], self.networks))
        faces = [one for one in found if (one.box & inside).area > min(one.box.area, inside.area) / 2]
        if not faces:
            return Identity(0, place, self.name)
        scores = self._vectors([(image, face) for face in faces]) @ self.mean
        box = faces[int(scores.argmax())].box.rescaled(size_of(image), size).clipped(size)
        return Identity(min(float(scores.max()), 1), box, self.name)

    def _vectors(self, faces: Sequence[tuple[np.ndarray, Face]]) -> torch.Tensor:
        crops = [for_networks(aligned(image, face), ALIGNED) for image, face in faces]
        if self.sface:
            return torch.from_numpy(self.sface(crops))
        return embed((Sighting(crop, INNER) for crop in crops), self.encoder, self.networks)


def judge_of(subject: Subject, encoder: Encoder, networks: Networks) -> Judge | FaceJudge:
    """A person is known by the face, since the clothes are the prompt's to choose."""
    return (FaceJudge if subject.is_person else Judge)(subject, encoder, networks)
