"""The objects in a photo: what a detector knows, and whatever else stands out, since products are no COCO class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from ..arrays import Size, size_of, stacked
from ..imaging.box import Box
from ..imaging.pixels import components, grow, shrink, stretch
from ..networks import Networks
from ..networks.networks import PATCH, Guesses
from ..threads import in_threads
from .cutout.likelihood import unlike_border
from .small_objects import box_cover, distinctness, spots

MOST, MOST_SMALL = 12, 8  # objects a photo, and further small ones
CELLS = 20  # patches a side, in the search for what stands out
SURE = 0.3  # DETR is unsure of any thing that it has no class for, though it boxes it well
CERTAIN = 0.9
SMALLEST = 0.06  # the side of a square with the box's area, as a share of the photo's
TINY, SMALL = 0.045, 0.25  # the same, for the further small objects
DISTINCT = 0.18  # the least merit of one of those; nearly all pasted subjects have over 0.2
PORTRAIT = 3  # a photo with no more objects is of the first, and small things on that are its own parts
PART = 4  # a box in an object of under so many times its area is of that object's class
SURENESS = 0.1  # what DETR's sureness adds to that merit
SAME_BOX, SAME_SMALL_BOX = 0.6, 0.5  # IoU
GROUNDS = {"bed", "couch", "chair", "bench", "dining table"}  # where they run out of the frame, things only lie on them


@dataclass(frozen=True)
class ObjectBox:
    box: Box
    label: str = ""  # the detector's guess or the annotation's class; often wrong for a product
    prominence: float = 1  # 1 for the photo's main object, and 0 for a further small one, which may be no object at all


def propose_objects(image: np.ndarray, networks: Networks) -> list[ObjectBox]:
    """The most prominent first. A photo in which nothing is found counts as one object."""
    return objects_in_each([image], networks)[0]


def objects_in_each(images: Sequence[np.ndarray], networks: Networks) -> list[list[ObjectBox]]:
    """`propose_objects` for a batch of photos."""
    patches = networks.tokens(stacked(images, (CELLS * PATCH,) * 2))[:, 1:]
    return in_threads(_objects, [size_of(one) for one in images], networks.detect_each(images), patches.unbind())


def class_in(image: np.ndarray, box: Box, networks: Networks) -> str:
    """What the detector takes the thing in a box for, if anything."""
    from torchvision.ops import box_iou

    edges, sureness, labels = networks.detect(image)
    sureness = sureness * (
        box_iou(edges * torch.tensor(size_of(image) * 2), torch.tensor([box.edges]))[:, 0] > SAME_SMALL_BOX
    )
    return labels[int(sureness.argmax())] if sureness.max() > SURE else ""


def _objects(size: Size, guesses: Guesses, patches: torch.Tensor) -> list[ObjectBox]:
    from torchvision.ops import box_iou, nms

    edges, sureness, labels = guesses
    at_frame = ((edges < 0.02) | (edges > 0.98)).sum(1)
    is_ground = torch.tensor([label in GROUNDS for label in labels]) & (at_frame >= 2)
    fit = (sureness > SURE) & ((edges[:, 2:] - edges[:, :2]).prod(1) > SMALLEST**2) & ~is_ground
    kept = [index for index in nms(edges, sureness * fit, SAME_BOX).tolist() if fit[index]]
    edges, sureness, labels = edges[kept], sureness[kept], [labels[index] for index in kept]

    saliency = unlike_border(patches)
    for area in _standing_out(saliency, edges[sureness > CERTAIN]):
        if not (box_iou(area, edges) > SAME_BOX).any():
            edges, sureness, labels = (
                torch.cat([edges, area]),
                torch.cat([sureness, torch.tensor([0.5])]),
                [*labels, ""],
            )

    cover, salient = box_cover(edges, CELLS), ((saliency - 0.4) / 0.4).clamp(0, 1)
    held = cover @ salient
    prominence = (held / salient.sum().clamp(min=1) * (held / cover.sum(1).clamp(min=1)).sqrt() + 0.01) * (1 + sureness)
    order = prominence.argsort(descending=True)[:MOST].tolist()

    def box(own: torch.Tensor) -> Box:
        return Box.between(*(own * torch.tensor(size * 2)).tolist()).clipped(size)

    main = [ObjectBox(box(edges[one]), labels[one], float(prominence[one] / prominence.max())) for one in order]
    small = [box(one) for one in _small_ones(guesses, patches, edges[order])]
    if 0 < len(main) <= PORTRAIT and main[0].label != "person":  # who may be holding something
        small = [one for one in small if not _lies_in(one, main[0].box)]

    def label(part: Box) -> str:
        return next((one.label for one in main if _lies_in(part, one.box) and one.box.area < PART * part.area), "")

    return (main or [ObjectBox(Box(0, 0, *size))]) + [ObjectBox(one, label(one), 0) for one in small]


def _lies_in(part: Box, whole: Box) -> bool:
    return (part & whole).area > 0.8 * part.area


def _small_ones(guesses: Guesses, patches: torch.Tensor, known: torch.Tensor) -> torch.Tensor:
    """Edges of the most distinct small things that none of the `known` boxes fits."""
    from torchvision.ops import box_iou, nms

    edges = torch.cat([guesses[0], found := spots(patches)])
    sureness, sides = torch.cat([guesses[1], torch.zeros(len(found))]), (edges[:, 2:] - edges[:, :2]).prod(1).sqrt()
    fit = (sides > TINY) & (sides < SMALL) & ~(box_iou(edges, known) > SAME_BOX).any(1)
    edges, merit = edges[fit], distinctness(edges[fit], patches) + SURENESS * sureness[fit]
    best = nms(edges, merit, SAME_SMALL_BOX)[:MOST_SMALL]
    return edges[best[merit[best] > DISTINCT]]


def _standing_out(saliency: torch.Tensor, known: torch.Tensor) -> list[torch.Tensor]:
    """Edges, 1×4, of each separate salient area, and of what is left of it beside the `known` objects."""
    side = 4 * CELLS
    fine = stretch(saliency.view(CELLS, CELLS).numpy(), (side, side))
    salient, taken = fine > 0.6, (box_cover(known, side).sum(0).view(side, side) > 0).numpy()
    areas = []
    for mask, least in ((salient, 0.008), (grow(shrink(salient & ~taken, 3), 3), 0.02)):
        labels, stats = components(mask)
        areas += [
            torch.tensor([[x, y, x + width, y + height]]) / side
            for label, (x, y, width, height, area) in enumerate(stats.tolist())
            if label and area > least * fine.size and fine[labels == label].max() > 0.8
        ]
    return areas
