"""The library's file: SQLite, changed only in whole transactions.

A picture is a file's content, with the objects found in it. A photo is a path that holds a picture. So a file that
is moved or duplicated is never looked at again.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...vision.embedding.encoder import DEFAULT, Encoder, open_encoder

APPLICATION = 0x53434D4C  # "SCML", in SQLite's header
FORMAT = 1
PATIENCE = 120  # seconds to wait for another process's transaction
SCHEMA = (
    "CREATE TABLE about (encoder TEXT, fingerprint TEXT, source BLOB)",
    """CREATE TABLE pictures (id INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT, annotation TEXT, problem TEXT,
        width INTEGER, height INTEGER, UNIQUE (digest, annotation))""",
    "CREATE TABLE thumbnails (picture INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE, jpeg BLOB)",
    """CREATE TABLE objects (picture INTEGER REFERENCES pictures ON DELETE CASCADE, x INTEGER, y INTEGER,
        width INTEGER, height INTEGER, label TEXT, prominence REAL, vector BLOB)""",
    "CREATE TABLE photos (path BLOB PRIMARY KEY, stamp TEXT, drive BLOB, picture INTEGER REFERENCES pictures)",
    "CREATE INDEX objects_by_picture ON objects (picture)",
    "CREATE INDEX photos_by_picture ON photos (picture)",
    f"PRAGMA application_id = {APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
)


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
    objects: Sequence[tuple[int, int, int, int, str, float, bytes]] = ()  # the box, label, prominence and fp16 vector
    problem: str = ""


@dataclass(frozen=True, eq=False)
class Library:
    file: Path
    encoder: Encoder

    @staticmethod
    def open(file: Path, encoder: Encoder | None = None, create: bool = False) -> "Library":
        """With no `encoder`, the library's own is used, and for a new one the default."""
        if file.is_dir():
            raise InputError(f"{file} is a folder. A library is a file, or with --ray a folder of shards.")
        if not create and not file.is_file():
            raise InputError(f"There is no library {file}. Make it with `scenemate index`.")
        with _connect(file) as database:
            if _is_blank(database, file):
                if not create:
                    raise empty_error(file)
                database.execute("BEGIN IMMEDIATE")
                if _is_blank(database, file):  # unless another process was quicker
                    _create(database, encoder or DEFAULT)
                database.execute("COMMIT")
            name, fingerprint, source = database.execute("SELECT encoder, fingerprint, source FROM about").fetchone()
        return Library(file.absolute(), recorded_encoder(file, name, fingerprint, os.fsdecode(source or ""), encoder))

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A connection that sees the library as it is at one moment."""
        with _connect(self.file) as database:
            database.execute("BEGIN")
            yield database

    def photos(self) -> dict[str, Stored]:
        query = "SELECT path, stamp, drive, digest, annotation, problem FROM photos JOIN pictures ON picture = id"
        with self.reading() as database:
            rows = database.execute(query).fetchall()
        return {os.fsdecode(path): Stored(stamp, os.fsdecode(drive), *rest) for path, stamp, drive, *rest in rows}

    def link(self, file: File, digest: str, annotation: str | None) -> str | None:
        """Record a file whose picture is known, and return its problem. None if the picture is new."""
        with self._writing() as database:
            return _link(database, file, digest, annotation)

    def add(self, file: File, digest: str, annotation: str, picture: Picture) -> None:
        with self._writing() as database:
            added = database.execute(
                "INSERT OR IGNORE INTO pictures VALUES (NULL, ?, ?, ?, ?, ?)",
                (digest, annotation, picture.problem, *picture.size),
            )
            if added.rowcount:
                database.execute("INSERT INTO thumbnails VALUES (?, ?)", (added.lastrowid, picture.thumbnail))
                rows = [(added.lastrowid, *one) for one in picture.objects]
                database.executemany("INSERT INTO objects VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
            _link(database, file, digest, annotation)

    def set_drives(self, files: Iterable[File]) -> None:
        with self._writing() as database:
            rows = [(os.fsencode(file.drive), os.fsencode(file.path)) for file in files]
            database.executemany("UPDATE photos SET drive = ? WHERE path = ?", rows)

    def remove(self, paths: Iterable[str]) -> None:
        """Forget these photos, and every picture that no photo holds any more."""
        with self._writing() as database:
            database.executemany("DELETE FROM photos WHERE path = ?", [(os.fsencode(path),) for path in paths])
            database.execute("DELETE FROM pictures WHERE id NOT IN (SELECT picture FROM photos)")

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with _connect(self.file) as database:
            database.execute("PRAGMA foreign_keys = ON")
            database.execute("BEGIN IMMEDIATE")
            yield database
            database.execute("COMMIT")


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
    return InputError(f"The library {file} is empty. Index a folder of photos into it first.")


@contextmanager
def _connect(file: Path) -> Iterator[sqlite3.Connection]:
    """What is not committed when this ends is rolled back."""
    try:
        with closing(sqlite3.connect(file.absolute(), PATIENCE, isolation_level=None)) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise InputError(
            f"The library {file} cannot be used: {error}. Check that its folder exists, and that the disk has room. "
            "What was indexed so far is kept."
        ) from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"{file} is no SceneMate library, or is damaged ({error}). Name another file.") from None


def _is_blank(database: sqlite3.Connection, file: Path) -> bool:
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != APPLICATION and (application or tables):
        raise InputError(f"{file} is another program's database, not a SceneMate library. Name another file.")
    if version > FORMAT:
        raise InputError(f"The library {file} has format {version}, but this SceneMate knows {FORMAT}. Update it.")
    return not tables


def _create(database: sqlite3.Connection, encoder: Encoder) -> None:
    for statement in SCHEMA:
        database.execute(statement)
    source = os.fsencode(encoder.source) if isinstance(encoder.source, Path) else None
    database.execute("INSERT INTO about VALUES (?, ?, ?)", (encoder.name, encoder.fingerprint, source))


def _link(database: sqlite3.Connection, file: File, digest: str, annotation: str | None) -> str | None:
    known = database.execute(
        "SELECT id, problem FROM pictures WHERE digest = ?1 AND (annotation = ?2 OR ?2 IS NULL)", (digest, annotation)
    ).fetchone()
    if known is None:
        return None
    database.execute(
        "INSERT OR REPLACE INTO photos VALUES (?, ?, ?, ?)",
        (os.fsencode(file.path), file.stamp, os.fsencode(file.drive), known[0]),
    )
    return str(known[1])
