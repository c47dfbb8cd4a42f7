"""From one file to what the library keeps of it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...arrays import Size, size_of
from ...errors import InputError
from ...imaging.box import Box
from ...imaging.copies import Thumbnail
from ...imaging.tensors import check_aspect
from ...io.reading import read_reduced
from ...networks import Networks
from ...threads import ahead
from ...vision import Encoder
from ...vision.embedding.descriptors import Sighting, describe
from ...vision.object_boxes import ObjectBox, objects_in_each
from .annotations import Boxes
from .library import Picture

SIDE = 640  # photos are decoded with at least this short side, so that an object of a third of it fills the encoder
SMALLEST = 24  # pixels a side, below which an annotated object shows no identity
GPU_PHOTOS = 32  # at once. A CPU gains nothing from more than one

Job = tuple[Path, Boxes | None]


class _Decoded(NamedTuple):
    image: np.ndarray
    thumbnail: Thumbnail
    annotated: list[ObjectBox] | None


def analysed(jobs: Iterable[Job], encoder: Encoder, networks: Networks, at_once: int = 0) -> Iterator[Picture]:
    """A picture for each job, in their order. While the networks look at some photos, the next ones are decoded."""
    at_once = at_once or (1 if networks.device.type == "cpu" else GPU_PHOTOS)
    decoded = ahead(_decoded, jobs, at_once)
    while batch := list(islice(decoded, at_once)):
        pictures = _pictures([one for one in batch if isinstance(one, _Decoded)], encoder, networks)
        yield from (next(pictures) if isinstance(one, _Decoded) else one for one in batch)


def _decoded(job: Job) -> _Decoded | Picture:
    path, boxes = job
    try:
        image, size = read_reduced(path, SIDE)
        if min(size) < SMALLEST:
            raise InputError(f"{path} is only {size[0]}×{size[1]} pixels.")
        if boxes and boxes.size:
            check_aspect(boxes.size, size, f"annotation of {path}", "photo")
    except InputError as error:
        return Picture(problem=str(error).replace(str(path), "{path}"))
    return _Decoded(image, Thumbnail.of(image, size), _annotated(boxes, size, size_of(image)) if boxes else None)


def _pictures(photos: Sequence[_Decoded], encoder: Encoder, networks: Networks) -> Iterator[Picture]:
    bare = [one.image for one in photos if one.annotated is None]
    detected = iter(objects_in_each(bare, networks) if bare else ())
    proposals = [(one, next(detected) if one.annotated is None else one.annotated) for one in photos]
    sightings = (Sighting.of_object(photo.image, one) for photo, own in proposals for one in own)
    vectors, patches = describe(sightings, encoder, networks)
    blobs, packed = (vector.tobytes() for vector in vectors.numpy().astype("<f2")), iter(patches)
    for (image, thumbnail, _), own in proposals:
        objects = []
        for one in own:
            box = one.box.rescaled(size_of(image), thumbnail.size).clipped(thumbnail.size)
            objects.append((box.x, box.y, *box.size, one.label, one.prominence, next(blobs)))
        yield Picture(thumbnail.size, thumbnail.jpeg, objects, patches=list(islice(packed, len(own))))


def _annotated(boxes: Boxes, size: Size, reduced: Size) -> list[ObjectBox]:
    def on(picture: Size, edges: tuple[float, ...]) -> Box:
        return Box.between(*(edge * side for edge, side in zip(edges, picture * 2, strict=True))).clipped(picture)

    kept = [(on(reduced, edges), label) for edges, label in boxes.objects if min(on(size, edges).size) >= SMALLEST]
    largest = max((box.area for box, _ in kept), default=1)
    return [ObjectBox(box, label, box.area / largest) for box, label in kept]
