"""The library's file: SQLite, changed only in whole transactions.

A picture is a file's content, with the objects found in it. A photo is a path that holds a picture. So a file that
is moved or duplicated is never looked at again.
"""

import os
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...vision.embedding.encoder import DEFAULT, Encoder, open_encoder
from .database import connected, create_tables, damage_error, is_blank, reading, writing
from .drives import is_connected

CHECKED_AT_ONCE = 4096  # vectors

Row = tuple[int, int, int, int, str, float, bytes]  # an object's box, label, prominence and fp16 vector


class File(NamedTuple):
    path: str
    stamp: str  # its size and time of change
    drive: str  # the folder above it that may be unmounted


class Stored(NamedTuple):
    stamp: str
    drive: str
    digest: str
    annotation: str  # a digest of the boxes that were given; empty if they were detected
    problem: str  # why it cannot be read; empty if it can


@dataclass(frozen=True)
class Picture:
    size: tuple[int, int] = (0, 0)
    thumbnail: bytes = b""
    objects: Sequence[Row] = ()
    problem: str = ""
    patches: Sequence[bytes] = ()  # packed, for each object; none from format 1 or from another encoder
    is_current: bool = True  # false if an earlier release looked at it


class Outdated(NamedTuple):
    """A photo whose picture an earlier release looked at."""

    picture: int
    path: str
    stamp: str
    is_annotated: bool


