"""From a benchmark's folder of photos to its samples. What has to be worked out, such as cut-outs, goes in `inputs`."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, field
from itertools import islice, product
from pathlib import Path

import numpy as np

from ..arrays import Size, size_of
from ..datasets.backgrounds import WITH, WITHOUT, Target, backgrounds_from
from ..errors import InputError
from ..generation.reference_attention import MAX_VIEWS
from ..imaging.box import Box
from ..imaging.masks import box_mask, read_mask
from ..imaging.regions import find_regions
from ..imaging.tensors import check_aspect
from ..io.atomic import make_folder, new_folder
from ..io.documents import read_text
from ..io.mask_files import with_masks
from ..io.photo import Photo
from ..io.reading import list_photos, read_photo
from ..io.tables import SEPARATORS
from ..io.writing import write_photo
from ..networks import Networks
from ..vision import Reference, View, make_subject
from ..vision.people.person import find_people
from .samples import SAMPLES, Evaluation, Sample

CLASSES = "prompts_and_classes.txt"  # DreamBench's own file
LIVE = "cat", "dog"  # DreamBench's classes that get its second list of prompts
PERSON = "A person"
ACTIONS = (
    "wearing a rainbow scarf",
    "in a chef outfit",
    "wearing a yellow shirt",
    "in a firefighter outfit",
    "holding a glass of wine",
    "baking cookies",
    "reading a book",
    "holding a piece of cake",
)
ADDME_SCENES = 500  # the paper's
MASK_SCALES = 0.75, 1, 1.25  # the paper gives none
INPAINTED = (
    "Objects with no `without` photos were removed by classical inpainting, which leaves a smear and the shadow."
)


@dataclass(frozen=True)
class Preparation:
    data: Path
    output: Path
    networks: Networks
    remarks: set[str] = field(default_factory=set)

    def kept(self, name: str, pixels: np.ndarray) -> str:
        make_folder(self.output / "inputs")
        write_photo(self.output / "inputs" / f"{name}.png", Photo.of(pixels))
        return f"inputs/{name}.png"

    def mask(self, name: str, box: Box, size: Size) -> str:
        return self.kept(f"{name}-mask", box_mask(size, [[box]])[0].numpy())

    def cut_outs(self, name: str, folder: Path) -> tuple[list[Path], list[View], list[str]]:
        """A subject's photos, their views, and the files of those. A photo's `-mask` file is its matte."""
        masks = with_masks(list_photos([folder]))
        references = [
            Reference.of(str(file), read_photo(file).srgb(), read_mask(mask)[0].numpy() if mask else None, "subject")
            for file, mask in masks.items()
        ]
        views = list(make_subject(references, networks=self.networks).views)
        files = [self.kept(f"{name}-{n}-view", np.dstack([one.image, one.matte])) for n, one in enumerate(views, 1)]
        return list(masks), views, files

    def subjects(self) -> Iterator[tuple[Path, str, str]]:
        """Each subject's folder, a name that any file system takes, and its class."""
        folders = sorted(path for path in self.data.glob("*") if path.is_dir() and path.name[0] != ".")
        if not folders:
            raise InputError(f"{self.data} must hold a folder for each subject, and holds none.")
        lines = read_text(self.data / CLASSES).splitlines() if (self.data / CLASSES).exists() else []
        rows = (
            [cell.strip() for cell in next(csv.reader([line], delimiter=max(SEPARATORS, key=line.count)), [])]
            for line in lines
        )
        classes = {row[0]: row[1] for row in rows if len(row) > 1 and row[1]}
        for number, folder in enumerate(folders, 1):
            plain = re.sub(r"[\W_]+", " ", folder.name).strip()
            yield folder, f"{number:03d}-{plain[:40].replace(' ', '_')}", classes.get(folder.name, plain)


def insertion(work: Preparation) -> Iterator[Sample]:
    """ObjectMate's: each photo of an object in turn is the target, and three others are its references."""
    for folder, name, noun in work.subjects():
        is_paired = (folder / WITH).is_dir()
        photos, views, files = work.cut_outs(name, folder / WITH if is_paired else folder)
        if len(photos) < 2:
            raise InputError(
                f"{folder} has one photo, and so no reference for it. The benchmark has four of each object."
            )
        empty = {file.stem.lower(): file for file in list_photos([folder / WITHOUT])} if is_paired else {}
        for index, (photo, view) in enumerate(zip(photos, views, strict=True)):
            own, target = f"{name}-{index + 1}", Target.read(photo, view.box)
            if not is_paired:
                work.remarks.add(INPAINTED)
                scene, size = (
                    work.kept(f"{own}-scene", np.asarray(backgrounds_from("classical").make(target))),
                    size_of(target.image),
                )
            elif twin := empty.get(photo.stem.lower()):
                scene, size = str(twin), size_of(read_photo(twin).pixels)
                check_aspect(size, target.original, f"background {twin}", "photo")
            else:
                raise InputError(f"{folder / WITHOUT} has no background named {photo.stem}.")
            box, others = (
                view.box.rescaled(target.original, size),
                [(index + n) % len(photos) for n in range(1, len(photos))][:MAX_VIEWS],
            )
            yield Sample(
                own,
                folder.name,
                noun,
                [files[n] for n in others],
                [str(photos[n]) for n in others],
                str(photo),
                scene=scene,
                mask=work.mask(own, box, size),
                box=list(astuple(box)),
                has_truth=True,
            )


