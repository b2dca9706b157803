"""What sleep has yet to do. It is worked out from the store, so a stop or an exit loses nothing."""

from collections.abc import Iterable
from datetime import datetime

from psyche.mnemosyne.database.connection import Database, json_list, stamp
from psyche.types.knowledge import Trust

_UNREAD = "unread AND role = 'user'"
_LOST_A_FACT = """SELECT cause FROM operations
                  WHERE action IN ('add', 'update', 'merge', 'supersede', 'doubt')
                  AND json_extract(subjects, '$[0]') NOT IN (SELECT id FROM facts)"""
"""The messages from which a fact was made that has since been forgotten or undone."""


class SleepBacklog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._current: str | None = None

    def next_episode(self, active: Iterable[str], finished_before: datetime, *, reading: bool) -> str | None:
        """The next episode to read or digest. One that is `active` is digested only after a long silence.

        Conversations with Psyche come first, oldest first. Then come imported ones, most important first.
        """
        owed = f"""SELECT id FROM episodes WHERE (
                       ?3 AND EXISTS (SELECT 1 FROM messages WHERE episode_id = episodes.id AND {_UNREAD})
                       OR (id NOT IN (SELECT value FROM json_each(?1)) OR active_at < ?2)
                       AND EXISTS (SELECT 1 FROM messages
                                   WHERE episode_id = episodes.id AND position >= digested_to))"""
        values = json_list(active), stamp(finished_before), reading
        # Choosing looks at every imported message, so an episode is finished before another is chosen.
        found: str | None = self._database.value(
            f"{owed} AND id = ?4", *values, self._current
        ) or self._database.value(
            f"""{owed} ORDER BY imported,
                iif(imported, (SELECT max(importance) FROM messages WHERE episode_id = episodes.id), 0) DESC,
                active_at LIMIT 1""",
            *values,
        )
        self._current = found
        return found

    def unread(self, episode_id: str, count: int) -> list[str]:
        """The ids of the episode's first messages that have yet to be read."""
        return self._database.column(
            f"SELECT id FROM messages WHERE episode_id = ? AND {_UNREAD} ORDER BY position LIMIT ?",
            episode_id,
            count,
        )

    def to_read_again(self, trust: Trust, count: int) -> list[str]:
        """The ids of messages that were read with less trust, from the episode with the most important one.

        A message that has lost a fact is left alone, since reading it would bring that fact back.
        """
        owed = f"trust < ?1 AND role = 'user' AND id NOT IN ({_LOST_A_FACT})"
        return self._database.column(
            f"""SELECT id FROM messages WHERE {owed} AND episode_id = (
                    SELECT episode_id FROM messages WHERE {owed}
                    ORDER BY id IN (SELECT source_id FROM evidence) DESC, importance DESC LIMIT 1)
                ORDER BY position LIMIT ?2""",
            trust,
            count,
        )

    def has_several_users(self, episode_id: str) -> bool:
        """Whether several people speak as the user, as in an imported group chat, where "I" may be anyone."""
        names = "SELECT count(DISTINCT name) FROM messages WHERE episode_id = ? AND role = 'user'"
        return bool(self._database.value(names, episode_id) > 1)

    def mark_read(self, message_ids: Iterable[str], trust: Trust) -> None:
        self._database.run(
            "UPDATE messages SET unread = 0, trust = ? WHERE id IN (SELECT value FROM json_each(?))",
            trust,
            json_list(message_ids),
        )

    def mark_unread(self, message_id: str) -> None:
        self._database.run("UPDATE messages SET unread = 1 WHERE id = ?", message_id)

    def mark_digested(self, episode_id: str, stop: int) -> None:
        self._database.run("UPDATE episodes SET digested_to = ? WHERE id = ?", stop, episode_id)
