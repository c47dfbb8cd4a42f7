"""From objects in pictures to vectors whose cosine says whether they are the same thing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import normalize

from ...arrays import for_networks, resize, size_of, to_float
from ...errors import InputError
from ...imaging.box import Box
from ...imaging.pixels import cut, locate, stretch
from ...networks import Networks
from ...networks.networks import PATCH
from ...opencv import cv2
from ..object_boxes import box_cover
from ..subject import View
from .colour_histogram import colour_histogram
from .encoder import Encoder

CELLS = 16  # patches a side
MARGIN = 0.1  # of the box, on each side: what lies there shows what is background
COLOUR_SIDE = 48
BATCH = 8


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
    waiting, parts = iter(sightings), []
    while batch := list(islice(waiting, BATCH)):
        if encoder.source is None:
            parts.append(_described(batch, networks, emphasis))
            continue
        backbone = networks.backbone(encoder.source) if isinstance(encoder.source, Path) else encoder.source
        # Pillow's bicubic filter is what they were trained with; another moves a vector by as much as 0.01.
        size, bicubic = (backbone.side, backbone.side), Image.Resampling.BICUBIC
        crops = [np.asarray(Image.fromarray(one.image).resize(size, bicubic, one.box.edges)) for one in batch]
        parts.append(backbone.run(np.stack(crops)).float().cpu())
    vectors = torch.cat(parts) if parts else torch.empty(0, 1)
    if not vectors.isfinite().all() or not vectors.any(1).all():
        raise InputError(f"{encoder.name} gave a vector that is NaN or all zeros. Its weights may be damaged.")
    return normalize(vectors, dim=1)


def _described(batch: Sequence[Sighting], networks: Networks, emphasis: Emphasis) -> torch.Tensor:
    """The default: DINOv2's class token, its patches on the object alone, and the object's colours."""
    frames = [_with_margin(one.box).clipped(size_of(one.image)) for one in batch]
    crops = np.stack([_square(one.image, frame, CELLS * PATCH) for one, frame in zip(batch, frames, strict=True)])
    vectors = []
    for one, frame, crop, tokens in zip(batch, frames, crops, networks.tokens(crops), strict=True):
        if one.matte is None:
            edges = locate(one.box.within(frame), frame.size, (0, 0, 1, 1))
            cover = _foreground(tokens[1:], torch.tensor(edges)).view(CELLS, CELLS).numpy()
            # Patches at the outline hold background too, which would tint the colours.
            inner = stretch(cover * cv2.blur(cover, (3, 3)) ** 2, (COLOUR_SIDE,) * 2)
        else:
            cover, inner = (stretch(one.matte[frame.slices], (side, side)) for side in (CELLS, COLOUR_SIDE))
        form = normalize(tokens[0] + normalize((torch.from_numpy(cover).flatten() + 1e-4) @ tokens[1:], dim=0), dim=0)
        pixels = to_float(resize(crop, (COLOUR_SIDE,) * 2)).reshape(-1, 3)
        colours = torch.from_numpy(colour_histogram(pixels, inner.ravel() ** 2 + 1e-9, emphasis.grey))
        vectors.append(torch.cat([form * (1 - emphasis.colour) ** 0.5, colours * emphasis.colour**0.5]))
    return torch.stack(vectors)


def _foreground(patches: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
    """How surely each patch is the object: more like the box's distinct middle than like its surroundings."""
    inside, similarity = box_cover(edges[None], CELLS)[0], patches @ patches.T
    steps = (torch.arange(CELLS) + 0.5) / CELLS
    x, y = (((2 * steps - near - far) / (far - near)) ** 2 for near, far in (edges[::2], edges[1::2]))
    off_centre = (x + y[:, None]).flatten()
    around = (inside < 0.3) | (off_centre >= off_centre.topk(8).values[-1])  # the corners, if the box fills the photo
    distinct = (-similarity[:, around].topk(3).values.mean(1) - 0.15 * off_centre).masked_fill(around, -9)
    middle = distinct.topk(48).indices
    similarity.fill_diagonal_(0)
    lead = similarity[:, middle].topk(8).values.mean(1) - similarity[:, around].topk(4).values.mean(1)
    return (lead / 0.2).clamp(0, 1) * inside


def _with_margin(box: Box) -> Box:
    across, down = MARGIN * box.width, MARGIN * box.height
    return Box.between(box.x - across, box.y - down, box.right + across, box.bottom + down)


def _square(image: np.ndarray, box: Box, side: int) -> np.ndarray:
    return resize(np.ascontiguousarray(image[box.slices]), (side, side))