def dreambench(work: Preparation) -> Iterator[Sample]:
    """Each subject with each of the 25 prompts for its kind."""
    lists = [
        re.findall(r"'(.*\{1\}.*)'\.format", part) for part in read_text(work.data / CLASSES).split("prompt_list")[1:]
    ]
    if len(lists) != 2 or not all(lists):
        raise InputError(f"{work.data / CLASSES} lacks DreamBench's two lists of prompts. Use the data set's own file.")
    for folder, name, noun in work.subjects():
        photos, _, files = work.cut_outs(name, folder)
        for number, form in enumerate(lists[noun in LIVE], 1):
            prompt = form.replace("{0} ", "").replace("{1}", noun)
            real = str(photos[number % len(photos)])
            yield Sample(f"{name}-{number}", folder.name, noun, files, list(map(str, photos)), real, prompt)


def addme(work: Preparation) -> Iterator[Sample]:
    """Each scene with the plain prompt and with the paper's eight."""
    prompts = [PERSON, *(f"{PERSON} {action}" for action in ACTIONS)]
    for name, scene, face, mask, box, _ in _group_photos(work):
        for number, prompt in enumerate(prompts):
            yield _person(f"{name}-{number}", scene, face, prompt, mask, box, prompt)


def addme_masks(work: Preparation) -> Iterator[Sample]:
    """Each scene with the mask made narrower and wider, lower and higher. Its lower middle stays."""
    for name, scene, face, _, box, size in _group_photos(work):
        for number, (across, down) in enumerate(product(MASK_SCALES, repeat=2)):
            margin = (1 - across) * box.width / 2
            scaled = Box.between(
                box.x + margin, box.bottom - down * box.height, box.right - margin, box.bottom
            ).clipped(size)
            own = f"{name}-{number}"
            yield _person(
                own, scene, face, PERSON, work.mask(own, scaled, size), scaled, f"width {across}×, height {down}×"
            )


def _group_photos(work: Preparation) -> Iterator[tuple[str, Path, Path, str, Box, Size]]:
    """The faces go to the scenes in turn. In a scene with no mask, the largest person is replaced."""
    if not all((work.data / name).is_dir() for name in ("scenes", "faces")):
        raise InputError(f"{work.data} must hold the folders `scenes` and `faces`.")
    scenes, faces = with_masks(list_photos([work.data / "scenes"])), list_photos([work.data / "faces"])
    for number, (scene, mask) in enumerate(list(scenes.items())[:ADDME_SCENES]):
        name, pixels = f"{number + 1:03d}", read_photo(scene).srgb()
        size = size_of(pixels)
        if mask:
            box = Box.union(region.box for region in find_regions(read_mask(mask)[0].numpy(), size))
        elif people := find_people(pixels, work.networks):
            box = max(people, key=lambda one: one.area)
        else:
            work.remarks.add("Scenes with neither a mask nor a person were left out.")
            continue
        yield name, scene, faces[number % len(faces)], str(mask or work.mask(name, box, size)), box, size


def _person(name: str, scene: Path, face: Path, prompt: str, mask: str, box: Box, variant: str) -> Sample:
    given = {"prompt": prompt, "scene": str(scene), "mask": mask, "variant": variant}
    return Sample(
        name,
        scene.name,
        "person",
        [str(face)],
        [str(face)],
        str(scene),
        box=list(astuple(box)),
        is_person=True,
        has_truth=False,
        **given,
    )


PROTOCOLS: dict[str, Callable[[Preparation], Iterator[Sample]]] = {
    "insertion": insertion,
    "dreambench": dreambench,
    "addme": addme,
    "addme-masks": addme_masks,
}


def prepared(benchmark: str, data: Path, output: Path, limit: int, networks: Networks) -> Evaluation:
    """The evaluation in `output`, which is made if it is not there. `limit` is the most samples, or 0."""
    about = {"benchmark": benchmark, "data": str(data.resolve()), "limit": limit}
    if (output / SAMPLES).exists():
        evaluation = Evaluation.open(output)
        if changed := [key for key in about if evaluation.about[key] != about[key]]:
            raise InputError(
                f"{output} holds an evaluation whose {changed[0]} is {evaluation.about[changed[0]]}. Give another "
                "--output."
            )
        return evaluation
    if output.resolve().is_relative_to(data.resolve()):
        raise InputError(f"{output} lies in {data}, where it would be taken for a subject. Give another --output.")
    with new_folder(output) as unfinished:
        work = Preparation(data.resolve(), unfinished, networks)
        if not (samples := list(islice(PROTOCOLS[benchmark](work), limit or None))):
            raise InputError(f"{data} gave no sample. {' '.join(work.remarks)}")
        Evaluation(unfinished, about | {"remarks": sorted(work.remarks)}, samples).save()
    return Evaluation.open(output)