@dataclass(frozen=True, eq=False)
class Library:
    file: Path
    encoder: Encoder

    @staticmethod
    def open(file: Path, encoder: Encoder | None = None, create: bool = False) -> "Library":
        """With no `encoder`, the library's own is used, and for a new one the default."""
        if file.is_dir():
            raise InputError(f"{file} is a folder. A library is a file, or with --ray a folder of shards.")
        with connected(file, create) as database:
            if is_blank(database, file):
                if not create:
                    raise empty_error(file)
                database.execute("BEGIN IMMEDIATE")
                if is_blank(database, file):  # unless another process was quicker
                    _create(database, encoder or DEFAULT)
                database.execute("COMMIT")
            about = database.execute("SELECT encoder, fingerprint, source FROM about").fetchone()
        if about is None:
            raise damage_error(file, "it names no encoder")
        name, fingerprint, source = about
        return Library(file.absolute(), recorded_encoder(file, name, fingerprint, os.fsdecode(source or ""), encoder))

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return reading(self.file)

    def check(self) -> None:
        """Raise if any part of the file is damaged."""
        with self.reading() as database:
            if (verdict := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise damage_error(self.file, verdict.splitlines()[-1])
            if database.execute("SELECT 1 FROM pictures WHERE id NOT IN (SELECT picture FROM thumbnails)").fetchone():
                raise damage_error(self.file, "a photo has no thumbnail")
            vectors, last = database.execute("SELECT vector FROM objects"), list[bytes]()
            while some := vectors.fetchmany(CHECKED_AT_ONCE):
                last = last[-1:] + [row[0] for row in some]
                stored_vectors(last, self.file)

    def photos(self) -> dict[str, Stored]:
        query = "SELECT path, stamp, drive, digest, annotation, problem FROM photos JOIN pictures ON picture = id"
        with self.reading() as database:
            rows = database.execute(query).fetchall()
        return {os.fsdecode(path): Stored(stamp, os.fsdecode(drive), *rest) for path, stamp, drive, *rest in rows}

    def marks(self) -> dict[str, str]:
        """Of each drive, from when it last held photos."""
        with self.reading() as database:
            return {os.fsdecode(drive): marks for drive, marks in database.execute("SELECT * FROM drives")}

    def is_deleted(self, path: str) -> bool:
        """Of a photo that is not on the disk: whether its drive is there without it."""
        query = "SELECT drive, marks FROM photos JOIN drives USING (drive) WHERE path = ?"
        with self.reading() as database:
            row = database.execute(query, (os.fsencode(path),)).fetchone()
        return row is not None and is_connected(os.fsdecode(row[0]), row[1])

    def outdated(self) -> list[Outdated]:
        query = """SELECT id, path, stamp, annotation != '' FROM outdated JOIN pictures ON outdated.picture = id
            JOIN photos ON photos.picture = id"""
        with self.reading() as database:
            return [Outdated(picture, os.fsdecode(path), *rest) for picture, path, *rest in database.execute(query)]

    def objects_in(self, picture: int) -> Picture:
        """A picture's size and objects."""
        with self.reading() as database:
            size = database.execute("SELECT width, height FROM pictures WHERE id = ?", (picture,)).fetchone()
            rows = database.execute("SELECT * FROM objects WHERE picture = ?", (picture,))
            return Picture(size, objects=[row[1:] for row in rows])

    def knows(self, digests: Iterable[tuple[str, str | None]]) -> list[bool]:
        """For each digest of a file and of its boxes, whether that picture has been looked at."""
        with self.reading() as database:
            return [_known(database, *one) is not None for one in digests]

    def link(self, file: File, digest: str, annotation: str | None) -> str | None:
        """Record a file whose picture is known, and return its problem. None if the picture is new."""
        with writing(self.file) as database:
            return _link(database, file, digest, annotation)

    def add(self, file: File, digest: str, annotation: str, picture: Picture) -> None:
        with writing(self.file) as database:
            _insert(database, digest, annotation, picture)
            _link(database, file, digest, annotation)

    def renew(self, outdated: int, picture: Picture) -> None:
        """Put a new look at a picture in place of the old. It gets a new id, which no earlier catalogue has."""
        with writing(self.file) as database:
            if old := database.execute("SELECT digest, annotation FROM pictures WHERE id = ?", (outdated,)).fetchone():
                database.execute("UPDATE pictures SET digest = NULL WHERE id = ?", (outdated,))
                new = _insert(database, old[0], old[1], picture)
                database.execute("UPDATE photos SET picture = ? WHERE picture = ?", (new, outdated))
                database.execute("DELETE FROM pictures WHERE id = ?", (outdated,))

    def set_drives(self, files: Iterable[File], marks: Mapping[str, str]) -> None:
        with writing(self.file) as database:
            rows = [(os.fsencode(file.drive), os.fsencode(file.path)) for file in files]
            database.executemany("UPDATE photos SET drive = ? WHERE path = ?", rows)
            database.executemany(
                "INSERT OR REPLACE INTO drives VALUES (?, ?)", [(os.fsencode(one), marks[one]) for one in marks]
            )

    def remove(self, paths: Iterable[str]) -> None:
        """Forget these photos, and every picture that no photo holds any more."""
        with writing(self.file) as database:
            database.executemany("DELETE FROM photos WHERE path = ?", [(os.fsencode(path),) for path in paths])
            database.execute("DELETE FROM pictures WHERE id NOT IN (SELECT picture FROM photos)")
            database.execute("DELETE FROM drives WHERE drive NOT IN (SELECT drive FROM photos)")


def recorded_encoder(library: Path, name: str, fingerprint: str, source: str, given: Encoder | None) -> Encoder:
    """The `given` one, or else the one that the library was made with, provided that it still is that."""
    encoder = given or (open_encoder(Path(source)) if source and Path(source).exists() else DEFAULT)
    if encoder.fingerprint != fingerprint:
        raise InputError(
            f"The library {library} was made with the encoder {name} ({fingerprint}), whose vectors cannot be "
            f"compared with those of {encoder.name} ({encoder.fingerprint}). Use that encoder, or another library."
        )
    return encoder


def empty_error(file: Path) -> InputError:
    return InputError(f"The library {file} is empty. Index a folder that has photos in it.")


def stored_vectors(blobs: Sequence[bytes], library: Path) -> np.ndarray:
    """N×D, in fp16."""
    if {type(blob) for blob in blobs} != {bytes} or len(set(map(len, blobs))) > 1 or len(blobs[0]) % 2:
        raise damage_error(library, "its vectors differ in length")
    vectors = np.frombuffer(bytearray().join(blobs), "<f2").reshape(len(blobs), -1)
    largest = (vectors.view("<u2") & 0x7FFF).max(axis=1, initial=0)  # as bits, since NumPy is slow in fp16
    if not ((largest > 0) & (largest < 0x7C00)).all():
        raise damage_error(library, "a vector is all zeros, NaN or infinite")
    return vectors


def _create(database: sqlite3.Connection, encoder: Encoder) -> None:
    create_tables(database)
    source = os.fsencode(encoder.source) if isinstance(encoder.source, Path) else None
    database.execute("INSERT INTO about VALUES (?, ?, ?)", (encoder.name, encoder.fingerprint, source))


def _insert(database: sqlite3.Connection, digest: str, annotation: str, picture: Picture) -> int | None:
    """The picture's id. If another process was quicker, its look at the picture stays."""
    added = database.execute(
        "INSERT OR IGNORE INTO pictures VALUES (NULL, ?, ?, ?, ?, ?)",
        (digest, annotation, picture.problem, *picture.size),
    )
    if not added.rowcount:
        return None
    own = added.lastrowid
    database.execute("INSERT INTO thumbnails VALUES (?, ?)", (own, picture.thumbnail))
    database.executemany(
        "INSERT INTO objects VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [(own, *one) for one in picture.objects]
    )
    database.executemany("INSERT INTO patches VALUES (?, ?, ?)", [(own, *one) for one in enumerate(picture.patches)])
    return own


def _known(database: sqlite3.Connection, digest: str, annotation: str | None) -> tuple[int, str] | None:
    return database.execute(
        "SELECT id, problem FROM pictures WHERE digest = ?1 AND (annotation = ?2 OR ?2 IS NULL)", (digest, annotation)
    ).fetchone()


def _link(database: sqlite3.Connection, file: File, digest: str, annotation: str | None) -> str | None:
    known = _known(database, digest, annotation)
    if known is None:
        return None
    database.execute(
        "INSERT OR REPLACE INTO photos VALUES (?, ?, ?, ?)",
        (os.fsencode(file.path), file.stamp, os.fsencode(file.drive), known[0]),
    )
    return str(known[1])
