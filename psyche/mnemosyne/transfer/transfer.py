"""Whole imports and exports."""

import asyncio
import json
from collections.abc import AsyncGenerator, Iterator
from datetime import datetime
from pathlib import Path

from psyche.mnemosyne.store.store import Store
from psyche.mnemosyne.transfer.export_rows import TYPES
from psyche.mnemosyne.transfer.importer import Importer
from psyche.mnemosyne.transfer.reader import Entry, Problem, Reader
from psyche.types.events import ImportProgress

_BATCH = 200
_BATCH_CHARACTERS = 30_000
"""Storing costs by the character, so a batch of long messages has fewer."""


async def import_file(store: Store, path: Path, now: datetime) -> AsyncGenerator[ImportProgress]:
    """Commits a batch at a time, and yields each batch's counts."""
    reader, importer = Reader(path), Importer(store, now)
    entries = iter(reader)
    try:
        # In a thread, because one entry can mean parsing a conversation of many megabytes.
        while batch := await asyncio.to_thread(_next_batch, entries):
            with store.transaction():
                outcomes = [importer.add(entry) for entry in batch]
            await store.passages.catch_up()
            yield ImportProgress(
                done=reader.bytes_read,
                total=reader.total_bytes,
                added=outcomes.count(True),
                skipped=outcomes.count(False),
                problems=tuple(f"{p.place}: {p.reason}" for p in outcomes if isinstance(p, Problem)),
            )
        while importer.order_next_episode():
            await asyncio.sleep(0)
    finally:
        while importer.order_next_episode():  # An import that was stopped is left in order too.
            pass


async def export_lines(store: Store) -> AsyncGenerator[str]:
    for line_type, row_class in TYPES.items():
        keys = {column: field.alias or column for column, field in row_class.model_fields.items()}
        query = (
            f"SELECT rowid AS place, * FROM {row_class.table} WHERE rowid > ? ORDER BY rowid LIMIT {_BATCH}"
        )
        heading = {} if line_type == "message" else {"type": line_type}
        last = 0
        while rows := store.database.run(query, last):
            last = rows[-1]["place"]
            for row in rows:
                yield json.dumps(heading | {key: row[column] for column, key in keys.items()})
            await asyncio.sleep(0)


def _next_batch(entries: Iterator[Entry]) -> list[Entry]:
    batch: list[Entry] = []
    characters = 0
    for entry in entries:
        batch.append(entry)
        if not isinstance(entry, Problem):
            characters += len(getattr(entry[1], "content", ""))
        if len(batch) == _BATCH or characters >= _BATCH_CHARACTERS:
            break
    return batch
