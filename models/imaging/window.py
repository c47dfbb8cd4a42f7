"""The window: the part of the scene around the placement, at the size that a model likes."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from math import sqrt
from typing import Literal, get_args

import numpy as np
import torch

from ..arrays import Size, resize, size_of, size_with_area, to_float
from ..errors import InputError
from ..io.photo import Photo
from .box import Box
from .layer import Layer
from .masks import box_mask, boxes_of
from .pixels import Rect, cut, edges_of, grow, locate, ramp, reframe, stretch, to_plane
from .placement import Placement
from .regions import Region, dab_note, regions_and_dabs, with_placement
from .tensors import batch_length, check_aspect, is_placeholder, mask_batch, scene_batch

RESOLUTION = 1024  # the side of a square with the window's area
MAX_RESOLUTION = 4096
REACH = 0.5  # in placement sizes: room for a shadow half as long as the subject
CONTEXT = 0.12  # scene beyond the reach, in reach sizes: the model reads the light there, and Stitch the drift
MIN_FRAME = 256  # scene pixels: a model shown less of the scene sees only blur
# What is taken away may have a long shadow, or a reflection as high as itself, and none of that may stay behind.
REMOVAL_REACH = 3  # times an insertion's, and counted in heights for what is tall
EFFECT_DEPTH = 0.6  # of an aimed shadow and a reflection: well clear of the fade, and no part of the box
STEP = 16  # FLUX.2's latent cell, and a multiple of the other families'

WindowTask = Literal["insertion", "removal"]


@dataclass(frozen=True, eq=False)
class Crop:
    """One image of a window's batch: a frame of one scene, and the regions in it."""

    scene: int
    frame: Box  # in scene pixels; it overhangs the scene where nothing else gives the window's aspect
    regions: tuple[Region, ...]
    reach: float
    protect: np.ndarray | None  # the whole scene's, at any size
    kept: tuple[Layer, ...] = ()  # pasted subjects, which Stitch puts back whole under the light that the model gave
    drafts: tuple[Layer, ...] = ()  # pasted subjects that a model finishes; their detail goes back where it surely fits
    mark: np.ndarray | None = None  # window pixels on which the model was shown a line that must not come back

    @cached_property
    def bounds(self) -> Box:
        """The reach's bounds, which may overhang the scene."""
        return _reach_bounds(self.regions, self.reach)

    def placement(self, frame: Box, size: Size) -> np.ndarray:
        """The placement, in a picture of the scene's `frame` at `size`."""
        return np.maximum.reduce([region.drawn(frame, size) for region in self.regions])

    def silhouettes(self, shown: Rect, size: Size) -> np.ndarray:
        """The pasted subjects' mattes, in a picture of that part of the scene at `size`."""
        left, _, right, _ = edges_of(shown)
        scale, covers = min(size[0] / (right - left), 1), [np.zeros(size[::-1], np.float32)]
        for layer in (*self.kept, *self.drafts):
            width, height = (max(round(side * scale), 1) for side in size_of(layer.pixels))
            matte = stretch(np.ascontiguousarray(layer.pixels[..., 3]), (width, height))
            matte[[0, -1]], matte[:, [0, -1]] = 0, 0
            covers.append(reframe(matte, layer.rect, shown, size))
        return np.maximum.reduce(covers)

    def depth(self, frame: Box, size: Size) -> np.ndarray:
        """How deep each pixel lies in the reach: 1 in a region's box, 0 at the reach's edge, negative beyond.

        It counts from the box, not from what was painted, since a subject fills the box.
        """
        plane, depths = to_plane(frame, size), []
        x, y = (plane[axis, 2] + plane[axis, axis] * np.arange(size[axis], dtype=np.float32) for axis in (0, 1))
        for region in self.regions:
            for box in (region.box, *region.effects):
                left, top, right, bottom = box.edges
                across, down = np.maximum(left - x, x - right).clip(0), np.maximum(top - y, y - bottom).clip(0)
                distance = np.sqrt(across.astype(np.float32) ** 2 + down.astype(np.float32)[:, None] ** 2)
                depth = 1 - distance / np.float32(region.margin(self.reach))
                depths.append(depth if box is region.box else np.minimum(depth, EFFECT_DEPTH))
        return reduce(np.maximum, depths)

    def exposed(self, box: Box, scene: Size) -> np.ndarray:
        """For each scene pixel in `box`, 0 under the protect mask and 1 clear of it."""
        assert self.protect is not None
        return 1 - ramp(reframe(self.protect, Box(0, 0, *scene), box, box.size), 0, 0.5)

    def exposed_in_window(self, scene: Size, size: Size) -> np.ndarray:
        """The same for the crop's image at `size`, and all 1 where there is no protect mask."""
        if self.protect is None:
            return np.ones(size[::-1], np.float32)
        return stretch(self.exposed(self.frame, scene), size)


