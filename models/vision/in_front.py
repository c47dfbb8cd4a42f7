"""The things in a scene that stand in front of the subject, as a protect mask."""

from collections.abc import Sequence

import numpy as np
import torch

from ..arrays import capped, for_networks, resize, size_of, to_float
from ..errors import InputError
from ..imaging.box import Box
from ..imaging.outlines import LIMIT
from ..imaging.pixels import components, grow, stretch
from ..imaging.regions import find_regions
from ..imaging.tensors import batch_length, check_aspect, image_batch, mask_batch, scene_batch
from ..io.photo import Photo
from ..networks import Networks
from .clicks import Click, check_clicks
from .cutout.correcting import corrected
from .cutout.fine_matte import as_protect, close_up, fine_matte
from .cutout.holes import LIKELY
from .cutout.outline import FINE_SIDE, Outline, kept_outlines
from .depth import Near, nearer_than

NEIGHBOURS = 4  # cells: pieces that lie within twice this are looked at together
MAX_SIDE = 2048  # of a thing's matte, which is then enlarged to the scene's pixels


def things_in_front(
    scene: torch.Tensor | Photo,
    clicks: Sequence[Click] = (),
    depth: torch.Tensor | None = None,
    mask: torch.Tensor | None = None,
    *,
    near: Near = "auto",
    step_back: float = 0,
    networks: Networks | None = None,
) -> torch.Tensor:
    """B×H×W: white on what was clicked, and on what a `depth` map shows to be nearer than the placement in `mask`.

    `near` says which end of the depth map is near, and `step_back` moves the subject away by that share of its range.
    """
    scenes, networks = scene_batch(scene), networks or Networks()
    size = size_of(scenes[0])
    check_clicks(clicks, size, "the scene")
    if depth is None:
        if clicks and not any(click.adds for click in clicks):
            raise InputError("Every click removes, so nothing is in front. Add a click on the thing that is.")
        return torch.from_numpy(np.stack([_clicked(one, clicks, networks) for one in scenes]))
    if mask is None:
        raise InputError("A depth map needs the placement too, to know how far away the subject stands. Give its mask.")

    depths = image_batch(depth, "depth map")[..., :3]
    masks = mask_batch(mask, "placement mask")
    check_aspect(size_of(depths[0]), size, "depth map", "scene")
    protects = []
    for index in range(batch_length(scenes=len(scenes), depth_maps=len(depths), placement_masks=len(masks))):
        picture, its_depth, its_mask = (batch[index % len(batch)] for batch in (scenes, depths, masks))
        boxes = [region.box for region in find_regions(its_mask, size)]
        protect = as_protect(nearer_than(picture, its_depth, boxes, near, step_back, networks.device))
        if removing := [Click(click.x, click.y) for click in clicks if not click.adds]:
            protect *= 1 - (_clicked(picture, removing, networks) > 0.02)
        protects.append(np.maximum(protect, _clicked(picture, clicks, networks)))
    return torch.from_numpy(np.stack(protects))


def _clicked(scene: np.ndarray, clicks: Sequence[Click], networks: Networks) -> np.ndarray:
    size, protect = size_of(scene), np.zeros(scene.shape[:2], np.float32)
    if not any(click.adds for click in clicks):
        return protect
    small, whole = for_networks(scene, FINE_SIDE), Box(0, 0, *size)

    def find() -> list[Outline]:
        nothing = np.full((FINE_SIDE // 4,) * 2, -LIMIT, np.float32)
        logits = corrected(networks, networks.embed(small, FINE_SIDE), nothing, whole, clicks)
        labels, stats = components(grow(logits > 0, NEIGHBOURS))
        return [Outline(np.where(labels == label, logits, nothing), whole) for label in range(1, len(stats))]

    for outline in kept_outlines(networks, "in front", [small, whole, tuple(clicks)], find):
        frame = close_up(outline, size)
        image = to_float(resize(np.ascontiguousarray(scene[frame.slices][..., :3]), capped(frame.size, MAX_SIDE)))
        image = image.clip(0, 1)
        matte = stretch(as_protect(fine_matte(networks, image, frame, outline, clicks, LIKELY)), frame.size)
        np.maximum(protect[frame.slices], matte, out=protect[frame.slices])
    return protect
