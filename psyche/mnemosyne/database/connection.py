"""The SQLite file: opening it, running statements, and explaining its failures."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from psyche.batches import let_others_run
from psyche.mnemosyne.database.migrate import MIGRATIONS, format_backups, migrate
from psyche.types.errors import StoreError

_MERGE_PAGES = 50


def stamp(moment: datetime) -> str:
    """A time as it is stored: in UTC and at a fixed width, so that times sort as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def json_list(values: Iterable[str | int]) -> str:
    """Any number of values as one parameter, for `IN (SELECT value FROM json_each(?))`."""
    return json.dumps(list(values))


def fts_quoted(term: str) -> str:
    """Quotes a search term, which FTS5 would otherwise read as its query language."""
    return '"' + term.replace('"', '""') + '"'


def _holds(text: str, words: str) -> bool:
    """Whether the text has these words, in any case, from the start of a word: "Ann" is not in "planning"."""
    start = r"\b" if words[:1].isascii() and words[:1].isalnum() else ""
    folded, wanted = text.casefold(), words.casefold()
    return bool(wanted) and wanted in folded and bool(re.search(start + re.escape(wanted), folded, re.ASCII))


def needs_migration(path: Path) -> bool:
    """Also true of a file that cannot be read, so that the fault is reported by whatever opens it next."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as connection:
        return bool(connection.execute("PRAGMA user_version").fetchone()[0] != len(MIGRATIONS))
    return True


class Database:
    def __init__(self, path: Path | None, migrations: Sequence[str] = MIGRATIONS) -> None:
        """With no path, the database lives in memory and ends with the process."""
        self._path = path
        with self._explaining_errors():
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
        with self._explaining_errors():
            return self._connection.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.run(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        return next(iter(self.column(sql, *parameters)), None)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Opens a transaction, or joins the one that is open. Never await inside it."""
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        with self._explaining_errors(), self._connection:
            yield

    async def scrub(self) -> None:
        """Clears deleted text from the keyword index, the write-ahead log and the format backups."""
        while self._merge_keyword_index():
            await let_others_run()
        if self._path:
            for backup in format_backups(self._path):
                backup.unlink()
            if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                raise StoreError(
                    f"Another program has {self._path} open, so erased text is still in its log file. "
                    "Close that program, then restart Psyche."
                )

    def empty(self) -> None:
        """Replaces the whole store with a new one, in one transaction. That is far quicker than deleting."""
        with closing(Database(None)) as fresh, self._explaining_errors():
            for name, seq in self.run("SELECT name, seq FROM sqlite_sequence"):  # Ids are never used twice.
                fresh.run("DELETE FROM sqlite_sequence WHERE name = ?", name)
                fresh.run("INSERT INTO sqlite_sequence (name, seq) VALUES (?, ?)", name, seq)
            fresh._connection.backup(self._connection)

    def close(self) -> None:
        self._connection.close()

    def _merge_keyword_index(self) -> bool:
        """One short step of FTS5's `optimize`. False once the index is one piece, with no deleted words.

        FTS5 documents both conventions: a negative size merges all pieces, and fewer than two changed
        rows mean that there was nothing to do.
        """
        before = self._connection.total_changes
        self.run("INSERT INTO passage_text (passage_text, rank) VALUES ('merge', ?)", -_MERGE_PAGES)
        return self._connection.total_changes - before >= 2

    def _prepare(self, migrations: Sequence[str]) -> None:
        version = self.value("PRAGMA user_version")
        if version > len(migrations):
            raise StoreError(
                f"{self._path} was written by a newer Psyche (format {version}, and this one reads up to "
                f"{len(migrations)}). It is untouched. Upgrade Psyche to open it."
            )
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
            self.run(f"PRAGMA {pragma}")
        with self._explaining_errors():
            migrate(self._connection, self._path, migrations)
        self.run("PRAGMA foreign_keys = ON")

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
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
