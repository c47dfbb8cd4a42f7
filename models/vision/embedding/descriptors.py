"""From objects in pictures to vectors whose cosine says whether they are the same thing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from math import isqrt
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import normalize

from ...arrays import for_networks, resize, size_of, stacked, to_float
from ...errors import InputError
from ...imaging.box import Box
from ...imaging.pixels import cut, locate, stretch
from ...networks import Networks
from ...networks.networks import PATCH
from ...opencv import cv2
from ...threads import in_threads
from ..object_boxes import ObjectBox
from ..small_objects import box_cover
from ..subject import View
from .colour_histogram import colour_histogram
from .encoder import Encoder
from .patches import packed_patches

CELLS, FEW_CELLS = 16, 13  # patches a side; a small object takes fewer, to keep indexing quick
SMALL_AREA = 150**2  # pixels
MARGIN = 0.1  # of the box, on each side: what lies there shows what is background
COLOUR_SIDE = 48
FORM = 384  # numbers of a vector are DINOv2's, and the rest are colours
BATCH, GPU_BATCH = 8, 64


@dataclass(frozen=True)
class Emphasis:
    colour: float  # its share of the cosine
    grey: float  # what a grey pixel weighs beside a coloured one


# A search must bear with other light. A score must notice a product in the wrong colour.
SEARCH, SCORE = Emphasis(0.35, 0.1), Emphasis(0.55, 0.03)


@dataclass(frozen=True, eq=False)
class Sighting:
    """An object in a picture."""

    image: np.ndarray  # H×W×3 uint8
    box: Box
    matte: np.ndarray | None = None  # H×W
    is_small: bool = False

    @staticmethod
    def of_object(image: np.ndarray, found: ObjectBox) -> "Sighting":
        """As a library looks at it."""
        return Sighting(image, found.box, is_small=not found.prominence or found.box.area < SMALL_AREA)

    @property
    def frame(self) -> Box:
        """What the encoder sees. A small object's box is loose already, and a margin would drown it in clutter."""
        return (self.box if self.is_small else _with_margin(self.box)).clipped(size_of(self.image))

    @staticmethod
    def of(view: View) -> "Sighting":
        """A cut-out, on grey."""
        width, height = size_of(view.matte)
        frame = _with_margin(Box(0, 0, width, height))
        on_grey = cut((view.image - 0.5) * view.matte[..., None], frame) + 0.5
        image = for_networks(on_grey, 4 * CELLS * PATCH)
        box = Box(-frame.x, -frame.y, width, height).rescaled(frame.size, size_of(image))
        return Sighting(image, box, stretch(cut(view.matte, frame), size_of(image)))


def embed(
    sightings: Iterable[Sighting], encoder: Encoder, networks: Networks, emphasis: Emphasis = SEARCH
) -> torch.Tensor:
    """N×D unit vectors."""
    return describe(sightings, encoder, networks, emphasis)[0]


def describe(
    sightings: Iterable[Sighting], encoder: Encoder, networks: Networks, emphasis: Emphasis = SEARCH
) -> tuple[torch.Tensor, list[bytes]]:
    """N×D unit vectors, and each object's packed patches. Only the default encoder has those."""
    waiting, parts = iter(sightings), list[tuple[torch.Tensor, bytes]]()
    while batch := list(islice(waiting, BATCH if networks.device.type == "cpu" else GPU_BATCH)):
        if encoder.source is None:
            kinds = {kind: [one for one in batch if one.is_small == kind] for kind in {one.is_small for one in batch}}
            described = {kind: iter(_described(some, networks, emphasis)) for kind, some in kinds.items()}
            parts += [next(described[one.is_small]) for one in batch]
            continue
        backbone = networks.backbone(encoder.source) if isinstance(encoder.source, Path) else encoder.source
        crops = np.stack(in_threads(partial(_bicubic, side=backbone.side), batch))
        parts += [(vector, b"") for vector in backbone.run(crops).float().cpu()]
    vectors = torch.stack([vector for vector, _ in parts]) if parts else torch.empty(0, 1)
    if not vectors.isfinite().all() or not vectors.any(1).all():
        raise InputError(f"{encoder.name} gave a vector that is NaN or all zeros. Its weights may be damaged.")
    return normalize(vectors, dim=1), [patches for _, patches in parts]


