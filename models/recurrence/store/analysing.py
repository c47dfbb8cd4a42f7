"""From one file to what the library keeps of it."""

from pathlib import Path

from ...arrays import Size, size_of
from ...errors import InputError
from ...imaging.box import Box
from ...imaging.copies import Thumbnail
from ...imaging.tensors import check_aspect
from ...io.reading import read_reduced
from ...networks import Networks
from ...vision import Encoder
from ...vision.embedding.descriptors import Sighting, embed
from ...vision.object_boxes import ObjectBox, propose_objects
from .annotations import Boxes
from .library import Picture

SIDE = 640  # photos are decoded with at least this short side, so that an object of a third of it fills the encoder
SMALLEST = 24  # pixels a side, below which an annotated object shows no identity


def analyse(path: Path, boxes: Boxes | None, encoder: Encoder, networks: Networks) -> Picture:
    try:
        image, size = read_reduced(path, SIDE)
        if min(size) < SMALLEST:
            raise InputError(f"{path} is only {size[0]}×{size[1]} pixels.")
        if boxes and boxes.size:
            check_aspect(boxes.size, size, f"annotation of {path}", "photo")
    except InputError as error:
        return Picture(problem=str(error).replace(str(path), "{path}"))
    proposals = _annotated(boxes, size, size_of(image)) if boxes else propose_objects(image, networks)
    vectors = embed((Sighting(image, one.box) for one in proposals), encoder, networks).half().numpy()
    objects = []
    for one, vector in zip(proposals, vectors, strict=True):
        box = one.box.rescaled(size_of(image), size).clipped(size)
        objects.append((box.x, box.y, *box.size, one.label, one.prominence, vector.astype("<f2").tobytes()))
    return Picture(size, Thumbnail.of(image, size).jpeg, objects)


def _annotated(boxes: Boxes, size: Size, reduced: Size) -> list[ObjectBox]:
    def on(picture: Size, edges: tuple[float, ...]) -> Box:
        return Box.between(*(edge * side for edge, side in zip(edges, picture * 2, strict=True))).clipped(picture)

    kept = [(on(reduced, edges), label) for edges, label in boxes.objects if min(on(size, edges).size) >= SMALLEST]
    largest = max((box.area for box, _ in kept), default=1)
    return [ObjectBox(box, label, box.area / largest) for box, label in kept]
