"""`edit`: for models that take an instruction and several images. The window comes first, then the views."""

from dataclasses import replace
from math import sqrt

import torch

from ...arrays import Size, size_with_area
from ...errors import InputError
from ...imaging.mark import marked
from ...imaging.window import STEP, Window, resized
from ...vision.subject import Subject, View
from ..dialect import Dialect, counted
from ..plan import Plan, Request
from ..presets import Preset
from .edit_prompts import Layout, generation_prompt, insertion_prompt, removal_prompt
from .paste import drafting, first_view, pasted_window
from .view_panel import MAIN_SHARES, main_pixels, panel_of
from .views import MARGIN, on_white, photo_share, size_for, views_to_show

MEGAPIXEL = 1024 * 1024  # what the official graphs scale each picture to
# Attention costs the square of all pixels together. Several views repeat much of each other, so they get fewer.
SEVERAL_VIEWS = 0.75
PANEL_SHARES = 1 / 3, 1 / 2  # of a joined picture: the first that shows the main view large enough
WIDEST_JOINED = 1568 / 672  # the widest shape that Kontext was trained on


def insertion(preset: Preset, subject: Subject, window: Window, request: Request) -> Plan:
    dialect, room = preset.dialect, min(request.max_views, preset.dialect.images - 1)
    keep = request.pose == "keep" or (request.pose == "auto" and not (subject.is_person and room))
    if not (keep or room):
        raise InputError("With a free pose the model sees the subject only in its views. Give it two images or more.")
    first = first_view(window, subject, request.view) if keep or request.view else None
    views = views_to_show(subject, room, first) if room else []
    if dialect.view_sizes == "joined":
        window, size, wanted = _joined_sizes(window, views[0], request)
        for_stitch, image = _shown(window, subject, dialect, keep, request)
        panel, views = panel_of(views, size, wanted, droppable=not subject.is_person)
        beside = size[1] == window.size[1] and _fits_beside(window.size, size[0])
        references = [torch.cat([image, panel.expand(len(image), -1, -1, -1)], dim=2 if beside else 1)]
        first_part, second_part = ("on the left", "on the right") if beside else ("at the top", "at the bottom")
        layout = replace(
            _layout(window, dialect), scene=f"the photo {first_part}", views=f"the panel {second_part}", joined=True
        )
    else:
        window = resized(window, dialect.rounded(window.size))
        for_stitch, image = _shown(window, subject, dialect, keep, request)
        references, layout = [image, *_pictures(views, dialect, request)], _layout(window, dialect, len(views))
    prompt = request.text(insertion_prompt(subject, layout, keep))
    bare = Plan("insertion", window.size, len(window.crops), prompt, (window.image,))
    return replace(
        bare, references=tuple(references), bare=bare, window=for_stitch, views=subject.named(views), drafted=keep
    )


def generation(preset: Preset, subject: Subject, size: Size, request: Request) -> Plan:
    dialect = preset.dialect
    views = views_to_show(subject, min(request.max_views, dialect.images))
    if dialect.view_sizes == "joined":
        sheet = size_with_area(size[0] / size[1], MEGAPIXEL * (request.view_megapixels or 1), STEP)
        wanted = 0 if request.view_megapixels else MEGAPIXEL * photo_share(views[0])
        panel, views = panel_of(views, sheet, wanted, droppable=not subject.is_person)
        references, shown = [panel], "the image"
    else:
        references, shown = _pictures(views, dialect, request), counted(dialect.image_name, 0, len(views))
    bare = Plan("subject", size, 1, request.text(generation_prompt(subject, Layout(views=shown))))
    return replace(bare, references=tuple(references), bare=bare, views=subject.named(views))


def removal(preset: Preset, window: Window, request: Request) -> Plan:
    window = resized(window, preset.dialect.rounded(window.size))
    for_stitch, image = _pointed_out(window, preset.dialect)
    prompt = request.text(removal_prompt(_layout(window, preset.dialect)))
    return Plan("removal", window.size, len(window.crops), prompt, (image,), window=for_stitch)


def _shown(
    window: Window, subject: Subject, dialect: Dialect, keep: bool, request: Request
) -> tuple[Window, torch.Tensor]:
    """The window for Stitch, and its image as the model sees it."""
    if not keep:
        return _pointed_out(window, dialect)
    return drafting(window, subject, request.view), pasted_window(window, subject, request.view)


def _pointed_out(window: Window, dialect: Dialect) -> tuple[Window, torch.Tensor]:
    return (window, window.image) if dialect.box_name else marked(window)


def _layout(window: Window, dialect: Dialect, views: int = 0) -> Layout:
    places = max(len(crop.regions) for crop in window.crops)
    return Layout(
        scene="the photo" if dialect.view_sizes == "joined" else dialect.image_name,
        views=counted(dialect.image_name, 1, views) if views else "",
        boxes=dialect.box_name and counted(dialect.box_name, 0, places),
        several=places > 1,
    )


def _pictures(views: list[View], dialect: Dialect, request: Request) -> list[torch.Tensor]:
    usual = len(views) if dialect.view_sizes == "full" or len(views) == 1 else SEVERAL_VIEWS
    pictures: list[torch.Tensor] = []
    for view in views:
        pixels, margin = (request.view_megapixels or usual) / len(views), MARGIN
        if not (pictures or request.view_megapixels or dialect.view_sizes == "even"):
            share = photo_share(view)
            pixels = min(max(pixels, share * MARGIN**2), 1)
            margin = min(MARGIN, sqrt(pixels / share)) if share else MARGIN
        pictures.append(on_white(view, size_for(view, pixels * MEGAPIXEL, dialect.multiple), margin))
    return pictures


def _joined_sizes(window: Window, main: View, request: Request) -> tuple[Window, Size, float]:
    """The window and its panel's size, which together have 1 MP at most, and the pixels that the main view should get.

    The result is sampled at the window's size, so that it lies where the window does in the joined picture.
    """
    (width, height), area = window.size, window.size[0] * window.size[1]
    if request.view_megapixels:
        return window, _panel_size(window.size, request.view_megapixels * MEGAPIXEL / area), 0
    # The official graph would lay the view's whole photo beside the window, at the same height.
    photo = main.origin.size[0] / main.origin.size[1] if main.origin else 0
    wanted = photo_share(main) * min(2 * area, MEGAPIXEL) * photo / (photo + width / height)
    for share in PANEL_SHARES:
        room = MEGAPIXEL * (1 - share)
        size = window.size if area <= room else size_with_area(width / height, room, STEP)
        panel = _panel_size(size, share / (1 - share))
        if main_pixels(main, panel, MAIN_SHARES[0]) >= wanted:
            break
    return resized(window, size), panel, wanted


def _panel_size(window: Size, ratio: float) -> Size:
    """With `ratio` times the window's area."""
    across, down = (max(round(side * ratio / STEP), 4) * STEP for side in window)
    return (across, window[1]) if _fits_beside(window, across) else (window[0], down)


def _fits_beside(window: Size, panel_width: int) -> bool:
    return (window[0] + panel_width) / window[1] <= WIDEST_JOINED
