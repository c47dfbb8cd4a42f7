"""What makes an evaluation's pictures: a paste, a model of ours, or a workflow. Or they are there already."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..generation.plan import Request
from ..imaging.masks import read_mask
from ..inference.jobs import Job, Sampling, generated, inserted
from ..io.atomic import make_folder
from ..io.photo import Photo
from ..io.photo_names import stamp_of
from ..io.progress import progress_bar
from ..io.reading import read_photo
from ..io.writing import write_photo
from ..networks import Networks
from ..vision import Subject, read_references
from ..vision.kinds import subject_of
from .samples import FORMAT, Evaluation, Sample

PASTE = "paste"
Subjects = Callable[[Sample], Subject]


@dataclass(frozen=True)
class Method:
    name: str
    about: dict[str, Any]  # whatever decides its pictures
    make: Callable[[Sample, int], Photo] | None  # from a sample and a seed


def subjects_of(evaluation: Evaluation, networks: Networks) -> Subjects:
    @lru_cache(8)
    def subject(files: tuple[str, ...], noun: str, is_person: bool) -> Subject:
        return subject_of(
            read_references(map(evaluation.file, files)), networks, "person" if is_person else "object", noun
        )

    return lambda one: subject(tuple(one.references), one.noun, one.is_person)


def our_model(model: str, base: str | None, evaluation: Evaluation, subjects: Subjects, networks: Networks) -> Method:
    """With the defaults of `scenemate insert` and `generate`."""

    @cache
    def diffusion() -> Any:
        from ..inference.checkpoints import load_model

        return None if model == PASTE else load_model(model, base)

    def make(one: Sample, seed: int) -> Photo:
        request, sampling = Request(one.prompt), Sampling(seed)
        if one.scene:
            scene = Photo(read_photo(evaluation.file(one.scene)).srgb())
            job = Job(scene.tensor(), read_mask(evaluation.file(one.mask)), request=request, sampling=sampling)
            return scene.with_pixels(inserted(job, subjects(one), diffusion(), networks)[0].image[0].numpy())
        if model == PASTE:
            raise InputError("A paste needs a scene, and this benchmark has prompts alone. Give a model.")
        return Photo.of(generated(subjects(one), diffusion(), request, sampling)[0][0].numpy())

    path = Path(model)
    name = (
        f"{path.resolve().parent.name}-{path.stem}"
        if path.name.startswith("step-")
        else path.name.removesuffix(".safetensors")
    )
    return Method(name, {"model": stamp_of(path.stat()) if path.is_file() else model, "base": base}, make)


def finished_results(folder: Path) -> Method:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    return Method(folder.resolve().name, {"folder": str(folder.resolve())}, None)


def run(method: Method, evaluation: Evaluation, seed: int) -> None:
    """Make the pictures that are missing. A sample's seed follows from its name alone."""
    folder = evaluation.folder / "results" / re.sub(r'[<>:"/\\|?*]', "_", method.name)
    about = method.about | ({"seed": seed} if method.make else {})
    if (folder / "method.json").exists() and evaluation.results(folder.name):
        earlier = FORMAT.read(folder / "method.json")
        if changed := [key for key in about if earlier.get(key) != about[key]]:
            raise InputError(
                f"{folder} holds the results of another {changed[0]}. Delete that folder to make them again, or "
                "give the file another name."
            )
    make_folder(folder)
    FORMAT.write(folder / "method.json", about)
    done = evaluation.results(folder.name)
    if method.make is None:
        if not done:
            (folder / "method.json").unlink()
            raise InputError(
                f"{about['folder']} has no picture that is named after a sample, such as "
                f"{evaluation.samples[0].name}.png."
            )
        return
    with progress_bar(method.name) as progress:
        for count, sample in enumerate((one for one in evaluation.samples if one.name not in done), len(done) + 1):
            own = int.from_bytes(hashlib.sha256(f"{seed} {sample.name}".encode()).digest()[:4], "big")
            write_photo(folder / f"{sample.name}.png", method.make(sample, own))
            progress(count, len(evaluation.samples))
