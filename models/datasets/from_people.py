"""From img2dataset's output, or any folder of photos, to AddMe's examples and the paper's statistics."""

import json
import tarfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa

from ..arrays import to_float
from ..errors import InputError, MissingModelError
from ..io.charts import chart
from ..io.disk_cache import DiskCache
from ..io.documents import write_text
from ..io.photo_names import names_a_photo
from ..io.progress import progress_bar
from ..io.reading import read_reduced
from ..networks import Networks
from ..vision.people.face import face_cutout
from ..vision.people.face_finding import find_faces
from ..vision.people.person import find_people, pair_up
from .captions import Captioner, caption_of, load_captioner
from .examples import SIDES, Dataset, Example, Part, finish_dataset, rows_of, write_part
from .held_out import Share
from .resuming import MIN_EXAMPLES, PART, TooFewError, part_once, resumable

SIDE = 512  # the paper's short side; a photo is kept at up to twice this
MIN_FACE = 32  # pixels across, in a photo of that size
CLEAR = 0.75  # the detector's confidence; below it a face is mostly turned away, and shows no identity


@dataclass
class Statistics:
    faces_per_photo: Counter[int] = field(default_factory=Counter)
    confidence: Counter[float] = field(default_factory=Counter)  # to two places

    @property
    def photos(self) -> int:
        return self.faces_per_photo.total()

    def stored(self) -> dict[str, Any]:
        return {"faces_per_photo": list(self.faces_per_photo.items()), "confidence": list(self.confidence.items())}

    @staticmethod
    def of(parts: Sequence[Part]) -> "Statistics":
        total = Statistics()
        for part in parts:
            for name, counts in part.statistics.items():
                getattr(total, name).update(dict(counts))
        return total

    def write(self, folder: Path) -> None:
        counts = {name: dict(sorted(getattr(self, name).items())) for name in ("faces_per_photo", "confidence")}
        write_text(folder / "statistics.json", json.dumps({"photos": self.photos} | counts, indent=2))
        with_faces = {count: photos for count, photos in self.faces_per_photo.items() if count}
        with chart(folder / "statistics.png", (10, 4), columns=2) as (left, right):
            left.bar(list(with_faces), 100 * np.divide(list(with_faces.values()), sum(with_faces.values())))
            left.set(xlabel="faces in the photo", ylabel="% of the photos with a face")
            left.xaxis.get_major_locator().set_params(integer=True)
            right.bar(list(self.confidence), list(self.confidence.values()), width=0.009)
            right.set(xlabel="the detector's confidence", ylabel="faces")


def people_dataset(
    folder: Path, output: Path, captioner: str | None, held_out: float, seed: int, skipped: list[str]
) -> Dataset:
    """An unfinished one is finished, from the photos that the folder had when it was begun."""
    networks, describe = Networks(cache=DiskCache(None)), load_captioner(captioner) if captioner else None
    order = {"people": str(folder.resolve()), "captioner": captioner, "held-out": held_out, "seed": seed}
    made = {"source": folder.resolve().name, "backgrounds": "none", "captions": captioner or "text files"}

    def write(number: int, names: list[str], photos_before: int) -> Part:
        statistics, reasons = Statistics(), list[str]()
        files = [folder / name for name in names]
        examples = people_examples(files, photos_before, networks, describe, statistics, reasons)
        part = write_part(output, number, examples, Share(held_out, seed))
        return replace(part, skipped=reasons, statistics=statistics.stored())

    with resumable(output, order, partial(_plan, folder)) as plan, progress_bar("Making examples") as progress:
        parts, photos = list[Part](), 0
        for number, names in enumerate(plan):
            parts.append(part_once(output, number, partial(write, number, names, photos)))
            photos += Statistics.of(parts[-1:]).photos
            skipped += parts[-1].skipped
            progress(number + 1, len(plan))
        if (count := sum(part.counts[side] for part in parts for side in SIDES)) < MIN_EXAMPLES:
            raise TooFewError(
                f"Too few people: the {photos} photos in {folder} gave {count} faces that are {MIN_FACE} px wide "
                f"and have a body, and a dataset needs {MIN_EXAMPLES} at the very least. {' '.join(skipped[:1])}"
            )
        Statistics.of(parts).write(output)
        finish_dataset(output, parts, made | {"seed": seed, "faces": True})
    return Dataset.open(output)


