"""Growing inputs, and which photo each mask or box on them is for."""

import re
from collections.abc import Sequence
from typing import Any

from comfy_api.latest import io

from ...models.errors import InputError
from ...models.imaging.box import Box
from ...models.vision import Reference
from .drawn_boxes import on_its_photo, with_pictures
from .graph import links_of, upstream

SLOTS = 16


def growing(name: str, template: io.Input, least: int) -> io.Input:
    tooltip = template.tooltip
    names = [f"{template.id}_{number}" for number in range(1, SLOTS + 1)]
    return io.Autogrow.Input(
        name, io.Autogrow.TemplateNames(template, names, min=least), optional=not least, tooltip=tooltip
    )


def by_number(group: dict[str, Any] | None) -> dict[int, Any]:
    """The connected inputs of a growing group, in order."""
    numbered = {int(name.rsplit("_", 1)[1]): value for name, value in (group or {}).items()}
    return dict(sorted(numbered.items()))


def image_slots(hidden: Any, group: str) -> dict[int, int]:
    """For each input of a group, the image that it is for: the one that it was made from, or else that of its number.

    Numbers alone would not do, since the frontend closes gaps: unplug mask_1, and mask_2 becomes mask_1.
    """
    links = links_of(hidden)
    images, others = (
        by_number({name: link[0] for name, link in links.items() if name.startswith(f"{prefix}.")})
        for prefix in ("images", group)
    )
    slots = {}
    for slot, source in others.items():
        origin = next((node for node in upstream(hidden, source) if node in images.values()), None)
        made_from = [number for number, node in images.items() if node == origin]
        slots[slot] = made_from[0] if len(made_from) == 1 else slot
    return slots if len(set(slots.values())) == len(slots) else {slot: slot for slot in others}


def numbered_boxes(
    boxes: dict[int, Any],
    box_photos: str,
    references: Sequence[Reference],
    files: dict[int, str],
    known: dict[int, int],
) -> list[tuple[int, Box]]:
    """Each box with its photo: as typed, or the one that it was drawn or found on, or `known`, or of its number.

    A detector's lists run on over a batch.
    """
    typed = [int(number) for number in re.findall(r"\d{1,6}", box_photos)]
    if boxes and typed and len(typed) != len(boxes):
        raise InputError(f"box_photos names {len(typed)} photos for {len(boxes)} boxes. Give one number for each box.")
    numbered = []
    for index, (slot, value) in enumerate(boxes.items()):
        for offset, (found, picture) in enumerate(with_pictures(value, None if typed else files.get(slot))):
            guess = (typed[index] if typed else known.get(slot, slot)) + offset
            if found and picture and not typed:
                numbered.append(on_its_photo(found[0], picture, references, guess, slot))
            elif found:
                numbered.append((guess, found[0]))
    return numbered
