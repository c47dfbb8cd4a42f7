"""Carrying out orders. The last subject, model and scene are kept for the next."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import torch

from ..errors import InputError
from ..imaging import Composite, Window
from ..imaging.composite import Laid
from ..imaging.layered import sheets_of
from ..imaging.masks import box_mask, joined, read_mask
from ..imaging.split_layers import split_layers
from ..io.formats.psd import write_psd
from ..io.photo import Photo
from ..io.progress import Progress
from ..io.reading import read_photo
from ..io.writing import check_destination, write_photo
from ..networks import Networks
from ..vision import Subject, read_references, things_in_front
from ..vision.kinds import subject_of
from ..vision.reference_photos import with_boxes, with_clicks
from .jobs import Job, inserted_in, removed
from .orders import Front, Order, SubjectPhotos
from .steps import next_protect

if TYPE_CHECKING:
    from .diffusion_model import DiffusionModel

Made = TypeVar("Made")


@dataclass(frozen=True, eq=False)
class Outcome:
    photo: Photo
    recipe: str
    subject: Subject | None
    views: list[int]  # those that were used, from 1
    notes: tuple[str, ...]


@dataclass
class Workshop:
    networks: Networks = field(default_factory=Networks)
    _kept: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)

    def subject(self, photos: SubjectPhotos, progress: Progress | None = None) -> Subject:
        def cut_out() -> Subject:
            references = with_clicks(with_boxes(read_references(photos.paths), photos.boxes), photos.clicks)
            return subject_of(references, self.networks, photos.kind, face=photos.face, progress=progress)

        return self._last("subject", photos, cut_out)

    def carry_out(self, order: Order, before_writing: Callable[[], None] = lambda: None) -> Outcome:
        photo = self._last("scene", order.scene, lambda: read_photo(order.scene))
        check_destination(order.output, photo, layered=True)
        if order.save_protect:
            check_destination(order.save_protect, Photo(photo.pixels[:1, :1, :1].astype("u1")))
        outcome, laid = self._made(order, photo, before_writing)
        sheets = sheets_of(photo, outcome.photo, laid) if order.output.suffix.lower() == ".psd" else None
        del laid
        if sheets:
            write_psd(order.output, outcome.photo, sheets)
        else:
            write_photo(order.output, outcome.photo)
        return outcome

    def _made(self, order: Order, photo: Photo, before_writing: Callable[[], None]) -> tuple[Outcome, Sequence[Laid]]:
        """All but the output's own file, which is written once the masks and floats have been let go of."""
        mask = read_mask(order.mask) if order.mask else box_mask(photo.size, [order.boxes])
        protect = read_mask(order.front.protect, white_marks=True) if order.front.protect else None
        in_floats = order.model or order.restore or order.layers
        job = Job(photo.tensor() if in_floats else photo, mask, protect, **vars(order.options))
        job.window(None)  # a placement that cannot work is said before any network is loaded

        subject = self._in_profile(order.subject, photo) if order.subject else None
        subject = replace(subject, name=order.name.strip()) if subject and order.name.strip() else subject
        job = replace(job, protect=self._in_front(order.front, photo, mask, protect))
        diffusion = self._last("model", model, lambda: _loaded(*model)) if (model := order.model) else None
        scene, window = job.scene, job.window(diffusion)
        if subject:
            del job, mask, protect  # the window has what it needs of them
            result = inserted_in(window, order.options, subject, diffusion, self.networks)
        else:
            assert diffusion
            result = removed(job, diffusion, self.networks)
        notes = _restored(result, window, subject) if order.restore and subject else ()

        image = result.image[0].numpy()
        if image.dtype == photo.pixels.dtype and not photo.is_grey:
            flat = replace(photo, pixels=image)
        else:
            flat = photo.with_pixels(image)
        before_writing()
        _write_parts(order, scene, photo, result, window)
        views = [int(view) for view in result.views if view.isdigit()]
        recipe = diffusion.preset.recipe if diffusion else "paste"
        return Outcome(flat, recipe, subject, views, notes + result.notes), result.laid[0]

    def _in_profile(self, photos: SubjectPhotos, scene: Photo) -> Subject:
        colours = replace(scene, pixels=scene.pixels[:1, :1].copy())  # which does not hold on to the scene
        key = photos, scene.profile, scene.bits
        return self._last("recoloured", key, lambda: self.subject(photos).recoloured(colours.from_srgb))

    def _in_front(
        self, front: Front, scene: Photo, mask: torch.Tensor, protect: torch.Tensor | None
    ) -> torch.Tensor | None:
        if not front.clicks and not front.depth:
            return protect
        depth = read_photo(front.depth).tensor() if front.depth else None
        found = things_in_front(
            scene, front.clicks, depth, mask, near=front.near, step_back=front.step_back, networks=self.networks
        )
        return joined(found, [None if protect is None else protect[0].numpy()])

    def _last(self, kind: str, key: Hashable, make: Callable[[], Made]) -> Made:
        if kind not in self._kept or self._kept[kind][0] != key:
            self._kept.pop(kind, None)  # first, so that two are never held at once
            try:
                self._kept[kind] = key, make()
            except InputError as error:  # kept too, so that the next order does not try again
                self._kept[kind] = key, InputError(*error.args)
        if isinstance(failure := self._kept[kind][1], InputError):
            raise InputError(*failure.args)
        return self._kept[kind][1]


def _loaded(model: str, base: str | None) -> "DiffusionModel":
    from .checkpoints import load_model  # it needs diffusers, and a paste does not

    return load_model(model, base)


def _restored(result: Composite, window: Window, subject: Subject) -> tuple[str, ...]:
    from ..vision.restore.detail import restore_in_place

    places = [region.box for crop in window.crops for region in crop.regions]
    return tuple(restore_in_place(result.image[0].numpy(), places, subject, result.matte[0].numpy()))


def _write_parts(order: Order, scene: torch.Tensor | Photo, photo: Photo, result: Composite, window: Window) -> None:
    """The files that go with the output. It comes last, so that it is there only if they are."""
    if order.save_protect:
        write_photo(order.save_protect, Photo.of(next_protect(window, result)[0].numpy()))
    if order.layers:
        assert isinstance(scene, torch.Tensor)
        split = split_layers(scene, result.image, result.matte, result.shadow)
        for file, layer in zip(order.layer_files(), (split.subject, split.shadow, split.effects), strict=True):
            write_photo(file, photo.with_pixels(layer[0].numpy()))
