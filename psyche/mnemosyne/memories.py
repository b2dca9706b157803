"""Anything that can be recalled, with the words it rests on."""

import sqlite3
from collections.abc import Iterable, Sequence
from datetime import datetime

from psyche.errors import InputError
from psyche.messages import Memory, MemoryFilter, Receipt
from psyche.mnemosyne.appraisals import Appraisals
from psyche.mnemosyne.database import Database, json_list, stamp

_QUOTE_CHARACTERS = 200


class Memories:
    def __init__(self, database: Database, appraisals: Appraisals) -> None:
        self._database = database
        self._appraisals = appraisals

    def get(self, ids: Iterable[str]) -> dict[str, Memory]:
        """In the order asked for, without any that are gone."""
        rows = (self._database.run("SELECT * FROM memories WHERE id = ?", id_) for id_ in dict.fromkeys(ids))
        return {row["id"]: self._memory(row) for found in rows for row in found}

    def latest(self, wanted: MemoryFilter, count: int | None) -> list[Memory]:
        rows = self._database.run(
            """SELECT * FROM memories
               WHERE coalesce(?1, kind) = kind AND created_at >= ?2 AND created_at < ?3 AND text != ''
               AND (NOT ?4 OR id IN (SELECT memory_id FROM pins))
               AND (NOT ?5 OR EXISTS (SELECT 1 FROM appraisals WHERE memory_id = id
                    AND coalesce(?6, emotion) = emotion AND salience BETWEEN ?7 AND ?8))
               ORDER BY created_at DESC LIMIT ?9""",
            *(wanted.kind, stamp(wanted.since), stamp(wanted.before), wanted.pinned),
            *(wanted.by_feeling, wanted.emotion, *wanted.saliences, count or -1),
        )
        return [self._memory(row) for row in rows]

    def whole_id(self, prefix: str) -> str:
        """Of anything that can be forgotten."""
        ids = self._database.column(
            "SELECT id FROM traces WHERE id >= ?1 AND id < ?1 || char(127) ORDER BY id LIMIT 2", prefix
        )
        if not (ids and prefix):
            raise InputError(
                "No memory has that id. `psyche memory search` and `psyche memory list` show ids."
            )
        if len(ids) > 1 and ids[0] != prefix:
            raise InputError("More than one memory's id begins like that. Give more of it.")
        return str(ids[0])

    def pin(self, memory_id: str, pinned: bool) -> None:
        sql = "INSERT OR IGNORE INTO pins VALUES (?)" if pinned else "DELETE FROM pins WHERE memory_id = ?"
        self._database.run(sql, memory_id)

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
        appraisal, mood = self._appraisals.get(row["id"])
        return Memory(
            id=row["id"],
            kind=row["kind"],
            text=row["text"],
            created_at=datetime.fromisoformat(row["created_at"]),
            role=row["role"],
            source_id=row["source_id"],
            receipts=tuple(receipts),
            name=row["name"],
            pinned=bool(self._database.value("SELECT 1 FROM pins WHERE memory_id = ?", row["id"])),
            importance=row["importance"],
            episode_id=row["episode_id"],
            origin=row["origin"],
            important=bool(row["important"]),
            appraisal=appraisal,
            mood=mood,
        )
