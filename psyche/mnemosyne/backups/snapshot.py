"""Copying a store as it is at one moment, without the indexes that can be made again from the rest."""

import sqlite3
from contextlib import closing
from pathlib import Path

from psyche.mnemosyne.database import faults, files
from psyche.mnemosyne.database.migrate import MIGRATIONS, checked_format, migrate
from psyche.types.errors import StoreError

_LEFT_OUT = (
    "document_files",
    "document_index",
    "passage_backlog",
    "passages",
    "statement_backlog",
    "statement_progress",
    "statements",
    "unfinished_erasures",
    "vectors",
)


def copy(store: Path, target: Path) -> None:
    """The copy has the store's format. It is written row by row, so it holds nothing that was deleted."""
    with faults.explained(store), closing(files.connect_for_reading(store)) as source:
        source.execute("BEGIN")
        version = checked_format(source, store, MIGRATIONS)
        target.touch(0o600)
        try:
            _fill(target, source, version)
        except sqlite3.OperationalError as error:
            if faults.primary_code(error) != sqlite3.SQLITE_FULL:
                raise
            raise StoreError(f"The disk that holds {target.parent} is full. Free some space.") from error


def _fill(target: Path, source: sqlite3.Connection, version: int) -> None:
    with closing(sqlite3.connect(target, isolation_level=None)) as fresh:
        fresh.execute("PRAGMA synchronous = OFF")
        migrate(fresh, None, MIGRATIONS[:version])
        fresh.execute("BEGIN")
        for table in _tables(fresh):
            _copy_table(table, source, fresh)
        fresh.execute("COMMIT")


def _tables(connection: sqlite3.Connection) -> list[str]:
    """In the order that they were made, which puts each after those that its triggers read."""
    rows = connection.execute(
        """SELECT name FROM sqlite_schema WHERE type = 'table'
           AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'passage_text*'
           AND name NOT GLOB 'document_words*' ORDER BY rowid"""
    )
    return [name for (name,) in rows if name not in _LEFT_OUT]


def _copy_table(table: str, source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    """Rows keep their order, which for some tables says which is the latest. Triggers add some rows early."""
    rows = source.execute(f"SELECT * FROM {table} NOT INDEXED")
    placeholders = ", ".join("?" * len(rows.description))
    target.executemany(f"INSERT INTO {table} VALUES ({placeholders}) ON CONFLICT DO NOTHING", rows)
