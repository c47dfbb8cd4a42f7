"""Load References, Subject From Images and Preview Subject."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import comfy.model_management
import numpy as np
import torch
from comfy_api.latest import io, ui

from ..models.errors import InputError
from ..models.imaging.box import Box
from ..models.imaging.pixels import to_float
from ..models.imaging.reading import list_photos
from ..models.imaging.tensors import batch_length, image_batch, mask_batch
from ..models.vision import Networks, Reference, Subject, make_subject, read_references
from ..models.vision.references import MAX_REFERENCES, check_count, with_boxes
from .boxes import boxes_by_image
from .feedback import progress_bar
from .folders import confined, model_folders, photo_path
from .sockets import SubjectType, schema, subject_input

SLOTS = 16
NETWORK_MEMORY = 1536 * 2**20  # DINOv2 and SAM with their activations


def _growing(name: str, template: io.Input, least: int) -> io.Input:
    names = [f"{template.id}_{number}" for number in range(1, SLOTS + 1)]
    return io.Autogrow.Input(name, io.Autogrow.TemplateNames(template, names, min=least), optional=not least)


def _common_inputs() -> list[io.Input]:
    box = io.BoundingBox.Input("box", socketless=False, tooltip="Corrects a wrong pick: a box around the subject.")
    return [
        io.String.Input("name", default="", optional=True, tooltip="What it is, for the prompt: 'red backpack'."),
        _growing("boxes", box, 0),
        io.String.Input(
            "box_photos",
            default="",
            optional=True,
            advanced=True,
            tooltip="Which photo each box is on, as Preview Subject numbers them: '2, 5'. Empty: box_1 is on photo 1.",
        ),
    ]


def _subject_output() -> io.Output:
    return SubjectType.Output("subject", tooltip="The cut-out views.")


class LoadReferences(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            "Load References",
            "subject",
            "Reads photos of one thing, of any sizes, and cuts out what they share.",
            inputs=[
                io.String.Input(
                    "photos",
                    multiline=True,
                    default="",
                    placeholder="One photo or folder a line, in ComfyUI's input folder",
                    tooltip=f"One photo or folder a line, in ComfyUI's input folder; up to {MAX_REFERENCES} photos.",
                ),
                *_common_inputs(),
            ],
            outputs=[_subject_output()],
        )

    @classmethod
    def fingerprint_inputs(cls, photos: str | None = None, **_: Any) -> Any:
        """A changed, added or removed file reruns the node. Names from another node are not known yet."""
        try:
            stats = [(str(file), file.stat()) for file in _files(photos or "")]
        except (InputError, OSError):
            return float("nan")
        return str([(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats])

    @classmethod
    def execute(cls, photos: str, name: str = "", boxes: Any = None, box_photos: str = "") -> io.NodeOutput:
        return io.NodeOutput(_subject(read_references(_files(photos)), name, boxes or {}, box_photos))


class SubjectFromImages(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            "Subject From Images",
            "subject",
            "Makes a subject from images in the graph. A mask or alpha is used if there is one, either way round.",
            inputs=[
                _growing("images", io.Image.Input("image", tooltip="A photo of the subject, or a batch or list."), 1),
                _growing("masks", io.Mask.Input("mask", tooltip="For the image of the same number."), 0),
                *_common_inputs(),
                io.Combo.Input(
                    "white_is",
                    options=["auto", "subject", "background"],
                    default="auto",
                    optional=True,
                    advanced=True,
                    tooltip="What white means in the masks. Set it only if Preview Subject shows the background.",
                ),
            ],
            outputs=[_subject_output()],
            is_input_list=True,  # or a list of photos would make as many subjects
        )

    @classmethod
    def execute(
        cls,
        images: Any,
        masks: Any = None,
        name: Any = ("",),
        boxes: Any = None,
        box_photos: Any = ("",),
        white_is: Any = ("auto",),
    ) -> io.NodeOutput:
        pictures = {
            slot: [one for batch in batches for one in image_batch(batch, f"image_{slot}")]
            for slot, batches in _slots(images)
        }
        mattes = {
            slot: [one for batch in batches for one in mask_batch(batch, f"mask_{slot}")]
            for slot, batches in _slots(masks)
        }
        for slot in mattes.keys() - pictures.keys():
            raise InputError(
                f"mask_{slot} is connected, but image_{slot} is not. A mask goes with the image of its number."
            )
        check_count(sum(map(len, pictures.values())))

        references = []
        for slot, group in pictures.items():
            own: list[np.ndarray | None] = [*mattes.get(slot, [])] or [None]
            if batch_length(images=len(group), masks=len(own)) > len(group):
                raise InputError(f"mask_{slot} holds {len(own)} masks for one image. Give one mask an image.")
            references += [
                Reference.of(f"image_{slot}", one, own[n % len(own)], white_is[0]) for n, one in enumerate(group)
            ]
        first_boxes = {key: values[0] for key, values in (boxes or {}).items()}
        return io.NodeOutput(_subject(references, name[0], first_boxes, box_photos[0]))


class PreviewSubject(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            "Preview Subject",
            "subject",
            "Shows the numbered cut-outs, to check that the right thing was found in each photo.",
            inputs=[subject_input()],
            outputs=[
                io.Image.Output("sheet", tooltip="The picture that the node shows."),
                io.Image.Output("views", is_output_list=True, tooltip="Each view at its own size."),
                io.Mask.Output("mattes", is_output_list=True, tooltip="Each view's matte; white is the subject."),
            ],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, subject: Subject) -> io.NodeOutput:
        sheet = torch.from_numpy(to_float(subject.sheet()))[None]
        views = [torch.tensor(view.image)[None] for view in subject.views]
        mattes = [torch.tensor(view.matte)[None] for view in subject.views]
        return io.NodeOutput(sheet, views, mattes, ui=ui.PreviewImage(sheet, cls=cls))


def _files(photos: str) -> list[Path]:
    names = [line for line in photos.splitlines() if line.strip()]
    if not names:
        raise InputError(
            "No photos are named. Press 'upload photos', or type a folder that is in ComfyUI's input folder."
        )
    return [confined(file) for file in list_photos(map(photo_path, names))]


def _slots(growing: dict[str, Any] | None) -> Iterable[tuple[int, Any]]:
    """The connected inputs of a growing group, by number."""
    return sorted(
        ((int(key.rsplit("_", 1)[1]), value) for key, value in (growing or {}).items()), key=lambda item: item[0]
    )


def _subject(references: list[Reference], name: str, boxes: dict[str, Any], box_photos: str) -> Subject:
    references = with_boxes(references, _numbered_boxes(boxes, box_photos))
    device = comfy.model_management.get_torch_device()
    if any(reference.matte is None for reference in references):
        comfy.model_management.free_memory(NETWORK_MEMORY, device)
    return make_subject(references, name, Networks(model_folders(), device), progress_bar())


def _numbered_boxes(boxes: dict[str, Any], box_photos: str) -> list[tuple[int, Box]]:
    """Each box with its photo. A detector's lists for a batch run on over the following photos, best box first."""
    slots, numbers = list(_slots(boxes)), [int(number) for number in re.findall(r"\d{1,6}", box_photos)]
    if slots and numbers and len(numbers) != len(slots):
        raise InputError(
            f"box_photos names {len(numbers)} photos for {len(slots)} boxes. Give one number for each box."
        )
    return [
        ((numbers[index] if numbers else slot) + offset, found[0])
        for index, (slot, value) in enumerate(slots)
        for offset, found in enumerate(boxes_by_image(value))
        if found
    ]
