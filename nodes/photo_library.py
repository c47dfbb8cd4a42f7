"""Photo Library and Find Recurrences."""

import hashlib
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import folder_paths
import torch
from comfy_api.latest import io

from ..models.arrays import for_networks, size_of
from ..models.errors import InputError
from ..models.imaging.tensors import image_batch
from ..models.io.photo_names import stamp_of
from ..models.io.progress import silent
from ..models.networks import Networks
from ..models.recurrence import Catalogue, Library, Query, find, forget_photos, index_photos
from ..models.recurrence.added_views import enriched, most_different, sheet_of
from ..models.recurrence.finding import Found
from ..models.recurrence.store.analysing import SIDE
from ..models.recurrence.store.annotations import read_annotations
from ..models.recurrence.store.indexing import Changes, is_unchanged
from ..models.recurrence.store.scanning import scan
from ..models.recurrence.verdicts import overruled, photo_names
from ..models.vision import Encoder, Reference, Subject
from ..models.vision.embedding.encoder import DEFAULT
from ..models.vision.reference_photos import with_boxes
from .host import sockets
from .host.bounding_boxes import box_for_each
from .host.feedback import as_image, node_progress, pictured, shown
from .host.folders import confined, photo_folders, photo_path
from .host.hosted_networks import networks
from .host.renaming import named

MATCHES = 25  # shown on the sheet, and chosen from
LISTED = 5  # skipped files that a note names; the summary has them all


class _Watch:
    """Counts the times that a library's file was deleted or changed behind the node, whose result is then stale."""

    def __init__(self) -> None:
        self._stamps, self._changes = dict[Path, str](), 0

    def note(self, file: Path) -> None:
        self._stamps[file] = stamp_of(file.stat())

    def changes(self) -> int:
        intact = {file: stamp for file, stamp in self._stamps.items() if is_unchanged(str(file), stamp)}
        self._stamps, self._changes = intact, self._changes + len(self._stamps) - len(intact)
        return self._changes


_watch = _Watch()


