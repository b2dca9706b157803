"""Forgetting and editing: changes after which the old text must be in no file."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from psyche.mnemosyne.database import Database, json_list, stamp
from psyche.mnemosyne.passages import Passages
from psyche.mnemosyne.traces import with_derived

TRIVIAL_UNDER = 0.3
UNUSED_FOR = timedelta(days=90)

_ABOUT_MEMORIES = ("passages", "notes", "pins", "appraisals")
_TABLES = ("messages", "summaries", "facts", "dreams")


class Eraser:
    def __init__(self, database: Database, passages: Passages) -> None:
        self._database = database
        self._passages = passages

    def forget(self, ids: Iterable[str]) -> None:
        with self._database.transaction():
            gone = with_derived(self._database, ids)
            self._untitle(gone)
            self._delete(gone)
        self._database.scrub()

    def prune(self, now: datetime) -> int:
        """Removes trivial messages that nothing has recalled lately. Their summaries stay."""
        ids = self._database.column(
            """SELECT id FROM messages AS m WHERE importance < ?1 AND created_at < ?2 AND origin != 'import'
               AND id NOT IN (SELECT memory_id FROM pins)
               AND NOT EXISTS (SELECT 1 FROM sources JOIN facts ON facts.id = derived_id
                               WHERE sources.source_id = m.id)
               AND NOT EXISTS (SELECT 1 FROM notes JOIN messages AS user ON user.id = message_id
                               WHERE memory_id = m.id AND user.created_at >= ?2)""",
            *(TRIVIAL_UNDER, stamp(now - UNUSED_FOR)),
        )
        if ids:
            with self._database.transaction():
                self._delete(set(ids))
            self._database.scrub()
        return len(ids)

    def rewrite(self, memory_id: str, text: str) -> None:
        """What was derived from the old text goes with it."""
        with self._database.transaction():
            self._delete(with_derived(self._database, [memory_id]) - {memory_id})
            self._untitle({memory_id})
            self._database.run("DELETE FROM notes WHERE memory_id = ?", memory_id)
            self._database.run("UPDATE appraisals SET provisional = 1 WHERE memory_id = ?", memory_id)
            for table, column in (("messages", "content"), ("summaries", "text"), ("facts", "text")):
                self._database.run(f"UPDATE {table} SET {column} = ? WHERE id = ?", text, memory_id)
            self._passages.set(memory_id, text)
        self._database.scrub()

    def wipe(self) -> None:
        with self._database.transaction():
            for table in (
                *_ABOUT_MEMORIES,
                "sources",
                "moods",
                "tombstones",
                "speakers",
                "episodes",
                *_TABLES,
            ):
                self._database.run(f"DELETE FROM {table}")
        self._database.scrub()

    def _untitle(self, ids: set[str]) -> None:
        """Other programs make an episode's title from its first message."""
        self._database.run(
            """UPDATE episodes SET title = NULL WHERE id IN (
                   SELECT episode_id FROM messages AS m WHERE id IN (SELECT value FROM json_each(?))
                   AND position = (SELECT min(position) FROM messages WHERE episode_id = m.episode_id))""",
            json_list(ids),
        )

    def _delete(self, ids: set[str]) -> None:
        listed, among = json_list(ids), "IN (SELECT value FROM json_each(?1))"
        self._database.run("INSERT OR IGNORE INTO tombstones SELECT value FROM json_each(?)", listed)
        self._database.run(f"DELETE FROM sources WHERE derived_id {among} OR source_id {among}", listed)
        self._database.run(f"DELETE FROM moods WHERE source_id {among}", listed)
        for table in _ABOUT_MEMORIES:
            self._database.run(f"DELETE FROM {table} WHERE memory_id {among}", listed)
        self._database.run(f"UPDATE episodes SET title = NULL WHERE id {among}", listed)
        for table in _TABLES:
            self._database.run(f"DELETE FROM {table} WHERE id {among}", listed)
        self._database.run(
            "DELETE FROM speakers WHERE name NOT IN (SELECT name FROM messages WHERE name NOT NULL)"
        )