@dataclass(frozen=True, eq=False)
class Window:
    """A batch of crops, all of one size. Regions far apart get a crop each, so that each is seen large."""

    scenes: np.ndarray  # B×H×W×C, floats or a `Photo`'s samples. It is the caller's memory, and is never written to
    crops: tuple[Crop, ...]
    size: Size
    task: WindowTask = "insertion"
    notes: tuple[str, ...] = ()  # what the artist should know of the mask

    @property
    def scene_size(self) -> Size:
        return size_of(self.scenes[0])

    def pixels(self, crop: Crop, frame: Box) -> np.ndarray:
        """The scene's colours in `frame`."""
        return to_float(cut(self.scenes[crop.scene], frame, mirror=True)[..., :3])

    @cached_property
    def image(self) -> torch.Tensor:
        """N×h×w×3."""
        return _stack([resize(self.pixels(crop, crop.frame), self.size) for crop in self.crops])

    @cached_property
    def mask(self) -> torch.Tensor:
        """N×h×w: the placement."""
        return _stack([crop.placement(crop.frame, self.size) for crop in self.crops])

    @cached_property
    def reach(self) -> torch.Tensor:
        """N×h×w: 1 where the result may differ from the scene, so without what is protected."""
        masks = []
        for crop in self.crops:
            inside = grow(crop.depth(crop.frame, self.size) > 0, 1)  # a pixel that is partly inside counts
            masks.append(inside & (crop.exposed_in_window(self.scene_size, self.size) > 0))
        return _stack(masks)

    def cropped(self, pictures: np.ndarray, role: str) -> torch.Tensor:
        """Images or masks of the whole scene, at any size, as they lie in the window."""
        size = size_of(pictures[0])
        check_aspect(size, self.scene_size, role, "scene")
        if batch_length(scenes=len(self.scenes), **{f"{role}s": len(pictures)}) > len(self.scenes):
            raise InputError(f"There are {len(pictures)} {role}s for one scene. Give one.")
        scene, is_image, crops = Box(0, 0, *self.scene_size), pictures.ndim == 4, []
        for crop in self.crops:
            source = crop.frame.rescaled(self.scene_size, size)
            shown = locate(source, size, scene)
            near = (
                round((shown[2] - shown[0]) * self.size[0] / crop.frame.width),
                round((shown[3] - shown[1]) * self.size[1] / crop.frame.height),
            )
            part = (resize if is_image else stretch)(
                cut(pictures[crop.scene % len(pictures)], source, mirror=is_image), near
            )
            crops.append(reframe(part, shown, crop.frame, self.size))
        return _stack(crops)


def crop_window(
    scene: torch.Tensor | Photo,
    mask: torch.Tensor | None = None,
    protect: torch.Tensor | None = None,
    *,
    placement: Placement | None = None,
    reach: float = REACH,
    resolution: int = RESOLUTION,
    square: bool = False,
    task: WindowTask = "insertion",
) -> Window:
    """The window around the placement on `scene`. A single scene or mask serves a whole batch.

    Given both, the mask says where subjects go, and `placement` how each stands. A `Photo` is for a paste: it stays
    in its own samples, which at 8 bits take a quarter of the memory.
    """
    if not 4 * STEP <= resolution <= MAX_RESOLUTION:
        raise InputError(f"The resolution is {resolution}. It must be from {4 * STEP} to {MAX_RESOLUTION}.")
    if not 0 <= reach <= 10:
        raise InputError(f"The reach is {reach}. It must be from 0 to 10, in sizes of the placement.")
    if task not in get_args(WindowTask):
        raise InputError(f"The task is '{task}'. It must be {' or '.join(get_args(WindowTask))}.")
    scenes, placement = scene_batch(scene), placement or Placement()
    scene_size = size_of(scenes[0])
    if mask is None:
        if not placement.box:
            raise InputError("Nothing says where the subject goes. Give a mask, or a placement with a box.")
        mask = box_mask(scene_size, [[placement.box]])
    masks = mask_batch(mask, "placement mask")
    protects = _with_things(_protects(protect, scene_size), placement.in_front, scene_size)
    count = batch_length(scenes=len(scenes), placement_masks=len(masks), protect_masks=len(protects))

    placements, dabs = [], []
    for index, one in enumerate(masks):
        # One dab is how a spot is marked for removal.
        regions, stray = regions_and_dabs(one, scene_size, boxes_of(mask, index), keep_dabs=task == "removal")
        placements.append(with_placement(regions, placement, boxes_of(mask, index), scene_size))
        dabs += stray
    if task == "removal":
        tallest = max(region.box.height / region.box.width for regions in placements for region in regions)
        reach *= REMOVAL_REACH * sqrt(max(tallest, 1))
    groups = [_neighbours(regions, reach) for regions in placements]
    crops = [
        Crop(index, _wanted_frame(regions, reach, scene_size), regions, reach, protects[index % len(protects)])
        for index in range(count)
        for regions in groups[index % len(groups)]
    ]
    aspect = float(np.exp(np.mean([np.log(crop.frame.width / crop.frame.height) for crop in crops])))
    size = size_with_area(1 if square else aspect, resolution**2, STEP)
    crops = [replace(crop, frame=_fit_frame(crop, size, scene_size)) for crop in crops]
    for crop in crops:
        check_exposed(crop, scene_size)
    notes = (dab_note(dabs),) if dabs else ()
    return Window(np.broadcast_to(scenes, (count, *scenes.shape[1:])), tuple(crops), size, task, notes)


