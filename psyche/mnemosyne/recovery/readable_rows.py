"""Reading what can be read of a damaged store."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from psyche.mnemosyne.database.connection import Database
from psyche.mnemosyne.recovery.raw_pages import RawPages
from psyche.mnemosyne.transfer.export_rows import MessageRow, Row

_BATCH = 500
_FAULTS = (sqlite3.DatabaseError, UnicodeDecodeError)
_MESSAGE_COLUMNS_IN_FORMAT_1 = 16


class ReadableRows:
    def __init__(self, copy: Path) -> None:
        """The file must be a copy, since opening it may change it."""
        self._connection = sqlite3.connect(copy)
        self._connection.row_factory = sqlite3.Row
        self._connection.execute(
            "PRAGMA writable_schema = ON"
        )  # Or a file that is too short would be refused.
        self.broken_tables: set[str] = set()
        """Of the tables read so far, those that had rows which could not be read."""

    def close(self) -> None:
        self._connection.close()

    def of(self, shape: type[Row]) -> Iterator[Row]:
        for values in self._stepping_over_damage(shape.table):
            if row := _validated(shape, dict(values)):
                yield row
            else:
                self.broken_tables.add(shape.table)

    def times_of_messages(self) -> list[str] | None:
        """When every message was said, from an index that may outlive their table. None if it has not."""
        with suppress(*_FAULTS):
            rows = self._connection.execute("SELECT created_at FROM messages INDEXED BY messages_by_time")
            return [created_at for (created_at,) in rows]
        return None

    def unfinished_erasures(self) -> dict[str, bool]:
        rows = self._query("SELECT place, wipe FROM unfinished_erasures")
        return {place: bool(wipe) for place, wipe in rows or ()}

    def _stepping_over_damage(self, table: str) -> Iterator[sqlite3.Row]:
        """A batch that fails is read again a row at a time."""
        if self._query("SELECT name FROM sqlite_schema WHERE name = ?", table) == [] and self._has_schema():
            return  # The store's format is older than the table.
        end = self._query(f"SELECT max(rowid) FROM {table}")
        last = 0
        while True:
            select = f"SELECT rowid AS place, * FROM {table} WHERE rowid"
            batch = self._query(f"{select} > ? ORDER BY rowid LIMIT {_BATCH}", last)
            if batch is None:
                self.broken_tables.add(table)
                singly = (self._query(f"{select} = ?", rowid) for rowid in range(last + 1, last + _BATCH + 1))
                batch, last = [row for rows in singly for row in rows or ()], last + _BATCH
                if not batch and last >= ((end and end[0][0]) or 0):
                    return
            elif not batch:
                return
            else:
                last = max(last + 1, batch[-1]["place"])
            yield from batch

    def _has_schema(self) -> bool:
        return bool(self._query("SELECT 1 FROM sqlite_schema WHERE name = 'messages'"))

    def _query(self, sql: str, *parameters: object) -> list[sqlite3.Row] | None:
        with suppress(*_FAULTS):
            return self._connection.execute(sql, parameters).fetchall()
        return None


def loose_messages(pages: RawPages) -> Iterator[Row]:
    """The messages on any page, whether or not their table still leads to it. No other row is as wide."""
    with closing(Database(None)) as empty:
        columns = empty.column("SELECT name FROM pragma_table_info('messages')")
    for values in pages.rows():
        if len(values) >= _MESSAGE_COLUMNS_IN_FORMAT_1 and (
            row := _validated(MessageRow, dict(zip(columns, values, strict=False)))
        ):
            yield row


def _validated(shape: type[Row], values: Mapping[str, Any]) -> Row | None:
    """Rows get the checks of an import, which a blank or foreign page seldom passes."""
    fields = {
        field.alias or name: values[name] for name, field in shape.model_fields.items() if name in values
    }
    with suppress(ValidationError):
        return shape.model_validate(fields)
    return None