def people_examples(
    files: Sequence[Path],
    photos_before: int,
    networks: Networks,
    captioner: Captioner | None,
    statistics: Statistics,
    skipped: list[str],
) -> Iterator[Example]:
    """One for each face that is large and clear enough and has a body. Those of one photo are one group."""
    with TemporaryDirectory() as scratch:
        for source, path in (one for file in files for one in _photos_in(file, Path(scratch), skipped)):
            group = photos_before + statistics.photos + 1
            try:
                examples = list(_examples_in(path, source, group, networks, captioner, statistics))
            except MissingModelError:
                raise
            except InputError as error:
                examples = []
                skipped.append(str(error).replace(str(path), source))
            yield from examples


def _plan(folder: Path) -> Iterator[list[str]]:
    """The files of each part: some photos, or one shard."""
    for are_photos, files in groupby(_sources(folder), lambda one: names_a_photo(one.name)):
        names, size = [str(one.relative_to(folder)) for one in files], PART if are_photos else 1
        yield from (names[first : first + size] for first in range(0, len(names), size))


def _examples_in(
    path: Path, source: str, group: int, networks: Networks, captioner: Captioner | None, statistics: Statistics
) -> Iterator[Example]:
    pixels = read_reduced(path, SIDE)[0]
    faces, image = find_faces(pixels, networks), to_float(pixels)
    statistics.faces_per_photo[len(faces)] += 1
    statistics.confidence.update(round(face.confidence, 2) for face in faces)
    if usable := [face for face in faces if face.box.width >= MIN_FACE and face.confidence >= CLEAR]:
        caption = caption_of(path, image, captioner)
        for face, person in pair_up(faces, find_people(pixels, networks)).items():
            if face in usable:
                yield Example(group, source, image, person, (face_cutout(image, face.box),), None, caption, "person")


def _sources(folder: Path) -> list[Path]:
    """Photos, and img2dataset's shards. Beside a shard of another kind, a Parquet file only lists it."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    tables = [
        one
        for one in files
        if one.suffix == ".parquet" and not (one.with_suffix(".tar").exists() or one.with_suffix("").is_dir())
    ]
    return [one for one in files if names_a_photo(one.name) or one.suffix == ".tar"] + tables


def _photos_in(file: Path, scratch: Path, skipped: list[str]) -> Iterator[tuple[str, Path]]:
    """Each photo's name, and a file that holds it, with its caption beside it. No name in a shard becomes a path."""
    if names_a_photo(file.name):
        yield str(file).encode(errors="replace").decode(), file
        return
    try:
        for key, picture, caption in _in_tar(file) if file.suffix == ".tar" else _in_parquet(file):
            (scratch / "photo.jpg").write_bytes(picture)
            (scratch / "photo.txt").write_bytes(caption)
            yield f"{file}: {key}", scratch / "photo.jpg"
    except (tarfile.TarError, pa.ArrowException) as error:
        skipped.append(f"{file} is damaged or unfinished ({error}).")


def _in_tar(file: Path) -> Iterator[tuple[str, bytes, bytes]]:
    with tarfile.open(file, "r:") as archive:
        for key, members in groupby((one for one in archive if one.isfile()), lambda one: one.name.rsplit(".", 1)[0]):
            parts = {one.name: stream.read() for one in members if (stream := archive.extractfile(one))}
            yield from (
                (key, data, parts.get(f"{key}.txt", b""))
                for name, data in parts.items()
                if names_a_photo(Path(name).name)
            )


def _in_parquet(file: Path) -> Iterator[tuple[str, bytes, bytes]]:
    for row in rows_of(file):
        if picture := row.get("jpg") or row.get("png") or row.get("webp"):
            yield row.get("key", ""), picture, (row.get("caption") or "").encode()