def colour_likeness(vector: torch.Tensor, others: torch.Tensor) -> float:
    """The cosine of the colours alone, with the likest of some other vectors of the default encoder."""
    return float((normalize(others[:, FORM:], dim=1) @ normalize(vector[FORM:], dim=0)).max())


def _bicubic(one: Sighting, side: int) -> np.ndarray:
    """Pillow's bicubic filter is what other encoders were trained with; another moves a vector by as much as 0.01."""
    return np.asarray(Image.fromarray(one.image).resize((side, side), Image.Resampling.BICUBIC, one.box.edges))


def _described(batch: Sequence[Sighting], networks: Networks, emphasis: Emphasis) -> list[tuple[torch.Tensor, bytes]]:
    """The default: DINOv2's class token, its patches on the object alone, and the object's colours."""
    cells = FEW_CELLS if batch[0].is_small else CELLS
    crops = stacked([one.image[one.frame.slices] for one in batch], (cells * PATCH,) * 2)
    tokens = networks.tokens_on_device(crops)
    edges = torch.tensor([locate(one.box.within(one.frame), one.frame.size, (0, 0, 1, 1)) for one in batch])
    covers = _foreground(tokens[:, 1:], edges.to(tokens.device)).view(-1, cells, cells)

    def finished(one: Sighting, crop: np.ndarray, own: np.ndarray, cover: np.ndarray) -> tuple[torch.Tensor, bytes]:
        if one.matte is None:  # patches at the outline hold background too, which would tint the colours
            inner = stretch(cover * cv2.blur(cover, (3, 3)) ** 2, (COLOUR_SIDE,) * 2)
        else:
            cover, inner = (stretch(one.matte[one.frame.slices], (side, side)) for side in (cells, COLOUR_SIDE))
        form = _unit(own[0] + _unit((cover.ravel() + 1e-4) @ own[1:]))
        pixels, tints = (to_float(resize(crop, (side, side))).reshape(-1, 3) for side in (COLOUR_SIDE, cells))
        colours = colour_histogram(pixels, inner.ravel() ** 2 + 1e-9, emphasis.grey)
        vector = np.concatenate([form * (1 - emphasis.colour) ** 0.5, colours * emphasis.colour**0.5])
        return torch.from_numpy(vector), packed_patches(own[1:], tints, cover.ravel())

    return in_threads(finished, batch, list(crops), list(tokens.cpu().numpy()), list(covers.cpu().numpy()))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def _foreground(patches: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
    """For a batch, how surely each patch is the object: more like the box's distinct middle than its surroundings."""
    cells = isqrt(patches.shape[1])

    def best(values: torch.Tensor, count: int) -> Any:
        """`count` is for a grid of CELLS, and a coarser one takes the same share."""
        return values.topk(max(count * cells**2 // CELLS**2, 2))

    inside, similarity = box_cover(edges, cells), patches @ patches.mT
    steps, near, far = (torch.arange(cells, device=edges.device) + 0.5) / cells, edges[:, :2, None], edges[:, 2:, None]
    x, y = (((2 * steps - near - far) / (far - near)) ** 2).unbind(1)
    off_centre = (x[:, None] + y[..., None]).flatten(1)
    around = (inside < 0.3) | (off_centre >= best(off_centre, 8).values[:, -1:])  # corners, if the box fills the photo
    to_around = similarity.masked_fill(~around[:, None], -1)
    distinct = (-best(to_around, 3).values.mean(2) - 0.15 * off_centre).masked_fill(around, -9)
    middle = best(distinct, 48).indices[:, None].expand(-1, cells**2, -1)
    for one in (similarity, to_around):
        one.diagonal(dim1=1, dim2=2).clamp_(max=0)
    lead = best(similarity.gather(2, middle), 8).values.mean(2) - best(to_around, 4).values.mean(2)
    return (lead / 0.2).clamp(0, 1) * inside


def _with_margin(box: Box) -> Box:
    across, down = MARGIN * box.width, MARGIN * box.height
    return Box.between(box.x - across, box.y - down, box.right + across, box.bottom + down)
