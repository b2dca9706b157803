"""Reading a whole store to see whether it is damaged."""

import sqlite3
from contextlib import closing
from pathlib import Path

from psyche.mnemosyne.database import faults, files
from psyche.mnemosyne.database.migrate import MIGRATIONS, checked_format
from psyche.types.errors import DamageError


def symptom(store: Path, *, thorough: bool = False) -> str | None:
    """What is wrong with the file, or None. A `thorough` check also compares each index with its table."""
    try:
        with faults.explained(store), closing(files.connect_for_reading(store)) as connection:
            return _symptom(connection, store, "integrity_check" if thorough else "quick_check")
    except DamageError as error:
        return str(error.__cause__ or "the file is empty")
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        return "its tables are not Psyche's"


def _symptom(connection: sqlite3.Connection, store: Path, check: str) -> str | None:
    if not checked_format(connection, store, MIGRATIONS):
        return "its tables are not Psyche's"
    if connection.execute(f"PRAGMA {check}(1)").fetchone()[0] != "ok":
        return "some of its pages make no sense"
    # SQLite cannot tell if the last page of a long message is blank. The message's time is on that page.
    if connection.execute(
        "SELECT 1 FROM messages NOT INDEXED WHERE created_at NOT GLOB '[0-9]*:00'"
    ).fetchone():
        return "the end of a long message is blank"
    return None
