"""Load References, Subject From Images and Preview Subject."""

from typing import Any, get_args

import numpy as np
import torch
from comfy_api.latest import io

from ..models.errors import InputError
from ..models.imaging.tensors import batch_length, image_batch, mask_batch
from ..models.vision import Reference, Subject, read_references
from ..models.vision.clicks import numbered_by, read_boxes, read_numbered_clicks
from ..models.vision.kinds import Kind, subject_of
from ..models.vision.reference_photos import MAX_REFERENCES, check_count, reference_files, with_boxes, with_clicks
from .host.drawn_boxes import loaded_images
from .host.editor_pictures import views_shown
from .host.feedback import as_image, node_progress, pictured, shown
from .host.folders import listed_name, named_photos, photos_stamp
from .host.hosted_networks import networks
from .host.renaming import named
from .host.slots import by_number, growing, image_slots, numbered_boxes
from .host.sockets import IN_GRAPH, SubjectType, photos_input, schema, subject_input, whole


def _common_inputs() -> list[io.Input]:
    box = io.BoundingBox.Input(
        "box", socketless=False, tooltip="Corrects a wrong pick: a box around the subject or the face."
    )
    return [
        io.String.Input("name", default="", optional=True, tooltip="What it is, for the prompt: 'red backpack'."),
        io.Combo.Input(
            "kind",
            options=list(get_args(Kind)),
            default="object",
            optional=True,
            tooltip="A person keeps their face, and takes their clothes and pose from the prompt. Different things "
            "are cut out each by itself.",
        ),
        whole("face", 0, 0, 99, "For a person, in photos with several faces: which, from the left. 0 is the largest."),
        growing("boxes", box, 0),
        io.String.Input(
            "box_photos",
            default="",
            optional=True,
            advanced=True,
            tooltip="Which photo each box is on: '2, 5'. Empty: the photo that it was drawn on.",
        ),
    ]


def _clicks_input() -> io.Input:
    return io.String.Input(
        "clicks",
        multiline=True,
        default="",
        optional=True,
        advanced=True,
        placeholder="Clicks that add and remove: 2: +120,340 -80,95",
        tooltip="Corrects a cut-out. '2: +120,340 -80,95' adds what is at the first pixel of photo 2, and removes what "
        "is at the second. Use a line for each photo.",
    )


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
                photos_input(f"Up to {MAX_REFERENCES} photos.", advanced=True),
                *_common_inputs(),
                _clicks_input(),
                io.String.Input(
                    "drawn_boxes",
                    multiline=True,
                    default="",
                    optional=True,
                    advanced=True,
                    placeholder="Boxes around the subject: 2: 40,60,300,420",
                    tooltip="The boxes that you draw: a photo's name or number, then x, y, width and height.",
                ),
            ],
            outputs=[_subject_output()],
            hidden=IN_GRAPH,
        )

    @classmethod
    def fingerprint_inputs(cls, photos: str | None = None, **_: Any) -> Any:
        return photos_stamp(photos)

    @classmethod
    def execute(
        cls,
        photos: str,
        boxes: Any = None,
        box_photos: str = "",
        name: str = "",
        clicks: str = "",
        drawn_boxes: str = "",
        **about: Any,
    ) -> io.NodeOutput:
        def make() -> io.NodeOutput:
            files = named_photos(photos)
            references, names = read_references(files), [listed_name(file) for file in reference_files(files)]
            linked = numbered_boxes(by_number(boxes), box_photos, references, loaded_images(cls.hidden), {})
            boxed = with_boxes(references, read_boxes(numbered_by(names, drawn_boxes)) + linked)
            return _subject(boxed, clicks=numbered_by(names, clicks), **about)

        return named(name, make, photos_stamp(photos), boxes, box_photos, clicks, drawn_boxes, about)


class SubjectFromImages(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            "Subject From Images",
            "subject",
            "Makes a subject from images in the graph. A mask or alpha is used if there is one, either way round.",
            inputs=[
                growing("images", io.Image.Input("image", tooltip="A photo of the subject, or a batch or list."), 1),
                growing(
                    "masks",
                    io.Mask.Input("mask", tooltip="For the image that it was made from, or else that of its number."),
                    0,
                ),
                *_common_inputs(),
                io.Combo.Input(
                    "white_is",
                    options=["auto", "subject", "background"],
                    default="auto",
                    optional=True,
                    advanced=True,
                    tooltip="What white means in the masks. Set it only if Preview Subject shows the background.",
                ),
                _clicks_input(),
            ],
            outputs=[_subject_output()],
            hidden=IN_GRAPH,
            is_input_list=True,  # or a list of photos would make as many subjects
        )

    @classmethod
    def execute(cls, name: Any = ("",), **inputs: Any) -> io.NodeOutput:
        slots = [image_slots(cls.hidden, group) for group in ("masks", "boxes")]
        return named(name[0], lambda: cls._cut_out(**inputs), inputs, slots)

    @classmethod
    def _cut_out(
        cls,
        images: Any,
        masks: Any = None,
        boxes: Any = None,
        box_photos: Any = ("",),
        white_is: Any = ("auto",),
        **about: Any,
    ) -> io.NodeOutput:
        pictures = {
            slot: [one for batch in batches for one in image_batch(batch, f"image_{slot}")]
            for slot, batches in by_number(images).items()
        }
        check_count(sum(map(len, pictures.values())))
        mattes: dict[int, list[np.ndarray | None]] = {}
        for slot, image in image_slots(cls.hidden, "masks").items():
            if image not in pictures:
                raise InputError(f"mask_{slot} is connected, but image_{slot} is not. Each mask needs its image.")
            mattes[image] = [one for batch in by_number(masks)[slot] for one in mask_batch(batch, f"mask_{slot}")]

        references: list[Reference] = []
        first_photos = {}
        for slot, group in pictures.items():
            own, first_photos[slot] = mattes.get(slot, [None]), len(references) + 1
            if batch_length(images=len(group), masks=len(own)) > len(group):
                raise InputError(f"There are {len(own)} masks for image_{slot}, which is one image. Give one.")
            references += [
                Reference.of(f"image_{slot}", one, own[index % len(own)], white_is[0])
                for index, one in enumerate(group)
            ]
        known = {slot: first_photos.get(image, image) for slot, image in image_slots(cls.hidden, "boxes").items()}
        given = {slot: values[0] for slot, values in by_number(boxes).items()}
        boxed = with_boxes(references, numbered_boxes(given, box_photos[0], references, {}, known))
        return _subject(boxed, **{name: values[0] for name, values in about.items()})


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
        sheet = subject.sheet()
        views = [torch.tensor(view.image)[None] for view in subject.views]
        mattes = [torch.tensor(view.matte)[None] for view in subject.views]
        return io.NodeOutput(
            as_image(sheet), views, mattes, ui=pictured(cls, sheet) | views_shown(subject, range(1, len(views) + 1))
        )


def _subject(references: list[Reference], kind: Kind = "object", face: int = 0, clicks: str = "") -> io.NodeOutput:
    references = with_clicks(references, read_numbered_clicks(clicks))
    subject = subject_of(references, networks(), kind, "", face, node_progress(), compare_ready=True)
    report = [f"{number}: {one.label}" for number, one in enumerate(references, 1)]
    return io.NodeOutput(subject, ui=shown([", ".join(report)], subject.notes) | views_shown(subject))
