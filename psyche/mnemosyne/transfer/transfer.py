"""Whole imports and exports."""

import asyncio
import json
import time
from collections import Counter, deque
from collections.abc import AsyncGenerator
from itertools import islice
from pathlib import Path

from psyche.batches import let_others_run
from psyche.mnemosyne.store.store import Store
from psyche.mnemosyne.transfer.export_rows import TYPES
from psyche.mnemosyne.transfer.importer import Importer
from psyche.mnemosyne.transfer.reader import LeftOut, Problem, Reader
from psyche.types.events import ImportProgress, LeftOutReason

_BATCH = 200
_TRANSACTION_SECONDS = 0.025
"""How long an import may keep the event loop before it commits and lets other clients in."""


async def import_file(store: Store, importer: Importer, path: Path) -> AsyncGenerator[ImportProgress]:
    """Imports a file in short transactions, and yields the counts of each batch."""
    reader = Reader(path)
    entries = iter(reader)
    try:
        # Entries are read in a thread, because one can mean parsing a conversation of many megabytes.
        while batch := await asyncio.to_thread(deque, islice(entries, _BATCH)):
            outcomes, left_out = [], Counter[LeftOutReason]()
            while batch:
                with store.transaction():
                    deadline = time.monotonic() + _TRANSACTION_SECONDS
                    while batch and time.monotonic() < deadline:
                        if isinstance(entry := batch.popleft(), LeftOut):
                            left_out.update(entry.counts)
                        else:
                            outcomes.append(importer.add(entry))
                await let_others_run()
                await store.passages.catch_up()
            tally = importer.take_tally()
            yield ImportProgress(
                done=reader.bytes_read,
                total=reader.total_bytes,
                added=outcomes.count(True),
                skipped=outcomes.count(False),
                problems=tuple(f"{p.place}: {p.reason}" for p in outcomes if isinstance(p, Problem)),
                messages=tally.messages,
                conversations=tally.conversations,
                left_out=dict(left_out + tally.skipped),
            )
        while importer.order_next_episode():
            await let_others_run()
    finally:
        while importer.order_next_episode():  # An import that was stopped is left in order too.
            pass


async def export_lines(store: Store) -> AsyncGenerator[str]:
    """Every line is of one moment, however long the reader takes."""
    with store.database.snapshot() as database:
        for line_type, row_class in TYPES.items():
            keys = {column: field.alias or column for column, field in row_class.model_fields.items()}
            query = f"SELECT rowid AS place, * FROM {row_class.table} WHERE rowid > ? ORDER BY rowid LIMIT ?"
            type_field = {} if line_type == "message" else {"type": line_type}
            last_rowid = 0
            while rows := database.run(query, last_rowid, _BATCH):
                last_rowid = rows[-1]["place"]
                for row in rows:
                    yield json.dumps(type_field | {key: row[column] for column, key in keys.items()})
                await let_others_run()
