"""Whole imports and exports."""

import asyncio
import json
from collections.abc import AsyncGenerator, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path

from psyche.mnemosyne.database.connection import Database
from psyche.mnemosyne.database.passages import Passages
from psyche.mnemosyne.transfer.export_rows import TYPES
from psyche.mnemosyne.transfer.importer import Importer
from psyche.mnemosyne.transfer.reader import Problem, Reader
from psyche.types.events import ImportProgress

_BATCH = 200


class Transfer:
    def __init__(self, database: Database, passages: Passages) -> None:
        self._database = database
        self._passages = passages

    async def import_file(self, path: Path, now: datetime) -> AsyncGenerator[ImportProgress]:
        """Commits a batch at a time, and yields each one's counts."""
        reader, importer = Reader(path), Importer(self._database, self._passages, now)
        entries = iter(reader)
        try:
            while True:
                with self._database.transaction():
                    outcomes = [importer.add(entry) for entry in islice(entries, _BATCH)]
                if not outcomes:
                    return
                problems = tuple(f"{p.place}: {p.reason}" for p in outcomes if isinstance(p, Problem))
                added, skipped = outcomes.count(True), outcomes.count(False)
                yield ImportProgress(reader.bytes_read, reader.total_bytes, added, skipped, problems)
                await asyncio.sleep(0)
        finally:
            importer.finish()

    def lines(self) -> Iterator[str]:
        for kind, shape in TYPES.items():
            names = {column: field.alias or column for column, field in shape.model_fields.items()}
            query = (
                f"SELECT rowid AS place, * FROM {shape.table} WHERE rowid > ? ORDER BY rowid LIMIT {_BATCH}"
            )
            mark, last = {} if kind == "message" else {"type": kind}, 0
            while rows := self._database.run(query, last):
                last = rows[-1]["place"]
                for row in rows:
                    yield json.dumps(mark | {name: row[column] for column, name in names.items()})
