"""The SQLite file: opening it, running statements, and keeping it whole and clean on the disk."""

import asyncio
import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from psyche import scratch
from psyche.batches import let_others_run
from psyche.mnemosyne import keywords
from psyche.mnemosyne.database import faults, files
from psyche.mnemosyne.database.migrate import MIGRATIONS, checked_format, format_backups, migrate
from psyche.types.errors import StoreError

Access = Literal["write", "read", "copy"]
"""`read` sees the file as it was when it was opened, in whatever format. `copy` works on a copy in memory."""

_KEYWORD_INDEXES = ("passage_text", "document_words")
_MERGE_PAGES = 50
_BUSY_MILLISECONDS = 5000
_CHECKPOINT_ATTEMPTS, _CHECKPOINT_PAUSE_SECONDS = 50, 0.1


def stamp(moment: datetime) -> str:
    """A time as it is stored: in UTC and at a fixed width, so that times sort as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def json_list(values: Iterable[str | int]) -> str:
    """Any number of values as one parameter, for `IN (SELECT value FROM json_each(?))`."""
    return json.dumps(list(values))


def fts_quoted(term: str) -> str:
    """Quotes a search term, which FTS5 would otherwise read as its query language."""
    return '"' + term.replace('"', '""') + '"'


class Database:
    def __init__(
        self, path: Path | None, migrations: Sequence[str] = MIGRATIONS, *, access: Access = "write"
    ) -> None:
        """With no path, the database lives in memory and ends with the process."""
        self._path = path
        self._on_disk = None if access == "copy" else path
        self._snapshots: set[Database] = set()
        self._refusal: str | None = None
        """Why a statement that fails was not allowed, if it is Psyche that forbids it."""
        with faults.explained(path):
            self._connection = _connect(path, migrations, access)
        self._connection.row_factory = sqlite3.Row
        self._connection.create_function("holds", 2, keywords.holds, deterministic=True)
        try:
            with faults.explained(path):
                self._prepare(migrations, access)
        except StoreError:
            self.close()
            raise

    @property
    def format(self) -> int:
        return int(self.value("PRAGMA user_version"))

    @property
    def changes(self) -> int:
        """How many rows have been written since it was opened."""
        return self._connection.total_changes

    def run(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        try:
            with faults.explained(self._path):
                return self._connection.execute(sql, parameters).fetchall()
        except (StoreError, sqlite3.ProgrammingError):
            if self._refusal:
                raise StoreError(self._refusal) from None
            raise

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
        with faults.explained(self._path), self._connection:
            yield

    @contextmanager
    def snapshot(self) -> Iterator["Database"]:
        """The store as it is now, for a reader who may be slow. An erasure ends it."""
        if not self._on_disk:
            yield self
            return
        with closing(Database(self._on_disk, access="read")) as snapshot:
            self._snapshots.add(snapshot)
            try:
                yield snapshot
            finally:
                self._snapshots.remove(snapshot)

    def refuse_writes(self, reason: str) -> None:
        self.run("PRAGMA query_only = ON")
        self._refusal = reason

    def checkpoint(self) -> bool:
        """Empties the log into the database, whose plain copy is then whole. False if a reader stops it."""
        self.run("PRAGMA busy_timeout = 0")
        try:
            if self.value("PRAGMA wal_checkpoint(TRUNCATE)") == 1:
                return False
        finally:
            self.run(f"PRAGMA busy_timeout = {_BUSY_MILLISECONDS}")
        self._set_generation(self.value("PRAGMA application_id") + 1)
        return True

    def start_new_generations(self) -> None:
        """For a new file, which no other file's log must seem to belong to. `files` explains generations."""
        self._set_generation(secrets.randbelow(2**30))

    async def scrub(self) -> None:
        """Clears deleted text from the keyword indexes, the write-ahead log and the format backups."""
        for snapshot in self._snapshots:
            snapshot._refusal = "Something was forgotten while the store was being read. Try again."
            snapshot.close()
        for index in _KEYWORD_INDEXES:
            while self._merge_keyword_index(index):
                await let_others_run()
        if not self._on_disk:
            return
        for backup in format_backups(self._on_disk):
            backup.unlink()
        for _ in range(_CHECKPOINT_ATTEMPTS):
            if self.checkpoint():
                return
            await asyncio.sleep(_CHECKPOINT_PAUSE_SECONDS)
        raise StoreError(
            f"Another program has {self._path} open, so erased text is still in its log file. "
            "Close that program, then restart Psyche."
        )

    def replace_with(self, fresh: "Database") -> None:
        """Takes the contents of another database, in one transaction. That is far quicker than deleting."""
        self.run("DELETE FROM records WHERE false")  # The copying below would get round `refuse_writes`.
        for name, seq in self.run("SELECT name, seq FROM sqlite_sequence"):  # Ids are never used twice.
            fresh.run("DELETE FROM sqlite_sequence WHERE name = ?", name)
            fresh.run("INSERT INTO sqlite_sequence (name, seq) VALUES (?, ?)", name, seq)
        fresh._set_generation(self.value("PRAGMA application_id"))
        with faults.explained(self._path):
            fresh._connection.backup(self._connection)

    def close(self) -> None:
        self._connection.close()

    def _merge_keyword_index(self, index: str) -> bool:
        """One short step of FTS5's `optimize`. False once the index is one piece, with no deleted words.

        FTS5 documents both conventions: a negative size merges all pieces, and fewer than two changed
        rows mean that there was nothing to do.
        """
        before = self._connection.total_changes
        self.run(f"INSERT INTO {index} ({index}, rank) VALUES ('merge', ?)", -_MERGE_PAGES)
        return self._connection.total_changes - before >= 2

    def _set_generation(self, generation: int) -> None:
        self.run(f"PRAGMA application_id = {generation}")

    def _prepare(self, migrations: Sequence[str], access: Access) -> None:
        if access == "read":
            self.run("BEGIN")
        checked_format(self._connection, self._path, migrations)
        if access == "read":
            return
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
            self.run(f"PRAGMA {pragma}")
        migrate(self._connection, self._on_disk, migrations)
        self.run("PRAGMA foreign_keys = ON")


def _connect(path: Path | None, migrations: Sequence[str], access: Access) -> sqlite3.Connection:
    if path and access == "read":
        return files.connect_for_reading(path)
    if path and access == "write":
        if not path.exists():
            _create(path, migrations)
        files.refuse_if_empty(path)
        return sqlite3.connect(path, isolation_level=None, timeout=_BUSY_MILLISECONDS / 1000)
    in_memory = sqlite3.connect(":memory:", isolation_level=None)
    if path and path.exists():
        with closing(files.connect_for_reading(path)) as source:
            source.backup(in_memory)
    return in_memory


def _create(path: Path, migrations: Sequence[str]) -> None:
    """The file gets its name only once it has its tables. So an empty store is always a damaged one."""
    with closing(Database(None, migrations)) as fresh, scratch.folder_in(path.parent) as folder:
        fresh.start_new_generations()
        (draft := folder / path.name).touch(0o600)
        with closing(sqlite3.connect(draft)) as file:
            fresh._connection.backup(file)
        draft.replace(path)
