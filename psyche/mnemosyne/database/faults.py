"""Explaining why a store cannot be used."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from psyche.types.errors import DamageError, StoreError

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_ADVICE = {
    sqlite3.SQLITE_FULL: "Free some disk space and try again.",
    sqlite3.SQLITE_IOERR: "Check that the disk is connected and has space.",
    sqlite3.SQLITE_BUSY: "Close the other program that has it open.",
    sqlite3.SQLITE_READONLY: "Make the file and its folder writable.",
    sqlite3.SQLITE_CANTOPEN: "Make the file and its folder writable.",
}


def damage(path: Path | None, symptom: str) -> DamageError:
    return DamageError(
        f"{path} is damaged: {symptom}. Quit Psyche, and run `psyche salvage`, which saves all that can be "
        "read and fills the gaps from the last backup."
    )


def primary_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def explained(path: Path | None) -> Iterator[None]:
    """Turns the failures that a user can act on into a `StoreError`. A mistake in SQL stays as it is."""
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"{path} cannot be opened: {error.strerror}. Check its owner and its disk."
        ) from error
    except sqlite3.DatabaseError as error:
        code = primary_code(error)
        if code in _DAMAGE:
            raise damage(path, str(error)) from error
        if code not in _ADVICE:
            raise
        raise StoreError(f"Psyche cannot use {path}: {error}. {_ADVICE[code]}") from error
