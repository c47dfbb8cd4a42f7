"""A benchmark's samples, and the folder that an evaluation lives in."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..imaging.box import Box
from ..io.documents import Format
from ..io.photo_names import photos_by_stem

FORMAT = Format("an evaluation", 1, "Take it out, or evaluate into a new folder.")
SAMPLES = "samples.json"


@dataclass(frozen=True)
class Sample:
    """One picture to make. Files are named in full, or from the evaluation's folder."""

    name: str  # of its result's file
    subject: str  # samples of one subject are not independent
    noun: str  # what the subject is: "backpack"
    references: list[str]  # cut-outs with alpha, or photos of a person
    photos: list[str]  # the references as they were shot
    real: str  # the photo that the sample was made from
    prompt: str = ""
    scene: str = ""  # none: the picture is generated from the prompt
    mask: str = ""
    box: list[int] | None = None  # around the mask: x, y, width and height
    has_truth: bool = False  # `real` is the right answer
    is_person: bool = False
    variant: str = ""  # samples are also averaged by this

    @property
    def place(self) -> Box | None:
        return Box(*self.box) if self.box else None


@dataclass(frozen=True)
class Evaluation:
    folder: Path
    about: dict[str, Any]  # the benchmark, its data and remarks
    samples: list[Sample]

    @staticmethod
    def open(folder: Path) -> "Evaluation":
        if not (folder / SAMPLES).is_file():
            raise InputError(f"{folder} holds no evaluation. Make one with `scenemate evaluate`.")
        stated = FORMAT.read(folder / SAMPLES)
        with FORMAT.expected(folder / SAMPLES):
            return Evaluation(folder, stated["about"], [Sample(**one) for one in stated["samples"]])

    def save(self) -> None:
        FORMAT.write(self.folder / SAMPLES, {"about": self.about, "samples": list(map(asdict, self.samples))})

    def file(self, name: str) -> Path:
        return self.folder / name

    def methods(self) -> list[str]:
        return sorted(path.parent.name for path in self.folder.glob("results/*/method.json"))

    def results(self, method: str) -> dict[str, Path]:
        """By sample. Another tool's stay where they are."""
        own = self.folder / "results" / method
        folder = Path(FORMAT.read(own / "method.json").get("folder", own))
        files = photos_by_stem(folder)
        return {one.name: files[one.name.lower()] for one in self.samples if one.name.lower() in files}
