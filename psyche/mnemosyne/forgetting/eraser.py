"""Forgetting and editing: changes after which the old text must be in no file."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from psyche.mnemosyne.database.connection import Database, json_list, stamp
from psyche.mnemosyne.database.passages import Passages
from psyche.mnemosyne.facts.facts import Facts
from psyche.mnemosyne.forgetting.candidates import with_derived

TRIVIAL_UNDER = 0.3
UNUSED_FOR = timedelta(days=90)

_ABOUT_MEMORIES = ("passages", "notes", "pins", "appraisals", "context_facts")
_ABOUT_SOURCES = ("aliases", "relations")
_ABOUT_THE_MIND = ("sources", "moods", "entities", "operations", "tombstones", "speakers", "episodes")
_TABLES = ("messages", "summaries", "facts", "dreams", "topics")


class Eraser:
    def __init__(self, database: Database, passages: Passages, facts: Facts) -> None:
        self._database = database
        self._passages = passages
        self._facts = facts

    def forget(self, ids: Iterable[str]) -> None:
        with self._database.transaction():
            gone = with_derived(self._database, ids)
            self._untitle(gone)
            self._redigest(gone)
            # Forgetting that they moved does not make the old address true again.
            self._database.run(
                """UPDATE facts SET successor_id = id
                   WHERE id IN (SELECT value FROM json_each(?1)) AND successor_id IS NULL
                   AND EXISTS (SELECT 1 FROM beliefs AS old WHERE old.successor_id = facts.id
                               AND status = 'superseded' AND NOT EXISTS (
                                   SELECT 1 FROM evidence WHERE fact_id = old.id AND source_id = facts.id
                                   AND log_odds = 0))""",
                json_list(gone),
            )
            self._delete(gone)
        self._database.scrub()

    def prune(self, now: datetime) -> int:
        """Removes trivial messages that nothing has recalled lately. Their summaries stay."""
        ids = self._database.column(
            """SELECT id FROM messages AS m WHERE importance < ?1 AND created_at < ?2 AND origin != 'import'
               AND id NOT IN (SELECT memory_id FROM pins)
               AND NOT EXISTS (SELECT 1 FROM evidence WHERE evidence.source_id = m.id)
               AND NOT EXISTS (SELECT 1 FROM relations WHERE relations.source_id = m.id)
               AND NOT EXISTS (SELECT 1 FROM notes JOIN messages AS user ON user.id = message_id
                               WHERE memory_id = m.id AND user.created_at >= ?2)""",
            *(TRIVIAL_UNDER, stamp(now - UNUSED_FOR)),
        )
        if ids:
            with self._database.transaction():
                quoting = """SELECT id FROM topics JOIN sources ON derived_id = id
                             WHERE source_id IN (SELECT value FROM json_each(?))"""
                self._delete({*ids, *self._database.column(quoting, json_list(ids))})
            self._database.scrub()
        return len(ids)

    def rewrite(self, memory_id: str, text: str) -> None:
        """What was derived from the old text goes with it."""
        with self._database.transaction():
            self._redigest({memory_id})
            self._delete(with_derived(self._database, [memory_id]) - {memory_id})
            for table in _ABOUT_SOURCES:
                self._database.run(f"DELETE FROM {table} WHERE source_id = ?", memory_id)
            for table in ("pastes", "fingerprints"):
                self._database.run(f"DELETE FROM {table} WHERE message_id = ?", memory_id)
            self._database.run("UPDATE messages SET unread = 1 WHERE id = ?", memory_id)
            self._untitle({memory_id})
            self._database.run("DELETE FROM notes WHERE memory_id = ?", memory_id)
            self._database.run("UPDATE appraisals SET provisional = 1 WHERE memory_id = ?", memory_id)
            for table, column in (("messages", "content"), ("summaries", "text"), ("facts", "text")):
                self._database.run(f"UPDATE {table} SET {column} = ? WHERE id = ?", text, memory_id)
            self._passages.set(memory_id, text)
            if self._database.value("SELECT 1 FROM facts WHERE id = ?", memory_id):
                self._facts.reword(memory_id, text)
        self._database.scrub()

    def wipe(self) -> None:
        with self._database.transaction():
            for table in (*_ABOUT_MEMORIES, *_ABOUT_THE_MIND, *_TABLES):
                self._database.run(f"DELETE FROM {table}")
        self._database.scrub()

    def undigest(self, message_id: str) -> None:
        """For a message that is taken back. Its digest and topics go, to be written again without it."""
        self._redigest({message_id})
        made = """SELECT derived_id FROM sources WHERE source_id = ? AND derived_id IN (
                      SELECT id FROM topics UNION ALL SELECT id FROM summaries WHERE title NOT NULL)"""
        if ids := self._database.column(made, message_id):
            self._delete(with_derived(self._database, ids))

    def _redigest(self, ids: set[str]) -> None:
        """Back to the end of the last digest that stays."""
        self._database.run(
            """UPDATE episodes SET digested_to = min(digested_to, (
                   SELECT coalesce(max(stop), 0) FROM summaries
                   WHERE episode_id = episodes.id AND title NOT NULL AND stop <= position))
               FROM (SELECT episode_id AS episode, min(position) AS position FROM messages
                     WHERE id IN (SELECT value FROM json_each(?)) GROUP BY episode_id)
               WHERE episode = episodes.id""",
            json_list(ids),
        )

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
        # So that an import cannot bring back an entity that was known only from these.
        self._database.run(
            f"""INSERT OR IGNORE INTO tombstones
                SELECT entity_id FROM relations GROUP BY entity_id HAVING min(source_id {among})""",
            listed,
        )
        for table in ("moods", *_ABOUT_SOURCES):
            self._database.run(f"DELETE FROM {table} WHERE source_id {among}", listed)
        for table in _ABOUT_MEMORIES:
            self._database.run(f"DELETE FROM {table} WHERE memory_id {among}", listed)
        self._database.run(f"UPDATE episodes SET title = NULL WHERE id {among}", listed)
        for table in _TABLES:
            self._database.run(f"DELETE FROM {table} WHERE id {among}", listed)
        self._database.run(
            "DELETE FROM speakers WHERE name NOT IN (SELECT name FROM messages WHERE name NOT NULL)"
        )
