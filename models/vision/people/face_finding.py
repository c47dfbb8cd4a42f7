"""The faces in a picture."""

import numpy as np

from ...arrays import for_networks, resize, size_of
from ...imaging.box import Box
from ...networks import Networks
from ...networks.face_models import SAME_FACE
from ...opencv import cv2
from .face import Face

SIDES = (320, 640, 1280)  # YuNet finds faces of 10 to 300 px, so a picture is searched at each of these areas' sides
MOST_ENLARGED = 3
PART = 0.7  # of a box within a surer face's: searched too closely, a cheek or an eye passes for a face


def find_faces(image: np.ndarray, networks: Networks) -> list[Face]:
    """From left to right."""
    reduced, faces = for_networks(image, SIDES[-1]), []
    own = (reduced.size / 3) ** 0.5
    for scale in dict.fromkeys(min(side / own, MOST_ENLARGED) for side in SIDES):
        width, height = (max(round(side * scale), 32) for side in size_of(reduced))
        for row in networks.face_detector(resize(reduced, (width, height))):
            face = Face(Box.between(*row[:2], *(row[:2] + row[2:4])), row[4:14].reshape(5, 2), float(row[14]))
            faces.append(face.rescaled((width, height), size_of(image)))
    faces = [face for face in faces if face.box.clipped(size_of(image)).area]
    boxes = [(face.box.x, face.box.y, *face.box.size) for face in faces]
    faces = [faces[index] for index in cv2.dnn.NMSBoxes(boxes, [face.confidence for face in faces], 0, SAME_FACE)]
    whole = (face for face in faces if not any(_is_part(face, other) for other in faces))
    return sorted(whole, key=lambda face: face.box.x)


def _is_part(face: Face, other: Face) -> bool:
    return face.confidence < other.confidence and (face.box & other.box).area > PART * face.box.area
