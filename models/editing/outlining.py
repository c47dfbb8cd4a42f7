"""All that the editors ask of the networks. Questions and answers are plain data, since they cross processes."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..arrays import Size, size_of, to_bytes, to_float
from ..imaging.box import Box
from ..imaging.outlines import LIMIT, best_in_box, box_prompt, propose, tidied
from ..imaging.pixels import grow, mix, ramp, stretch
from ..io.disk_cache import DiskCache
from ..networks import Networks
from ..networks.download import Release
from ..networks.networks import Prompt
from ..networks.residence import Residence
from ..vision import Click, Subject, read_references, things_in_front
from ..vision.clicks import check_clicks, read_boxes, read_clicks, read_numbered_clicks
from ..vision.cutout.correcting import clicked_parts, corrected
from ..vision.cutout.outline import SKETCH_SIDE, Outline
from ..vision.kinds import Kind, subject_of
from ..vision.reference_photos import Reference, with_boxes, with_clicks
from .shown_pictures import PictureFile, ShownScene, described, outline_of, reference_file, stored, view_of

QUICK_SIDE = 768  # of the picture in which a correction is first shown
KEPT_SUBJECTS = 3
KEPT_ANSWERS = 64  # of SAM, about 0.5 MB each
_loading = threading.Lock()


@dataclass(frozen=True)
class LaneResidence(Residence):
    """SAM cannot serve two threads, so each lane has networks of its own."""

    lane: str = ""


class LaneNetworks(Networks):
    def _summoned(self, release: Release) -> Any:
        with _loading:  # transformers patches torch while it builds a model
            return super()._summoned(release)


class RememberingNetworks(LaneNetworks):
    """Each click comes with all that were made before it, for which SAM has answered already."""

    _embedding: list[torch.Tensor] | None = None

    def outlines(self, embedding: list[torch.Tensor], prompts: Sequence[Prompt]) -> tuple[torch.Tensor, torch.Tensor]:
        if embedding is not self._embedding:
            self._embedding, self._answers = embedding, lru_cache(KEPT_ANSWERS)(partial(super().outlines, embedding))
        logits, quality = self._answers(tuple(map(tuple, prompts)))
        return logits.clone(), quality.clone()


class Outliner:
    """One thread's. `temp` is the folder that the browser can fetch pictures from."""

    def __init__(self, lane: str, folders: list[str], cache: str, temp: str) -> None:
        device = torch.device("cpu")
        residence = LaneResidence(device, Networks(device=device).residence.dtype, lane)
        kind = RememberingNetworks if lane == "quick" else LaneNetworks
        self.networks = kind([Path(one) for one in folders], residence=residence, cache=DiskCache(Path(cache)))
        self.temp = Path(temp)
        self._references = lru_cache(1)(self._read)
        self._subject = lru_cache(KEPT_SUBJECTS)(self._cut_out)
        self._embedding = lru_cache(KEPT_SUBJECTS)(self._embed)

    def cutouts(self, photos: list[list[str]], **settings: Any) -> dict[str, Any]:
        """Load References' rough views. Their outlines are kept on disk, where a run finds them."""
        subject = self._subject(_files(photos), **settings)
        return {"views": [described(self.temp, one) for one in subject.sketches], "notes": subject.notes}

    def cutout(self, photos: list[list[str]], number: int, **settings: Any) -> dict[str, Any]:
        """One of those views, finished."""
        return described(self.temp, self._subject(_files(photos), **settings).view_for((1, 1), number))

    def correction(self, photo: list[str], view: Any, clicks: str, box: str) -> dict[str, Any]:
        """Roughly what clicks make of the `view` that a photo had, or of a new box. SAM looks at each photo once."""
        (file,) = _files([photo])
        (pixels, size), embedding = reference_file(file, QUICK_SIDE), self._embedding(file)
        whole, cells, points = Box(0, 0, *size), (SKETCH_SIDE // 4,) * 2, read_clicks(clicks)
        check_clicks(points, size, file.path.name)
        matte = np.zeros(pixels.shape[:2], np.float32)
        if view and not box:
            old = view_of(self.temp, view)
            matte = ramp(Outline((2 * old.matte - 1) * LIMIT, old.box).over(whole, size_of(matte)), -1, 1)
        before = logits = (2 * stretch(matte, cells) - 1) * np.float32(LIMIT)
        for _, drawn in read_boxes(box)[-1:]:
            inside = drawn.on_picture(size)
            logits = tidied(best_in_box(propose(self.networks, embedding, [box_prompt(inside, size)]), inside, size))
        logits = clicked_parts(corrected(self.networks, embedding, logits, whole, points), whole, points)
        changed = stretch(grow((logits > 0) != (before > 0), 2).astype(np.float32), size_of(matte))
        found = ramp(Outline(logits, whole).over(whole, size_of(matte)), -1, 1)
        return {"outline": outline_of(mix(matte, found, changed), whole)}

    def front(self, file: list[str], size: Size, margins: list[float], clicks: str) -> dict[str, Any]:
        """The protect mask of what was clicked in a scene."""
        scene = ShownScene(_files([file])[0], (size[0], size[1]), (margins[0], margins[1]))
        pixels, given = to_float(scene.pixels()), read_clicks(clicks)
        check_clicks(given, scene.size, "the scene")
        spots = (one.pixel.rescaled(scene.size, size_of(pixels)) for one in given)
        points = [Click(spot.x, spot.y, one.adds) for spot, one in zip(spots, given, strict=True)]
        protect = things_in_front(torch.from_numpy(pixels), points, networks=self.networks)[0].numpy()
        return {"file": stored(self.temp, to_bytes(protect)), "outline": outline_of(protect, Box(0, 0, *scene.size))}

    def _read(self, files: tuple[PictureFile, ...]) -> list[Reference]:
        return read_references(one.path for one in files)

    def _cut_out(self, files: tuple[PictureFile, ...], kind: Kind, face: int, clicks: str, drawn_boxes: str) -> Subject:
        references = with_clicks(
            with_boxes(self._references(files), read_boxes(drawn_boxes)), read_numbered_clicks(clicks)
        )
        return subject_of(references, self.networks, kind, face=face, compare_ready=True)

    def _embed(self, file: PictureFile) -> list[torch.Tensor]:
        return self.networks.embed(reference_file(file, QUICK_SIDE)[0], SKETCH_SIDE)


def _files(photos: list[list[str]]) -> tuple[PictureFile, ...]:
    return tuple(PictureFile(Path(path), stamp) for path, stamp in photos)
