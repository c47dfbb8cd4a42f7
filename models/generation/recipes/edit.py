"""`edit`: for models that take an instruction and several images. The window comes first, then the views."""

from dataclasses import replace
from math import ceil

import torch

from ...arrays import Size, size_of
from ...imaging.box import Box
from ...imaging.mark import marked
from ...imaging.pasting.cutout_layer import stood_in
from ...imaging.window import STEP, Window
from ...vision.subject import Subject, View
from ..plan import Plan, Request
from ..presets import Preset
from .paste import first_view, pasted_window
from .views import on_white, size_for, views_to_show

MEGAPIXEL = 1024 * 1024
# Attention costs the square of all pixels together. Several views repeat much of each other, so they get fewer.
ONE_VIEW, SEVERAL_VIEWS = 1.0, 0.75
QWEN_IMAGES = 3  # the most that its text encoder is given

KEEP = (
    "In {scene}, {pasted} roughly pasted into the photo. It is the {name} from {views}. Make it belong in the scene: "
    "match the light and colour, blend its edges, and add its shadow and any reflection. Keep its position, size, pose "
    "and every detail. Change nothing else in {scene}."
)
FREE = (
    "Put the {name} from {views} into {scene}, inside {outline} red outline, as large as fits there. Pose and light it "
    "to suit the scene, with its shadow and any reflection. Keep its shape, colours and every detail. Remove the red "
    "outline. Change nothing else in {scene}."
)
KEEP_PERSON = (
    "In {scene}, {pasted} roughly pasted into the photo. It is the {name} from {views}. Make them belong in the scene: "
    "match the light and colour, blend the edges, and add their shadow. Keep their position and size, and exactly "
    "their face and hair. Change nothing else in {scene}, and no other person."
)
FREE_PERSON = (
    "Add the {name} from {views} to {scene}, inside {outline} red outline, at a natural size beside the other people. "
    "Keep exactly their face and hair. Their clothes and pose may change to suit the scene. Light them as the scene is "
    "lit, with their shadow. Remove the red outline. Change nothing else in {scene}, and no other person."
)
REMOVE = (
    "Remove what is inside {outline} red outline, together with its shadow and any reflection, and show what was "
    "behind it. Remove the red outline. Change nothing else."
)
JOINED = " Show only the photo on the left."
GENERATE = "A new picture of the {name} from {views}, with its exact shape, colours and details."
GENERATE_PERSON = "A new picture of the {name} from {views}, with exactly their face and hair."


def insertion(preset: Preset, subject: Subject, window: Window, request: Request) -> Plan:
    name, several = subject.name or "subject", any(len(crop.regions) > 1 for crop in window.crops)
    keep = request.pose == "keep" or (request.pose == "auto" and not subject.is_person)
    first = first_view(window, subject, request.view) if keep or request.view else None
    views = views_to_show(subject, _count(preset, request, others=1), first)
    for_stitch, image = (window, pasted_window(window, subject, request.view)) if keep else marked(window)
    if preset.form == "joined":
        panel = _panel(views, request, window.size[1]).expand(len(image), -1, -1, -1)
        references: tuple[torch.Tensor, ...] = (torch.cat([image, panel], dim=2),)
        scene, shown = "the photo on the left", "the white panel on the right"
    else:
        references = image, *_pictures(views, request)
        scene, shown = _images(preset, 1, 1), _images(preset, 2, len(views))
    kept, free = (KEEP_PERSON, FREE_PERSON) if subject.is_person else (KEEP, FREE)
    instruction = (kept if keep else free).format(
        name=name,
        scene=scene,
        views=shown,
        pasted=f"{'each' if several else 'the'} {name} was",
        outline="each" if several else "the",
    )
    prompt = request.text(instruction + JOINED * (preset.form == "joined"))
    bare = Plan("insertion", window.size, len(window.crops), prompt, (window.image,))
    return replace(bare, references=references, bare=bare, window=for_stitch, views=subject.named(views), drafted=keep)


def generation(preset: Preset, subject: Subject, size: Size, request: Request) -> Plan:
    views, joined = views_to_show(subject, _count(preset, request, others=0)), preset.form == "joined"
    shown = "the image" if joined else _images(preset, 1, len(views))
    instruction = GENERATE_PERSON if subject.is_person else GENERATE
    bare = Plan("subject", size, 1, request.text(instruction.format(name=subject.name or "subject", views=shown)))
    references = (_panel(views, request, size[1]),) if joined else _pictures(views, request)
    return replace(bare, references=references, bare=bare, views=subject.named(views))


def removal(preset: Preset, window: Window, request: Request) -> Plan:
    for_stitch, image = marked(window)
    outline = "each" if any(len(crop.regions) > 1 for crop in window.crops) else "the"
    prompt = request.text(REMOVE.format(outline=outline))
    return Plan("removal", window.size, len(window.crops), prompt, (image,), window=for_stitch)


def _count(preset: Preset, request: Request, others: int) -> int:
    return min(request.max_views, QWEN_IMAGES - others) if preset.form == "qwen" else request.max_views


def _budget(views: list[View], request: Request) -> float:
    return MEGAPIXEL * (request.view_megapixels or (ONE_VIEW if len(views) == 1 else SEVERAL_VIEWS))


def _pictures(views: list[View], request: Request) -> tuple[torch.Tensor, ...]:
    return tuple(on_white(view, size_for(view, _budget(views, request) / len(views))) for view in views)


def _panel(views: list[View], request: Request, height: int) -> torch.Tensor:
    """The views on one sheet. Kontext takes one image, and beside this the window keeps its own coordinates."""

    def cell(columns: int) -> Size:
        """No wider than the budget allows, or than the widest view needs."""
        row = height // ceil(len(views) / columns)
        widest = max(row * view.matte.shape[1] / view.matte.shape[0] for view in views)
        return max(round(min(_budget(views, request) / height / columns, widest) / STEP), 2) * STEP, row

    def smallest_view(columns: int) -> int:
        return min(stood_in(Box(0, 0, *cell(columns)), size_of(view.matte)).area for view in views)

    columns = max(range(1, len(views) + 1), key=smallest_view)
    width, row = cell(columns)
    panel = torch.ones(1, height, columns * width, 3)
    for index, view in enumerate(views):
        panel[(0, *Box(index % columns * width, index // columns * row, width, row).slices)] = on_white(
            view, (width, row)
        )
    return panel


def _images(preset: Preset, first: int, count: int) -> str:
    """'image 2, image 3 and image 4'."""
    *others, last = (
        f"{'Picture' if preset.form == 'qwen' else 'image'} {number}" for number in range(first, first + count)
    )
    return f"{', '.join(others)} and {last}" if others else last
