"""Reading what can be read of a damaged store."""

import functools
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from pydantic import ValidationError

from psyche.mnemosyne.database.connection import Database
from psyche.mnemosyne.recovery.raw_pages import RawPages, Value
from psyche.mnemosyne.transfer.export_rows import MessageRow, Row

_SCHEMA_PAGE = 1
_MESSAGE_COLUMNS_IN_FORMAT_1 = 16


class ReadableRows:
    def __init__(self, pages: RawPages) -> None:
        self._pages = pages
        schema = list(pages.table(_SCHEMA_PAGE))
        self._schema_is_whole = None not in schema
        self._first_pages: dict[str, int] = {}
        for values in schema if self._schema_is_whole else pages.all_rows():
            match values:
                case ["table", str(name), _, int(first_page), str()]:
                    self._first_pages[name] = first_page
        self.broken_tables: set[str] = set()
        """Of the tables read so far, those that had rows which could not be read."""

    def of(self, shape: type[Row]) -> Iterator[Row]:
        for values in self._table(shape.table):
            if values and (row := _validated(shape, values)):
                yield row
            else:
                self.broken_tables.add(shape.table)

    def unfinished_erasures(self) -> Iterator[tuple[str, bool]]:
        for values in self._table("unfinished_erasures"):
            match values:
                case [str(place), int(wipe)]:
                    yield place, bool(wipe)

    def _table(self, name: str) -> Iterator[list[Value] | None]:
        """A table that a whole schema lacks is from a later format than the store's."""
        if name in self._first_pages:
            yield from self._pages.table(self._first_pages[name])
        elif not self._schema_is_whole:
            yield None


def loose_messages(pages: RawPages) -> Iterator[Row]:
    """The messages on any page, whether or not their table still leads to it. No other row is as wide."""
    for values in pages.all_rows():
        if len(values) >= _MESSAGE_COLUMNS_IN_FORMAT_1 and (row := _validated(MessageRow, values)):
            yield row


def times_of_messages(store: Path) -> list[str] | None:
    """When every message was said, from an index that may outlive their table. None if it has not."""
    with (
        suppress(sqlite3.DatabaseError, UnicodeDecodeError),
        closing(sqlite3.connect(f"{store.as_uri()}?immutable=1", uri=True)) as connection,
    ):
        connection.execute("PRAGMA writable_schema = ON")  # Or a file that is too short is refused.
        rows = connection.execute("SELECT created_at FROM messages INDEXED BY messages_by_time")
        return [created_at for (created_at,) in rows]
    return None


def _validated(shape: type[Row], values: Sequence[Value]) -> Row | None:
    """Rows get the checks of an import, which a blank or foreign page seldom passes.

    A format only adds columns at the end of a table, so an older row is a shorter one.
    """
    by_column = dict(zip(_columns(shape.table), values, strict=False))
    fields = shape.model_fields.items()
    with suppress(ValidationError):
        return shape.model_validate(
            {field.alias or name: by_column[name] for name, field in fields if name in by_column}
        )
    return None


@functools.cache
def _columns(table: str) -> list[str]:
    with closing(Database(None)) as empty:
        return empty.column("SELECT name FROM pragma_table_info(?)", table)
