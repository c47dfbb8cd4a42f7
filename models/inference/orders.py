"""An insertion or a removal in terms of files, and all that can be checked of it without decoding a picture."""

from dataclasses import dataclass, field
from pathlib import Path

from ..arrays import Size
from ..errors import InputError
from ..imaging.box import Box
from ..imaging.tensors import check_aspect
from ..io.reading import read_header
from ..io.writing import check_not_an_input, format_for
from ..vision import Click
from ..vision.clicks import check_clicks
from ..vision.depth import Near
from ..vision.kinds import Kind
from ..vision.reference_photos import reference_files
from .jobs import JobOptions

LAYER_FILES = "subject", "shadow", "effects"


@dataclass(frozen=True)
class SubjectPhotos:
    """All that decides a subject's cut-outs. Boxes and clicks are each for a photo, counted from 1."""

    paths: tuple[Path, ...]
    boxes: tuple[tuple[int, Box], ...] = ()
    clicks: tuple[tuple[int, Click], ...] = ()
    kind: Kind = "object"
    face: int = 0

    def files(self) -> list[Path]:
        """The photos and their masks."""
        return [file for pair in reference_files(self.paths).items() for file in pair if file]


@dataclass(frozen=True)
class Front:
    """What must not change: a mask, the things that are clicked, and what a depth map shows to be nearer."""

    protect: Path | None = None
    clicks: tuple[Click, ...] = ()
    depth: Path | None = None
    near: Near = "auto"
    step_back: float = 0


@dataclass(frozen=True)
class Order:
    scene: Path
    output: Path
    boxes: tuple[Box, ...] = ()
    mask: Path | None = None  # in place of the boxes
    front: Front = field(default_factory=Front)
    subject: SubjectPhotos | None = None  # none: a removal
    name: str = ""
    model: tuple[str, str | None] | None = None  # and its base
    options: JobOptions = field(default_factory=JobOptions)
    restore: bool = False
    layers: bool = False  # as PNG files beside the output
    save_protect: Path | None = None

    def layer_files(self) -> list[Path]:
        return [self.output.with_name(f"{self.output.stem}-{part}.png") for part in LAYER_FILES if self.layers]

    def outputs(self) -> list[Path]:
        return [self.output, *self.layer_files(), *filter(None, [self.save_protect])]

    def inputs(self) -> list[Path]:
        own = self.scene, self.mask, self.front.protect, self.front.depth
        return [*filter(None, own), *(self.subject.files() if self.subject else ())]

    def check(self) -> None:
        size, bits = read_header(self.scene)
        format_for(self.output, size, bits, layered=True)
        inputs, outputs = self.inputs(), self.outputs()
        for file in outputs:
            check_not_an_input(file, inputs)
        for file in self.layer_files():
            format_for(file, size, bits)
        if self.save_protect:
            format_for(self.save_protect, size)
            if len({file.resolve() for file in outputs}) < len(outputs):
                raise InputError("--save-protect and --output name the same file. Give the mask another name.")
        self._check_places(size)

    def _check_places(self, size: Size) -> None:
        placement = self.options.placement
        placement.check(size)
        for box in self.boxes:
            placement.moved_to(box).check(size)
        check_clicks(self.front.clicks, size, "the scene")
        for file, role in ((self.mask, "mask"), (self.front.protect, "protect mask"), (self.front.depth, "depth map")):
            if file:
                check_aspect(read_header(file)[0], size, f"{role} {file.name}", "scene")
