"""Anything that can be recalled, with the words it rests on."""

import sqlite3
from collections.abc import Iterable, Sequence
from datetime import datetime

from psyche.messages import Memory, Receipt
from psyche.mnemosyne.database import Database, json_list

_QUOTE_CHARACTERS = 200


class Memories:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, ids: Iterable[str]) -> dict[str, Memory]:
        """In the order asked for, without any that are gone."""
        rows = (self._database.run("SELECT * FROM memories WHERE id = ?", id_) for id_ in dict.fromkeys(ids))
        return {row["id"]: self._memory(row) for found in rows for row in found}

    def link(self, derived_id: str, source_ids: Sequence[str]) -> None:
        self._database.run(
            "INSERT OR IGNORE INTO sources SELECT ?, value FROM json_each(?)",
            derived_id,
            json_list(source_ids),
        )

    def sources(self, derived_id: str) -> list[Memory]:
        ids = self._database.column(
            "SELECT source_id FROM sources WHERE derived_id = ? ORDER BY rowid", derived_id
        )
        return list(self.get(ids).values())

    def _memory(self, row: sqlite3.Row) -> Memory:
        if row["kind"] == "message":
            receipts = [Receipt(row["id"], row["text"])]
        else:
            said = (source for source in self.sources(row["id"]) if source.role == "user")
            receipts = [Receipt(source.id, source.text[:_QUOTE_CHARACTERS]) for source in said]
        return Memory(
            id=row["id"],
            kind=row["kind"],
            text=row["text"],
            created_at=datetime.fromisoformat(row["created_at"]),
            role=row["role"],
            source_id=row["source_id"],
            receipts=tuple(receipts),
        )
