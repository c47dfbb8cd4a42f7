"""From img2dataset's output, or any folder of photos, to AddMe's examples and the paper's statistics."""

import json
import tarfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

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
from .examples import ROW_GROUP, Dataset, Example, write_dataset
from .from_library import MIN_EXAMPLES
from .held_out import Share

SIDE = 512  # the paper's short side; a photo is kept at up to twice this
MIN_FACE = 32  # pixels across, in a photo of that size
CLEAR = 0.75  # the detector's confidence; below it a face is mostly turned away, and shows no identity


@dataclass
class Statistics:
    photos: int = 0
    faces_per_photo: Counter[int] = field(default_factory=Counter)
    confidence: Counter[float] = field(default_factory=Counter)  # to two places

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
    networks, statistics = Networks(cache=DiskCache(None)), Statistics()
    examples = people_examples(folder, networks, load_captioner(captioner) if captioner else None, statistics, skipped)
    made = {"source": folder.resolve().name, "backgrounds": "none", "captions": captioner or "text files"}
    dataset = write_dataset(output, examples, Share(held_out, seed), made | {"seed": seed, "faces": True})
    statistics.write(output)
    return dataset


def people_examples(
    folder: Path, networks: Networks, captioner: Captioner | None, statistics: Statistics, skipped: list[str]
) -> Iterator[Example]:
    """One for each face that is large and clear enough and has a body. Those of one photo are one group."""
    files, made = _sources(folder), 0
    with progress_bar("Making examples") as progress, TemporaryDirectory() as scratch:
        for done, file in enumerate(files, 1):
            for source, path in _photos_in(file, Path(scratch), skipped):
                try:
                    examples = list(_examples_in(path, source, networks, captioner, statistics))
                except MissingModelError:
                    raise
                except InputError as error:
                    examples = []
                    skipped.append(str(error).replace(str(path), source))
                made += len(examples)
                yield from examples
            progress(done, len(files))
    if made < MIN_EXAMPLES:
        raise InputError(
            f"Too few people: the {statistics.photos} photos in {folder} gave {made} faces that are {MIN_FACE} px wide "
            f"and have a body, and a dataset needs {MIN_EXAMPLES} at the very least. {' '.join(skipped[:1])}"
        )


def _examples_in(
    path: Path, source: str, networks: Networks, captioner: Captioner | None, statistics: Statistics
) -> Iterator[Example]:
    pixels = read_reduced(path, SIDE)[0]
    faces, image = find_faces(pixels, networks), to_float(pixels)
    statistics.photos += 1
    statistics.faces_per_photo[len(faces)] += 1
    statistics.confidence.update(round(face.confidence, 2) for face in faces)
    if usable := [face for face in faces if face.box.width >= MIN_FACE and face.confidence >= CLEAR]:
        caption = caption_of(path, image, captioner)
        for face, person in pair_up(faces, find_people(pixels, networks)).items():
            if face in usable:
                yield Example(
                    statistics.photos, source, image, person, (face_cutout(image, face.box),), None, caption, "person"
                )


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
    with pq.ParquetFile(file) as table:
        for row in (row for batch in table.iter_batches(ROW_GROUP) for row in batch.to_pylist()):
            if picture := row.get("jpg") or row.get("png") or row.get("webp"):
                yield row.get("key", ""), picture, (row.get("caption") or "").encode()
