"""Putting records into the store. Each has a stable id, so a second import adds only what is missing."""

import sqlite3
import uuid
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from psyche.mnemosyne import keywords
from psyche.mnemosyne.database.connection import json_list, stamp
from psyche.mnemosyne.store.messages import make_room
from psyche.mnemosyne.store.store import Store
from psyche.mnemosyne.transfer.export_rows import (
    AliasRow,
    DocumentPassageRow,
    DocumentRow,
    EpisodeRow,
    EventTimeRow,
    EvidenceRow,
    MessageRow,
    RelationRow,
    Row,
    TombstoneRow,
)
from psyche.mnemosyne.transfer.imported_message import ImportedMessage
from psyche.mnemosyne.transfer.reader import Entry, Problem
from psyche.types.events import LeftOutReason

_NAMESPACE = uuid.UUID("6f0c2f0e-5b7a-4d0c-9a53-7073796368e5")
_ZONE_OFFSETS = [timedelta(minutes=minutes) for minutes in range(-12 * 60, 14 * 60 + 1, 15)]


@dataclass
class Tally:
    messages: int = 0
    conversations: int = 0
    skipped: Counter[LeftOutReason] = field(default_factory=Counter)


class Importer:
    def __init__(self, store: Store, now: datetime) -> None:
        self._store = store
        self._database = store.database
        self._last_time = now
        self._episodes_to_order: set[str] = set()
        self._has_tombstones = bool(self._database.value("SELECT 1 FROM tombstones LIMIT 1"))
        self._titled_episodes: set[str] = set()
        self._episodes_added_to: set[str] = set()
        self._tally = Tally()
        self.to_forget: set[str] = set()
        """The stored records that the file says were forgotten. Erasing them is left to the caller."""
        # Repeated messages are counted in a table, since a large file has too many to count in memory.
        self._database.run("CREATE TEMP TABLE IF NOT EXISTS seen (hash INTEGER PRIMARY KEY, times INTEGER)")
        self._database.run("DELETE FROM seen")

    def add(self, entry: Entry) -> bool | Problem:
        """Returns whether an entry was added, or its Problem. One already stored or forgotten is skipped."""
        if isinstance(entry, Problem):
            return entry
        place, record = entry
        try:
            return self._add_message(record) if isinstance(record, ImportedMessage) else self._add_row(record)
        except sqlite3.IntegrityError:
            return Problem(place, "it belongs to an episode, message or fact that is not there")

    def take_tally(self) -> Tally:
        """What has been added and skipped since the last call."""
        tally, self._tally = self._tally, Tally()
        return tally

    def order_next_episode(self) -> bool:
        """Sorts one imported episode by time, with the file's order for ties. False once all are sorted."""
        if not self._episodes_to_order:
            return False
        episode_id = self._episodes_to_order.pop()
        times = self._database.column(
            """SELECT messages.created_at FROM messages JOIN episodes ON episodes.id = episode_id
               WHERE episode_id = ? AND imported ORDER BY position""",
            episode_id,
        )
        if times != sorted(times):
            with self._database.transaction():
                # Positions must stay unique after each row's update, so they move by way of negative numbers.
                self._database.run(
                    """UPDATE messages SET position = -place
                       FROM (SELECT id, row_number() OVER (ORDER BY created_at, position) AS place
                             FROM messages WHERE episode_id = ?) AS sorted
                       WHERE sorted.id = messages.id""",
                    episode_id,
                )
                self._database.run(
                    "UPDATE messages SET position = -position - 1 WHERE episode_id = ? AND position < 0",
                    episode_id,
                )
        return True

    def _add_message(self, message: ImportedMessage) -> bool:
        original = message.for_id()
        stated_time = original.created_at and _as_stated(original.created_at)
        conversation = message.episode if message.episode or message.id or stated_time else message.opening
        untimed = (conversation, message.id, message.role, message.name, original.content)
        identity = (*untimed, stated_time)
        # Without an id, the same words twice are two messages.
        repeat = message.id is None and self._database.value(
            """INSERT INTO seen (hash, times) VALUES (?, 0)
               ON CONFLICT DO UPDATE SET times = times + 1 RETURNING times""",
            hash(identity),
        )
        if reason := original.created_at and self._fate_under_another_id(
            original.created_at, lambda moment: _stable_id(*untimed, stamp(moment), int(repeat))
        ):
            return self._skip(reason)
        episode_id = _stable_id(message.episode) if message.episode else _stable_id(None, message.opening)
        self._last_time = message.created_at.astimezone(UTC) if message.created_at else self._last_time
        last_position = self._database.value(
            "SELECT max(position) FROM messages WHERE episode_id = ?", episode_id
        )
        row = MessageRow(
            id=_stable_id(*identity, int(repeat)),
            episode=episode_id,
            position=0 if last_position is None else last_position + 1,
            role=message.role,
            name=(message.name or "").strip() or None,
            content=message.content,
            thought="",
            status="complete",
            origin="import",
            source_id=message.id,
            created_at=self._last_time,
            importance=None,
        )
        return self._add_row(row, message.title) if message.content.strip() else self._skip("empty")

    def _skip(self, reason: LeftOutReason) -> bool:
        self._tally.skipped[reason] += 1
        return False

    def _fate_under_another_id(
        self, said_at: datetime, id_at: Callable[[datetime], str]
    ) -> LeftOutReason | None:
        """Format 1 made the id of a message with no zone from the zone that it was imported in.

        Only the present zone is tried for a stored one, or the same words an hour later would be skipped.
        """
        if said_at.tzinfo:
            return None
        if self._is_stored(id_at(said_at)):
            return "already_there"
        if self._has_tombstones and self._database.value(
            "SELECT 1 FROM tombstones WHERE id IN (SELECT value FROM json_each(?))",
            json_list(id_at(said_at.replace(tzinfo=UTC) - offset) for offset in _ZONE_OFFSETS),
        ):
            return "forgotten"
        return None

    def _add_row(self, row: Row, title: str | None = None) -> bool:
        values = {
            key: stamp(value) if isinstance(value, datetime) else value
            for key, value in row.model_dump().items()
        }
        if isinstance(row, EpisodeRow) and row.title:  # It was named again, if its title was once forgotten.
            self._titled_episodes.add(row.id)
        if any(self._is_forgotten(value) for key, value in values.items() if _names_a_record(key)):
            return self._skip("already_there" if isinstance(row, TombstoneRow) else "forgotten")
        if self._quotes_edited_words(row):
            return self._skip("forgotten")
        if self._is_outdone_by_files(row):
            return self._skip("already_there")
        if isinstance(row, MessageRow):
            self._episodes_to_order.add(row.episode_id)
        if isinstance(row, TombstoneRow) and row.id not in self._titled_episodes and self._is_stored(row.id):
            self.to_forget.add(row.id)
        if isinstance(row, MessageRow | TombstoneRow) and self._is_stored(row.id):
            return self._skip("already_there")
        if isinstance(row, MessageRow):
            self._prepare_episode(row, title)
        records = self._store.records
        cited = (values[column] for table, column in records.references if table == row.table)
        records.allow_citing(filter(None, cited))
        added = self._database.run(
            f"""INSERT INTO {row.table} ({", ".join(values)}) VALUES ({", ".join("?" * len(values))})
                ON CONFLICT DO NOTHING RETURNING 1""",
            *values.values(),
        )
        if not added:
            return self._skip("already_there")
        if (row.table, "id") in records.references:
            for text in self._database.column("SELECT text FROM memories WHERE id = ?", values["id"]):
                self._store.passages.set(values["id"], text)
        if isinstance(row, MessageRow):
            self._count_message(row.episode_id)
        return True

    def _count_message(self, episode_id: str) -> None:
        self._tally.messages += 1
        if episode_id not in self._episodes_added_to:
            self._episodes_added_to.add(episode_id)
            self._tally.conversations += 1

    def _prepare_episode(self, row: MessageRow, title: str | None) -> None:
        self._database.run(
            """INSERT INTO episodes (id, title, created_at, active_at, imported) VALUES (?1, ?2, ?3, ?3, 1)
               ON CONFLICT DO UPDATE SET created_at = min(created_at, ?3), active_at = max(active_at, ?3)""",
            row.episode_id,
            title or None,
            stamp(row.created_at),
        )
        taken = self._database.value(
            "SELECT 1 FROM messages WHERE episode_id = ? AND position = ?", row.episode_id, row.position
        )
        if taken:  # Two homes have both gone on with the episode.
            make_room(self._database, row.episode_id, row.position)

    def _is_forgotten(self, id_: object) -> bool:
        return bool(self._database.value("SELECT 1 FROM tombstones WHERE id = ?", id_))

    def _quotes_edited_words(self, row: Row) -> bool:
        """Whether the row quotes a stored message that no longer has those words."""
        if not isinstance(row, EvidenceRow | RelationRow | AliasRow | EventTimeRow):
            return False
        quote = row.name if isinstance(row, AliasRow) else row.quote
        content = self._database.value("SELECT content FROM messages WHERE id = ?", row.source_id)
        if content is None or quote in content:
            return False
        return not set(keywords.spelled(quote)) <= set(keywords.spelled(content))

    def _is_outdone_by_files(self, row: Row) -> bool:
        """Whether the row is of a folder that this home has read for itself, or has left out."""
        if isinstance(row, DocumentRow) and row.folder_id:
            return not self._store.folders.is_unread(row.folder_id)
        if isinstance(row, DocumentPassageRow):
            return not self._store.folders.is_unread_document(row.document_id)
        return False

    def _is_stored(self, id_: str) -> bool:
        stored = "SELECT 1 FROM forgettable WHERE id = ?1 UNION SELECT 1 FROM folders WHERE id = ?1"
        return bool(self._database.value(stored, id_))


def _names_a_record(column: str) -> bool:
    """Whether a row is left out if this column holds a forgotten id.

    An episode outlives its forgotten title, and a fact outlives a forgotten successor.
    """
    return column == "id" or (column.endswith("_id") and column not in ("episode_id", "successor_id"))


def _as_stated(moment: datetime) -> str:
    """A time for an id, which must be the same in whatever zone the file is imported."""
    return stamp(moment) if moment.tzinfo else moment.isoformat()


def _stable_id(*parts: object) -> str:
    """An id worked out from a record's contents, so that importing twice adds nothing."""
    return str(uuid.uuid5(_NAMESPACE, repr(parts)))
