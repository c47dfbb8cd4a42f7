"""`edit`: for models that take an instruction and several images. The window comes first, then the views."""

import numpy as np
import torch

from ...imaging.box import Size
from ...imaging.pixels import grow
from ...imaging.window import Window
from ...vision.subject import Subject, View
from ..plan import Plan, Request
from .paste import pasted_window
from .views import on_white, size_for

MEGAPIXEL = 1024 * 1024
# Attention costs the square of all pixels together. Several views repeat much of each other, so they get fewer.
ONE_VIEW, SEVERAL_VIEWS = 1.0, 0.75
MARK = (1.0, 0.0, 0.0)

KEEP = (
    "In image 1, {pasted} roughly pasted into the photo. {shown} the same {name}. Make it belong in the scene: match "
    "the light and colour, blend its edges, and add its shadow and any reflection. Keep its position, size, pose and "
    "every detail. Change nothing else in image 1."
)
FREE = (
    "Put the {name} from {views} into image 1, inside {outline} red outline, as large as fits there. Pose and light it "
    "to suit the scene, with its shadow and any reflection. Keep its shape, colours and every detail. Remove the red "
    "outline. Change nothing else in image 1."
)
GENERATE = "A new picture of the {name} from {views}, with its exact shape, colours and details."


def insertion(subject: Subject, window: Window, request: Request) -> Plan:
    name, several = subject.name or "subject", any(len(crop.regions) > 1 for crop in window.crops)
    if request.pose == "keep":
        pasted = subject.view_for(window.crops[0].regions[0].box.size, request.view)
        views = subject.most_different(request.max_views, pasted)
        image = pasted_window(window, subject, request.view)
        instruction = KEEP.format(
            pasted=f"each {name} was" if several else f"the {name} was",
            shown=f"{_images(2, len(views)).capitalize()} {'show' if len(views) > 1 else 'shows'}",
            name=name,
        )
    else:
        views = subject.most_different(request.max_views)
        image = _marked(window)
        instruction = FREE.format(name=name, views=_images(2, len(views)), outline="each" if several else "the")
    references = image, *_pictures(views, request)
    return Plan("insertion", window.size, len(window.crops), request.text(instruction), references, (window.image,))


def generation(subject: Subject, size: Size, request: Request) -> Plan:
    views = subject.most_different(request.max_views)
    instruction = GENERATE.format(name=subject.name or "subject", views=_images(1, len(views)))
    return Plan("subject", size, 1, request.text(instruction), _pictures(views, request))


def _pictures(views: list[View], request: Request) -> tuple[torch.Tensor, ...]:
    megapixels = request.view_megapixels or (ONE_VIEW if len(views) == 1 else SEVERAL_VIEWS)
    return tuple(on_white(view, size_for(view, megapixels * MEGAPIXEL / len(views))) for view in views)


def _marked(window: Window) -> torch.Tensor:
    """The window with a line along the inside of the placement's edge. The scene stays visible within it."""
    image, width = window.image.numpy().copy(), max(2, round(max(window.size) / 256))
    for one, placement in zip(image, window.mask.numpy() > 0.5, strict=True):
        beyond = np.pad(~placement, 1, constant_values=True)
        one[placement & grow(beyond, width)[1:-1, 1:-1]] = MARK
    return torch.from_numpy(image)


def _images(first: int, count: int) -> str:
    """'image 2, image 3 and image 4'."""
    *others, last = (f"image {number}" for number in range(first, first + count))
    return f"{', '.join(others)} and {last}" if others else last
