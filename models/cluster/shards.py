"""A library as a folder of Parquet shards, which every machine of the cluster sees under the same path."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from ..errors import InputError
from ..io.atomic import check_unused, make_folder, whole_file
from ..io.documents import Format
from ..recurrence.store.catalogue import Catalogue
from ..recurrence.store.library import File, Picture, empty_error, recorded_encoder
from ..vision.embedding.encoder import DEFAULT, Encoder

FORMAT = Format("a library of shards", 2, "Index into a new folder.", key="format")
ABOUT = "library.json"
ROW_GROUP = 16  # photos; the check for copies reads one thumbnail at a time
BOX = "x", "y", "width", "height"
OBJECT = pa.struct({**dict.fromkeys(BOX, pa.int32()), "label": pa.string(), "prominence": pa.float32()})
SCHEMA = pa.schema(
    {
        "path": pa.binary(),
        "stamp": pa.string(),
        "problem": pa.string(),
        "width": pa.int32(),
        "height": pa.int32(),
        "thumbnail": pa.binary(),
        "objects": pa.list_(OBJECT),
        "vectors": pa.list_(pa.binary()),  # fp16
        "patches": pa.list_(pa.binary()),
        "is_current": pa.bool_(),  # false, or in format 1 absent, for a photo that an earlier release looked at
    }
)
ADDED_IN_2 = "patches", "is_current"


@dataclass(frozen=True, eq=False)
class Shards:
    file: Path  # the folder
    encoder: Encoder

    @staticmethod
    def open(folder: Path, encoder: Encoder | None = None, create: bool = False) -> "Shards":
        if not (folder / ABOUT).exists():
            if not create:
                raise InputError(f"{folder} is no folder of shards. Make it with `scenemate index --ray`.")
            check_unused(folder, "With --ray, a library is a folder of its own.")
            make_folder(folder)
            own = encoder or DEFAULT
            about: dict[str, Any] = {
                "encoder": own.name,
                "fingerprint": own.fingerprint,
                "source": str(own.source) if isinstance(own.source, Path) else "",
            }
            FORMAT.write(folder / ABOUT, about | {"shards": []})
        about = FORMAT.read(folder / ABOUT)
        return Shards(
            folder.resolve(), recorded_encoder(folder, about["encoder"], about["fingerprint"], about["source"], encoder)
        )

    def listed(self) -> list[Path]:
        """The shards of the last run that finished."""
        return [self.shard(name) for name in FORMAT.read(self.file / ABOUT)["shards"]]

    def shard(self, name: str) -> Path:
        return self.file / f"shard-{name}.parquet"

    def finish(self, names: list[str]) -> None:
        """From here on, the library is these shards."""
        FORMAT.write(self.file / ABOUT, FORMAT.read(self.file / ABOUT) | {FORMAT.key: FORMAT.version, "shards": names})
        for old in set(self.file.glob("shard-*.parquet")) - set(self.listed()):
            old.unlink()


@dataclass(frozen=True, eq=False)
class Contents:
    """The shards without their vectors, patches and thumbnails. Each photo is a picture, numbered as it lies."""

    catalogue: Catalogue  # its vectors have no dimensions
    files: list[Path]
    first_objects: np.ndarray  # of each shard, and then the number of all
    first_pictures: np.ndarray

    @staticmethod
    def read(shards: Shards) -> "Contents":
        files = shards.listed()
        tables = [read_shard(file, "path", "problem", "width", "height", "objects") for file in files]
        counts = [np.asarray(table["objects"].combine_chunks().value_lengths()) for table in tables]
        if not (total := sum(int(one.sum()) for one in counts)):
            raise empty_error(shards.file)
        table = pa.concat_tables(tables)
        objects = pa.table(pa.chunked_array([chunk.flatten() for chunk in table["objects"].chunks]))
        rows = zip(*(table[name].to_pylist() for name in ("path", "width", "height", "problem")), strict=True)
        photos = {
            n: (os.fsdecode(path), width, height)
            for n, (path, width, height, problem) in enumerate(rows)
            if not problem
        }
        pictures, boxes = (
            np.repeat(np.arange(len(table)), np.concatenate(counts)),
            np.stack([np.asarray(objects[name]) for name in BOX], 1),
        )
        columns = pictures, boxes, objects["label"].to_pylist(), np.asarray(objects["prominence"])
        catalogue = Catalogue(shards, torch.empty(total, 0), *columns, photos, len(photos))  # type: ignore[arg-type]
        return Contents(catalogue, files, np.cumsum([0, *map(np.sum, counts)]), np.cumsum([0, *map(len, counts)]))


def write_shard(path: Path, photos: list[tuple[File, Picture]]) -> None:
    rows = [
        {
            "path": os.fsencode(file.path),
            "stamp": file.stamp,
            "problem": picture.problem.encode(errors="replace").decode(),
            "width": picture.size[0],
            "height": picture.size[1],
            "thumbnail": picture.thumbnail,
            "objects": [one[:-1] for one in picture.objects],
            "vectors": [one[-1] for one in picture.objects],
            "patches": picture.patches,
            "is_current": picture.is_current,
        }
        for file, picture in photos
    ]
    with whole_file(path) as unfinished:
        pq.write_table(pa.Table.from_pylist(rows, SCHEMA), unfinished, row_group_size=ROW_GROUP)


def read_shard(path: Path, *columns: str, row: int | None = None) -> pa.Table:
    """Whole, or one row of it."""
    try:
        with pq.ParquetFile(path) as file:
            if row is None:
                table = file.read(list(columns) or None)
            else:
                table = file.read_row_group(row // ROW_GROUP, list(columns) or None).slice(row % ROW_GROUP, 1)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read ({error}). If it is damaged, delete it and index again.") from None
    for name in ADDED_IN_2:
        if name not in table.column_names and (name in columns or not columns):
            table = table.append_column(name, pa.nulls(table.num_rows, SCHEMA.field(name).type))
    return table


def read_picture(path: Path, row: int) -> Picture:
    return picture_in(read_shard(path, row=row).to_pylist()[0])


def picture_in(own: dict[str, Any]) -> Picture:
    """Of a shard's row."""
    objects = [(*one.values(), vector) for one, vector in zip(own["objects"], own["vectors"], strict=True)]
    size, is_current = (own["width"], own["height"]), bool(own["is_current"] or own["problem"])
    return Picture(size, own["thumbnail"], objects, own["problem"], own["patches"] or (), is_current)


def read_vectors(path: Path) -> list[bytes]:
    return [vector for own in read_shard(path, "vectors")["vectors"].to_pylist() for vector in own]
