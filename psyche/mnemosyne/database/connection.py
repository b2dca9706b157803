"""The SQLite file: opening it, migrating it, and explaining its failures."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

from psyche.types.errors import StoreError

MIGRATIONS = tuple(
    script.read_text(encoding="utf-8")
    for script in sorted(
        files("psyche.mnemosyne").joinpath("migrations").iterdir(), key=lambda file: file.name
    )
)
"""The schema's version is the number of these that have run."""


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def json_list(values: Iterable[str | int]) -> str:
    """Any number of values as one parameter, for `IN (SELECT value FROM json_each(?))`."""
    return json.dumps(list(values))


def fts_quoted(term: str) -> str:
    """Unquoted text is FTS5's query language."""
    return '"' + term.replace('"', '""') + '"'


def _holds(text: str, words: str) -> bool:
    """In any case, in any script, and not from the middle of a word: "Ann" is not in "planning"."""
    start = r"\b" if words[:1].isascii() and words[:1].isalnum() else ""
    folded, wanted = text.casefold(), words.casefold()
    return bool(wanted) and wanted in folded and bool(re.search(start + re.escape(wanted), folded, re.ASCII))


class Database:
    def __init__(self, path: Path | None, migrations: Sequence[str] = MIGRATIONS) -> None:
        """With no path, the database lives in memory and ends with the process."""
        self._path = path
        with self._explained():
            if path:
                path.touch(0o600)
            self._connection = sqlite3.connect(path or ":memory:", isolation_level=None)
        self._connection.row_factory = sqlite3.Row
        self._connection.create_function("holds", 2, _holds, deterministic=True)
        try:
            self._prepare(migrations)
        except StoreError:
            self.close()
            raise

    def run(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        with self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.run(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        return next(iter(self.column(sql, *parameters)), None)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Joins a transaction that is already open. Never await inside one."""
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        with self._explained(), self._connection:
            yield

    def scrub(self) -> None:
        """Deleted text lingers in the keyword index, the write-ahead log and backups until this runs."""
        self.run("INSERT INTO passage_text (passage_text) VALUES ('optimize')")
        if self._path:
            for backup in self._path.parent.glob(f"{self._path.stem}.format*.bak"):
                backup.unlink()
            if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                raise StoreError(
                    f"Another program has {self._path} open, so erased text is still in its log file. "
                    "Close that program, then restart Psyche."
                )

    def close(self) -> None:
        self._connection.close()

    def _prepare(self, migrations: Sequence[str]) -> None:
        version = self.value("PRAGMA user_version")
        if version > len(migrations):
            raise StoreError(
                f"{self._path} was written by a newer Psyche (format {version}, and this one reads up to "
                f"{len(migrations)}). It is untouched. Upgrade Psyche to open it."
            )
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
            self.run(f"PRAGMA {pragma}")
        with self._explained():
            if self._path and 0 < version < len(migrations):
                self._back_up(self._path.with_suffix(f".format{version}.bak"))
            for number, script in enumerate(migrations[version:], version + 1):
                self._connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")

    def _back_up(self, path: Path) -> None:
        path.touch(0o600)
        with closing(sqlite3.connect(path)) as copy:
            self._connection.backup(copy)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"{self._path} cannot be opened: {error.strerror}. Check its owner.") from error
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code not in _ADVICE:
                raise
            raise StoreError(f"Psyche cannot use {self._path}: {error}. {_ADVICE[code]}") from error


_RESTORE = "Put back a copy from a backup, or move the file away to start afresh."
_ADVICE = {
    sqlite3.SQLITE_FULL: "Free some disk space and try again.",
    sqlite3.SQLITE_IOERR: "Check that the disk is connected and has space.",
    sqlite3.SQLITE_BUSY: "Close the other program that has it open.",
    sqlite3.SQLITE_READONLY: "Make the file and its folder writable.",
    sqlite3.SQLITE_CANTOPEN: "Make the file and its folder writable.",
    sqlite3.SQLITE_CORRUPT: _RESTORE,
    sqlite3.SQLITE_NOTADB: _RESTORE,
}
