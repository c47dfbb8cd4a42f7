"""The SQLite file behind a library: its tables, its formats, and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ...errors import InputError

APPLICATION = 0x53434D4C  # "SCML", in SQLite's header
FORMAT = 2
PATIENCE = 120  # seconds to wait for another process's transaction
FORMAT_1 = (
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
)
# Format 2 only adds tables, so a file that may not be written is read with temporary ones in their place.
ADDED_IN_2 = (
    """CREATE TABLE {}.patches (picture INTEGER REFERENCES pictures ON DELETE CASCADE, number INTEGER, packed BLOB,
        PRIMARY KEY (picture, number))""",
    "CREATE TABLE {}.drives (drive BLOB PRIMARY KEY, marks TEXT)",
)
ALL_OUTDATED = "SELECT id AS picture FROM pictures WHERE problem = ''"


@contextmanager
def reading(file: Path) -> Iterator[sqlite3.Connection]:
    """A connection that sees the library as it is at one moment."""
    with connected(file) as database:
        database.execute("BEGIN")
        if _format(database) < FORMAT:
            _add_tables(database, "temp")
            database.execute(f"CREATE TEMP VIEW outdated AS {ALL_OUTDATED}")
        yield database


@contextmanager
def writing(file: Path) -> Iterator[sqlite3.Connection]:
    """One transaction. The first one brings an earlier format up to today's."""
    with connected(file) as database:
        database.execute("PRAGMA foreign_keys = ON")
        database.execute("PRAGMA secure_delete = ON")  # a photo that was forgotten leaves no thumbnail in the file
        database.execute("BEGIN IMMEDIATE")
        if _format(database) < FORMAT:
            _upgrade(database)
        yield database
        database.execute("COMMIT")


@contextmanager
def connected(file: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    """What is not committed when this ends is rolled back."""
    if not create and not file.is_file():  # SQLite would make an empty one
        raise InputError(f"There is no library {file}. Make it with `scenemate index`.")
    try:
        with closing(sqlite3.connect(file.absolute(), PATIENCE, isolation_level=None)) as database:
            yield database
    except sqlite3.OperationalError as error:
        if str(error).startswith("no such"):
            raise damage_error(file, str(error)) from None
        raise InputError(
            f"The library {file} cannot be used: {error}. Check that its folder exists, and that the disk has room. "
            "What was indexed so far is kept."
        ) from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"{file} is no SceneMate library, or is damaged ({error}). Name another file.") from None


def is_blank(database: sqlite3.Connection, file: Path) -> bool:
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != APPLICATION and (application or tables):
        raise InputError(f"{file} is another program's database, not a SceneMate library. Name another file.")
    if version > FORMAT:
        raise InputError(f"The library {file} has format {version}, but this SceneMate knows {FORMAT}. Update it.")
    return not tables


def create_tables(database: sqlite3.Connection) -> None:
    for statement in FORMAT_1:
        database.execute(statement)
    _upgrade(database)


def damage_error(file: Path, cause: str) -> InputError:
    return InputError(f"The library {file} is damaged: {cause}. Delete it, and index the photos again.")


def _format(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _upgrade(database: sqlite3.Connection) -> None:
    _add_tables(database, "main")
    database.execute("CREATE TABLE outdated (picture INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE)")
    database.execute(f"INSERT INTO outdated {ALL_OUTDATED}")
    database.execute(f"PRAGMA user_version = {FORMAT}")


def _add_tables(database: sqlite3.Connection, schema: str) -> None:
    for statement in ADDED_IN_2:
        database.execute(statement.format(schema))