class PhotoLibrary(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Photo Library",
            "library",
            "Indexes the objects in your photos. It looks at each photo once, and resumes if you cancel.",
            inputs=[
                io.String.Input(
                    "photos",
                    multiline=True,
                    default="",
                    placeholder="One folder a line. Empty: ComfyUI's input folder and your photo folders",
                    tooltip="One folder a line: in ComfyUI's input folder, or in one that extra_model_paths.yaml lists "
                    "under scenemate_photos. Empty takes all of those.",
                ),
                sockets.encoder_input(),
                *(
                    io.String.Input(name, default="", optional=True, advanced=True, tooltip=tooltip)
                    for name, tooltip in (
                        ("annotations", "Boxes to use: COCO's .json or Open Images' .csv, in a photo folder."),
                        ("name", "Of the file in user/scenemate. Empty shares one with all workflows on this encoder."),
                    )
                ),
                io.Boolean.Input(
                    "forget_missing",
                    default=False,
                    optional=True,
                    advanced=True,
                    tooltip="Forget the photos in these folders that are out of reach, as if their drive were gone for "
                    "good. No file is touched.",
                ),
            ],
            outputs=[
                sockets.LibraryType.Output("library", tooltip="For Find Recurrences."),
                io.String.Output("summary", tooltip="What changed, and each file that was skipped."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, photos: str | None = None, annotations: str | None = None, **_: Any) -> Any:
        """A changed, added or removed file reruns the node. Folders from another node are not known yet."""
        if photos is None:
            return float("nan")
        try:
            roots = _roots(photos) + ([photo_path(annotations)] if annotations and annotations.strip() else [])
            return hashlib.sha256(ascii((scan(roots, confined, silent).files, _watch.changes())).encode()).hexdigest()
        except (InputError, OSError):
            return float("nan")

    @classmethod
    def execute(
        cls,
        photos: str,
        encoder: Encoder = DEFAULT,
        annotations: str = "",
        name: str = "",
        forget_missing: bool = False,
    ) -> io.NodeOutput:
        roots, boxes = _roots(photos), read_annotations(photo_path(annotations)) if annotations.strip() else None
        library = Library.open(_file(name.strip() or encoder.fingerprint), encoder, create=True)
        forgotten = forget_photos(library, roots, only_missing=True) if forget_missing else 0
        changes = index_photos(library, roots, boxes, networks(), node_progress(), confined)
        changes.removed += forgotten
        _watch.note(library.file)
        if changes.skipped and not changes.added + changes.unchanged + changes.away:
            raise InputError(f"No photo could be read. {changes.skipped[0]}")
        summary = "\n".join([changes.summary(), *changes.skipped])
        return io.NodeOutput(Catalogue.read(library, roots), summary, ui=shown([changes.counts()], _notes(changes)))


class FindRecurrences(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Find Recurrences",
            "library",
            "Finds an object's other views in your photos, and adds the most different sure ones to the subject.",
            inputs=[
                sockets.LibraryType.Input("library", tooltip="From Photo Library."),
                sockets.subject_input(optional=True),
                io.Image.Input("image", optional=True, tooltip="In place of a subject: one photo of the object."),
                sockets.box_input("Which object of the image is meant. Without it, the main one that recurs."),
                io.Int.Input("views", default=3, min=0, max=16, optional=True, tooltip="The most views to add."),
                io.String.Input(
                    "name", default="", optional=True, tooltip="What it is, for the prompt: 'red backpack'."
                ),
                _verdict_input("accept", "Doubtful matches that are the object, and may become views."),
                _verdict_input("reject", "Matches that are not the object."),
            ],
            outputs=[
                sockets.SubjectType.Output("subject", tooltip="With the new views; as it was, if none was found."),
                io.Image.Output("sheet", tooltip="The sure and the doubtful matches, with their similarities."),
                io.Int.Output("count", tooltip="How many photos surely show the object."),
            ],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, name: str = "", **inputs: Any) -> io.NodeOutput:
        return named(name, lambda: cls._search(**inputs), inputs)

    @classmethod
    def _search(
        cls,
        library: Catalogue,
        subject: Subject | None = None,
        image: torch.Tensor | None = None,
        box: Any = None,
        views: int = 3,
        accept: str = "",
        reject: str = "",
    ) -> io.NodeOutput:
        loaded, encoder = networks(), library.library.encoder
        source: Subject | Reference
        if subject is not None and image is None:
            source, found = subject, find(library, Query.of_subject(subject, encoder, loaded), MATCHES)
        elif image is not None and subject is None:
            source, found = _from_image(library, image, box, loaded)
        else:
            raise InputError("Connect either a subject or an image, to say what to look for.")
        listed = [*found.doubtful, *found.matches]
        names = dict(zip(listed, photo_names([confined(one.path) for one in listed], _real_folders()), strict=True))
        proposed, (found, accepted, unknown) = found, overruled(found, names, accept, reject)
        present = [match for match in found.matches if not match.is_away]
        chosen = most_different(library, replace(found, matches=present), views, accepted)
        subject, chosen = enriched(source, chosen, library, loaded, node_progress())

        notes = [] if listed else [f"By {encoder.name}, no other photo in the library shows this object."]
        if found.doubtful and not found.matches:
            notes.append("No match is sure, so no view was added. Accept those that show your object, and run again.")
        if away := len(found.matches) - len(present):
            notes.append(f"{away} matches could not be used: their drive is not connected.")
        if unknown:
            notes.append(f"'{unknown[0]}' is accepted or rejected, but is not among the matches.")
        report = f"In {len(found.matches)} other photos; {len(chosen)} views added; {len(found.doubtful)} doubtful"
        sheet = sheet_of(found, encoder.name, chosen)
        numbers = {one: number for number, one in enumerate([*found.matches, *found.doubtful], 1)}  # as on the sheet
        rows = [
            {"number": numbers.get(one), "name": name, "similarity": one.similarity, "sure": one in proposed.matches}
            for one, name in names.items()
        ]
        ui = pictured(cls, sheet) | shown([report], notes) | {"scenemate_matches": rows}
        return io.NodeOutput(subject, as_image(sheet), len(found.matches), ui=ui)


def _verdict_input(name: str, meaning: str) -> io.Input:
    tooltip = f"{meaning} Press the buttons on the node, or name one photo a line."
    return io.String.Input(
        name, multiline=True, default="", optional=True, advanced=True, placeholder=name, tooltip=tooltip
    )


def _notes(changes: Changes) -> list[str]:
    notes = [f"{changes.away_sentence()} To forget them, turn on forget_missing."] * bool(changes.away)
    for problem in changes.skipped[:LISTED]:  # the node is too narrow for whole paths
        for folder in _real_folders():
            problem = problem.replace(f"{folder}{os.sep}", "")
        notes.append(f"Skipped: {problem}")
    more = len(changes.skipped) - LISTED
    return notes + [f"{more} more were skipped. The summary names them all."] * (more > 0)


def _real_folders() -> list[Path]:
    return [folder.resolve() for folder in photo_folders()]


def _from_image(library: Catalogue, image: torch.Tensor, box: Any, loaded: Networks) -> tuple[Reference, Found]:
    pictures = image_batch(image, "image")
    if len(pictures) > 1:
        raise InputError(f"The image is a batch of {len(pictures)}. For several photos, connect Subject From Images.")
    (given,), reference = box_for_each(box, 1), Reference.of("the image", pictures[0])
    reduced = for_networks(pictures[0], 2 * SIDE)
    found = find(
        library, Query.of_photo(reduced, size_of(pictures[0]), given, library.library.encoder, loaded), MATCHES
    )
    if given:
        return with_boxes([reference], [(1, given)])[0], found
    origin = found.query.origins[0]
    return replace(reference, near=origin[1]) if origin and reference.matte is None else reference, found


def _roots(photos: str) -> list[Path]:
    """The output folder is searched only if it is named: what the pack made is no true view."""
    names = [line for line in photos.splitlines() if line.strip()]
    return [photo_path(name) for name in names] or [folder for folder in photo_folders()[:-1] if folder.is_dir()]


def _file(name: str) -> Path:
    name = name.removesuffix(".sqlite")
    if not re.fullmatch(r"\w[\w -]{0,80}", name):
        raise InputError(f"The library's name is '{name}'. It is no path: use letters, digits, spaces and hyphens.")
    folder = Path(folder_paths.get_user_directory(), "scenemate")
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{name}.sqlite"
