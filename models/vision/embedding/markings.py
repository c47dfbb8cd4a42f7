"""Lettering and other fine markings, which an encoder at 224 px cannot read, and sees the same in a mirror."""

from dataclasses import dataclass

import numpy as np

from ...arrays import resize, size_of
from ...imaging.pixels import grey, shrink, stretch
from ...opencv import cv2
from .descriptors import Sighting

SIDE = 448  # of a square with the area at which an object is looked at, whatever its own size
MOST = 1200  # features
RATIO = 0.85  # Lowe's test, loosely, since letters repeat themselves
NEAR, WITNESSES = 8, 3  # of a match's nearest matches, so many must lie where it says
SLACK, STRETCH = 3, 0.3  # how far off they may be: pixels, and a share of their distance
FEW = 40  # features, which is what a plain object is taken to have


@dataclass(frozen=True, eq=False)
class Markings:
    """SIFT's features. Places and frames are complex numbers; a frame holds a feature's size and direction."""

    places: np.ndarray
    frames: np.ndarray
    descriptors: np.ndarray  # N×128, of length 1

    @staticmethod
    def of(one: Sighting) -> "Markings":
        box = one.box.clipped(size_of(one.image))
        size = max(round(box.width * SIDE / box.area**0.5), 8), max(round(box.height * SIDE / box.area**0.5), 8)
        pixels = resize(grey(np.ascontiguousarray(one.image[box.slices])), size)
        inside = None if one.matte is None else shrink(stretch(one.matte[box.slices], size) > 0.5, 3).view(np.uint8)
        points, descriptors = cv2.SIFT_create(MOST, contrastThreshold=0.02).detectAndCompute(
            cv2.normalize(pixels, None, 0, 255, cv2.NORM_MINMAX), inside
        )
        if descriptors is None:
            descriptors = np.empty((0, 128), np.float32)
        return Markings(
            np.array([complex(*point.pt) for point in points]),
            np.array([point.size * np.exp(1j * np.radians(point.angle)) for point in points]),
            np.sqrt(descriptors / descriptors.sum(1, keepdims=True).clip(1)),  # Arandjelović and Zisserman's RootSIFT
        )


def share_found(view: Markings, picture: Markings) -> float:
    """The share of a view's features that are in the picture, each among the same neighbours as in the view."""
    if min(len(view.places), len(picture.places)) <= NEAR:
        return 0
    distances = np.sqrt((2 - 2 * view.descriptors @ picture.descriptors.T).clip(0))
    best, second = np.partition(distances, 1, axis=1)[:, :2].T
    ours = np.flatnonzero(best < RATIO * second)
    theirs = distances[ours].argmin(1)
    here, there = (places[:, None] - places for places in (view.places[ours], picture.places[theirs]))
    turns = picture.frames[theirs] / view.frames[ours]
    agrees = np.abs(here * turns[:, None] - there) < SLACK + STRETCH * np.abs(there)
    agrees &= np.abs(here) > SLACK  # SIFT gives one place several directions
    nearest = np.argsort(np.where(np.abs(here) > SLACK, np.abs(here), np.inf), axis=1)[:, :NEAR]
    return float((np.take_along_axis(agrees, nearest, 1).sum(1) >= WITNESSES).sum() / max(len(view.places), FEW))
