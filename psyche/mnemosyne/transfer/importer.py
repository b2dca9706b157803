"""Putting records into the store. Each has a stable id, so a second import adds only what is missing."""

import sqlite3
import uuid
from datetime import datetime

from psyche.mnemosyne.database.connection import Database, stamp
from psyche.mnemosyne.database.passages import Passages
from psyche.mnemosyne.store.messages import make_room
from psyche.mnemosyne.transfer.export_rows import FactRow, MessageRow, Row, SummaryRow, TombstoneRow
from psyche.mnemosyne.transfer.imported_message import ImportedMessage
from psyche.mnemosyne.transfer.reader import Entry, Problem

_NAMESPACE = uuid.UUID("6f0c2f0e-5b7a-4d0c-9a53-7073796368e5")
_REFERENCES = (
    *("id", "message_id", "memory_id", "summary_id", "fact_id"),
    *("entity_id", "subject_id", "derived_id", "source_id"),
)


class Importer:
    def __init__(self, database: Database, passages: Passages, now: datetime) -> None:
        self._database = database
        self._passages = passages
        self._last_time = now
        # A table, because a large file has more lines than memory should hold.
        database.run("CREATE TEMP TABLE IF NOT EXISTS heard (hash INTEGER PRIMARY KEY, times INTEGER)")
        database.run("DELETE FROM heard")

    def add(self, entry: Entry) -> bool | Problem:
        """False if the store has it already, or was told to forget it."""
        if isinstance(entry, Problem):
            return entry
        place, record = entry
        try:
            return self._add_said(record) if isinstance(record, ImportedMessage) else self._add_row(record)
        except sqlite3.IntegrityError:
            return Problem(place, "it belongs to an episode, message or fact that is not there")

    def finish(self) -> None:
        """Puts imported episodes in the order of their times. The file's order breaks ties."""
        with self._database.transaction():
            # By way of negative numbers, because positions must stay unique at every row.
            self._database.run(
                """WITH disordered AS (
                       SELECT episode_id FROM episodes JOIN (
                           SELECT episode_id, created_at < lag(created_at)
                                  OVER (PARTITION BY episode_id ORDER BY position) AS early
                           FROM messages) ON episode_id = id
                       WHERE imported AND early),
                   sorted AS (
                       SELECT id, row_number()
                              OVER (PARTITION BY episode_id ORDER BY created_at, position) AS place
                       FROM messages WHERE episode_id IN disordered)
                   UPDATE messages SET position = -place FROM sorted WHERE sorted.id = messages.id"""
            )
            self._database.run("UPDATE messages SET position = -position - 1 WHERE position < 0")

    def _add_said(self, said: ImportedMessage) -> bool:
        stated_time = said.created_at and stamp(said.created_at)
        where = said.episode if said.episode or said.id or stated_time else said.opening
        identity = (where, said.id, said.role, said.name, said.content, stated_time)
        # Without an id, the same words twice are two messages.
        repeat = said.id is None and self._database.value(
            "INSERT INTO heard VALUES (?, 0) ON CONFLICT DO UPDATE SET times = times + 1 RETURNING times",
            hash(identity),
        )
        episode_id = _stable_id(said.episode) if said.episode else _stable_id(None, said.opening)
        self._last_time = said.created_at or self._last_time
        last = self._database.value("SELECT max(position) FROM messages WHERE episode_id = ?", episode_id)
        row = MessageRow(
            id=_stable_id(*identity, int(repeat)),
            episode=episode_id,
            position=0 if last is None else last + 1,
            role=said.role,
            name=(said.name or "").strip() or None,
            content=said.content,
            thought="",
            status="complete",
            origin="import",
            source_id=said.id,
            created_at=self._last_time,
            importance=None,
        )
        return bool(said.content.strip()) and self._add_row(row, said.title)

    def _add_row(self, row: Row, title: str | None = None) -> bool:
        values = {key: stamp(v) if isinstance(v, datetime) else v for key, v in row.model_dump().items()}
        if any(self._forgotten(values[key]) for key in _REFERENCES if values.get(key)):
            return False
        if isinstance(row, MessageRow | TombstoneRow) and self._held(row.id):
            return False
        if isinstance(row, MessageRow):
            self._make_place(row, title)
        added = self._database.run(
            f"""INSERT INTO {row.table} ({", ".join(values)}) VALUES ({", ".join("?" * len(values))})
                ON CONFLICT DO NOTHING RETURNING 1""",
            *values.values(),
        )
        if added and isinstance(row, MessageRow) and row.status != "discarded":
            self._passages.set(row.id, row.content)
        elif added and isinstance(row, FactRow | SummaryRow):
            self._passages.set(row.id, row.text)
        return bool(added)

    def _make_place(self, row: MessageRow, title: str | None) -> None:
        self._database.run(
            """INSERT INTO episodes (id, title, created_at, active_at, imported) VALUES (?1, ?2, ?3, ?3, 1)
               ON CONFLICT DO UPDATE SET created_at = min(created_at, ?3), active_at = max(active_at, ?3)""",
            *(row.episode_id, title or None, stamp(row.created_at)),
        )
        place = (row.episode_id, row.position)
        if self._database.value("SELECT 1 FROM messages WHERE episode_id = ? AND position = ?", *place):
            make_room(self._database, *place)  # Two homes have both gone on with the episode.

    def _forgotten(self, id_: object) -> bool:
        return bool(self._database.value("SELECT 1 FROM tombstones WHERE id = ?", id_))

    def _held(self, id_: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM traces WHERE id = ?", id_))


def _stable_id(*parts: object) -> str:
    """The same for the same record, so that importing twice adds nothing."""
    return str(uuid.uuid5(_NAMESPACE, repr(parts)))