def resized(window: Window, size: Size) -> Window:
    """The window at another size of nearly its shape. Its frames follow, so that nothing is stretched."""
    if size == window.size:
        return window
    crops = (replace(crop, frame=_fit_frame(crop, size, window.scene_size)) for crop in window.crops)
    return replace(window, crops=tuple(crops), size=size)


def _protects(protect: torch.Tensor | None, scene: Size) -> list[np.ndarray | None]:
    masks = [] if protect is None else list(mask_batch(protect, "protect mask"))
    if all(is_placeholder(mask) for mask in masks):
        return [None]
    check_aspect(size_of(masks[0]), scene, "protect mask", "scene")
    return [np.ascontiguousarray(mask) for mask in masks]


def _with_things(
    protects: list[np.ndarray | None], in_front: np.ndarray | None, scene: Size
) -> list[np.ndarray | None]:
    if in_front is None:
        return protects
    check_aspect(size_of(in_front[0]), scene, "picture on which things in front were clicked", "scene")
    count = batch_length(protect_masks=len(protects), placed_scenes=len(in_front))
    pairs = ((protects[index % len(protects)], in_front[index % len(in_front)]) for index in range(count))
    return [things if own is None else np.maximum(stretch(own, size_of(things)), things) for own, things in pairs]


def check_exposed(crop: Crop, scene: Size) -> None:
    for region in crop.regions:
        if crop.protect is not None and not crop.exposed(region.box, scene)[region.shape].any():
            raise InputError(
                f"The protect mask covers the whole placement at {region.box}, so nothing could appear there. "
                "Move the placement, or invert the protect mask: white is what stays."
            )


def _reach_bounds(regions: tuple[Region, ...], reach: float) -> Box:
    return Box.union(region.bounds(reach) for region in regions)


def _neighbours(regions: list[Region], reach: float) -> list[tuple[Region, ...]]:
    """Regions whose reaches may meet share a crop, so that one model pass sees how they shade each other."""
    groups: list[tuple[Region, ...]] = []
    for region in regions:
        group: tuple[Region, ...] = (region,)
        while near := [g for g in groups if (_reach_bounds(g, reach) & _reach_bounds(group, reach)).area]:
            groups = [other for other in groups if other not in near]
            group = sum(near, ()) + group
        groups.append(group)
    return groups


def _wanted_frame(regions: tuple[Region, ...], reach: float, scene: Size) -> Box:
    bounds = _reach_bounds(regions, reach)
    frame = bounds.grown(CONTEXT * sqrt(bounds.area))
    return _placed(
        frame, (min(max(frame.width, MIN_FRAME), scene[0]), min(max(frame.height, MIN_FRAME), scene[1])), scene
    )


def _fit_frame(crop: Crop, size: Size, scene: Size) -> Box:
    """The crop's frame with exactly the window's aspect, inside the scene unless that would cut the reach."""
    needed = crop.bounds.clipped(scene)
    scale = max(crop.frame.width / size[0], crop.frame.height / size[1])
    scale = min(scale, scene[0] / size[0], scene[1] / size[1])
    scale = max(scale, needed.width / size[0], needed.height / size[1])
    return _placed(needed, (round(size[0] * scale), round(size[1] * scale)), scene)


def _placed(box: Box, size: Size, scene: Size) -> Box:
    """A box of `size` centred on `box`, then slid onto the scene; or centred on the scene, if it is the larger."""

    def start(near: int, far: int, side: int, limit: int) -> int:
        return min(max((near + far - side) // 2, 0), limit - side) if side <= limit else (limit - side) // 2

    return Box(start(box.x, box.right, size[0], scene[0]), start(box.y, box.bottom, size[1], scene[1]), *size)


def _stack(arrays: list[np.ndarray]) -> torch.Tensor:
    return torch.from_numpy(np.stack(arrays).astype(np.float32, copy=False))
