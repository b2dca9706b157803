"""A store's two files: the database, and the write-ahead log that holds its latest changes.

SQLite applies whatever log it finds beside a database, even one that was left by another copy of it. So each
time that the log is emptied into the database, Psyche raises a number in the header, the *generation*, and
that change is the first in the new log. A log belongs to the database only if it is at most one generation
ahead. The number is kept in the header's `application_id`, which can be read even during a write.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from psyche.mnemosyne.database import faults

_MAGIC = b"SQLite format 3\0"
_GENERATION_BYTES = slice(68, 72)


def log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}-wal")


def remove_log(database: Path) -> None:
    log_of(database).unlink(missing_ok=True)
    database.with_name(f"{database.name}-shm").unlink(missing_ok=True)


def refuse_if_empty(database: Path) -> None:
    """SQLite would take an empty file for a new database, and delete its log."""
    if not database.stat().st_size:
        raise faults.damage(database, "the file is empty")


def connect_for_reading(database: Path) -> sqlite3.Connection:
    """Works beside a running Psyche, and also on a full or read-only disk."""
    refuse_if_empty(database)
    address = database.absolute().as_uri()
    connection = sqlite3.connect(f"{address}?mode=ro", uri=True, isolation_level=None)
    try:
        connection.execute("PRAGMA user_version")
    except sqlite3.OperationalError as error:
        connection.close()
        if faults.primary_code(error) == sqlite3.SQLITE_BUSY:
            raise
        # The file that connections share cannot be made, so there is no writer, and no need for locks.
        options = "mode=ro&vfs=unix-none" if log_of(database).exists() else "immutable=1"
        connection = sqlite3.connect(f"{address}?{options}", uri=True, isolation_level=None)
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def has_stale_log(database: Path) -> bool:
    """Only call this while the process has no connection, whose locks would go when the file is closed."""
    log = log_of(database)
    if not (database.exists() and log.exists() and log.stat().st_size):
        return False
    with database.open("rb") as file:
        header = file.read(100)
    if not header.startswith(_MAGIC):
        return False
    with faults.explained(database), closing(connect_for_reading(database)) as connection:
        (generation_in_log,) = connection.execute("PRAGMA application_id").fetchone()
    return generation_in_log - int.from_bytes(header[_GENERATION_BYTES]) not in (0, 1)
