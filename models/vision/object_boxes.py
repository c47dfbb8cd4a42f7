"""The objects in a photo: what a detector knows, and whatever else stands out, since products are no COCO class."""

from dataclasses import dataclass

import numpy as np
import torch

from ..arrays import size_of
from ..imaging.box import Box
from ..imaging.pixels import components, grow, shrink, stretch
from ..networks import Networks
from .cutout.likelihood import unlike_border

MOST = 12  # objects a photo
CELLS = 20  # patches a side, in the search for what stands out
SURE = 0.3  # DETR is unsure of any thing that it has no class for, though it boxes it well
CERTAIN = 0.9
SMALLEST = 0.06  # the side of a square with the box's area, as a share of the photo's
SAME_BOX = 0.6  # IoU
GROUNDS = {"bed", "couch", "chair", "bench", "dining table"}  # where they run out of the frame, things only lie on them


@dataclass(frozen=True)
class ObjectBox:
    box: Box
    label: str = ""  # the detector's guess or the annotation's class; often wrong for a product
    prominence: float = 1  # 1 for the photo's main object


def propose_objects(image: np.ndarray, networks: Networks) -> list[ObjectBox]:
    """The most prominent first. A photo in which nothing is found counts as one object."""
    from torchvision.ops import box_iou, nms

    edges, sureness, labels = networks.detect(image)
    at_frame = ((edges < 0.02) | (edges > 0.98)).sum(1)
    is_ground = torch.tensor([label in GROUNDS for label in labels]) & (at_frame >= 2)
    fit = (sureness > SURE) & ((edges[:, 2:] - edges[:, :2]).prod(1) > SMALLEST**2) & ~is_ground
    kept = [index for index in nms(edges, sureness * fit, SAME_BOX).tolist() if fit[index]]
    edges, sureness, labels = edges[kept], sureness[kept], [labels[index] for index in kept]

    saliency = unlike_border(networks.features(image, CELLS))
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
    size = size_of(image)
    return [
        ObjectBox(
            Box.between(*(edges[index] * torch.tensor(size * 2)).tolist()).clipped(size),
            labels[index],
            float(prominence[index] / prominence.max()),
        )
        for index in prominence.argsort(descending=True)[:MOST].tolist()
    ] or [ObjectBox(Box(0, 0, *size))]


def box_cover(edges: torch.Tensor, cells: int) -> torch.Tensor:
    """N × `cells`²: the share of each patch that each box covers."""
    lines = torch.arange(cells + 1) / cells
    spans = (torch.minimum(edges[:, 2:, None], lines[1:]) - torch.maximum(edges[:, :2, None], lines[:-1])).clamp(min=0)
    return (spans[:, 1, :, None] * spans[:, 0, None] * cells**2).flatten(1)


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
