"""Episodes, and how far each has been compacted."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import datetime, timedelta

from psyche.mnemosyne import keywords
from psyche.mnemosyne.database.connection import Database, fts_quoted, json_list, stamp
from psyche.text import one_line
from psyche.types.errors import InputError
from psyche.types.messages import DEFAULT_PERSONA, EpisodeListing, Summary, new_id


@dataclass(frozen=True)
class Episode:
    """A row of the `episodes` table. The first migration explains each column."""

    id: str
    persona: str
    opened: bool
    context_start: int
    summarised_to: int
    recapped_to: int
    digested_to: int


class Episodes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def start(self, now: datetime, persona: str = DEFAULT_PERSONA, *, relayed: bool = False) -> str:
        episode_id = new_id()
        self._database.run(
            "INSERT INTO episodes (id, persona, relayed, created_at, active_at) VALUES (?, ?, ?, ?, ?)",
            episode_id,
            persona,
            relayed,
            stamp(now),
            stamp(now),
        )
        return episode_id

    def start_for_diary(self, document_id: str, written_at: datetime) -> None:
        """A diary's file has an episode with its own id. Like an imported one, it is never resumed."""
        self._database.run(
            "INSERT OR IGNORE INTO episodes (id, imported, created_at, active_at) VALUES (?1, 1, ?2, ?2)",
            document_id,
            stamp(written_at),
        )

    def latest(
        self, since: datetime | None = None, persona: str | None = None, taken: Iterable[str] = ()
    ) -> str | None:
        found: str | None = self._database.value(
            """SELECT id FROM episodes
               WHERE active_at >= ? AND coalesce(?, persona) = persona AND NOT imported AND NOT relayed
               AND id NOT IN (SELECT value FROM json_each(?)) ORDER BY active_at DESC, rowid DESC LIMIT 1""",
            stamp(since) if since else "",
            persona,
            json_list(taken),
        )
        return found

    def get(self, episode_id: str) -> Episode:
        columns = ", ".join(field.name for field in fields(Episode))
        for row in self._database.run(f"SELECT {columns} FROM episodes WHERE id = ?", episode_id):
            return Episode(*row)
        raise InputError("That episode no longer exists. Start another with /new.")

    def listing(self, query: str, count: int, only: Iterable[str] | None = None) -> list[EpisodeListing]:
        """The latest episodes with messages. A query keeps those with its words in a message or title."""
        words = " ".join(f"{fts_quoted(word)}*" for word in keywords.spelled(query)) or '""'
        rows = self._database.run(
            """SELECT id, active_at, persona,
                      coalesce(title, (SELECT title FROM summaries WHERE episode_id = episodes.id
                                       AND title NOT NULL ORDER BY stop)) AS heading,
                      (SELECT substr(content, 1, 200) FROM messages
                       WHERE episode_id = episodes.id AND status != 'discarded' ORDER BY position) AS opening,
                      (SELECT count(*) FROM messages
                       WHERE episode_id = episodes.id AND status != 'discarded')
               FROM episodes
               WHERE (?4 IS NULL OR id IN (SELECT value FROM json_each(?4))) AND opening IS NOT NULL
               AND (?4 NOT NULL OR id NOT IN (SELECT id FROM documents))
               AND (?1 = '' OR instr(lower(heading), lower(?1)) OR id IN (
                   SELECT episode_id FROM passage_text
                   JOIN passages ON passages.id = passage_text.rowid JOIN messages ON messages.id = memory_id
                   WHERE passage_text MATCH ?2))
               ORDER BY active_at DESC LIMIT ?3""",
            query.strip(),
            words,
            count,
            None if only is None else json_list(only),
        )
        return [
            EpisodeListing(id_, title or one_line(opening, 80), datetime.fromisoformat(at), messages, persona)
            for id_, at, persona, title, opening, messages in rows
        ]

    def last_span(self, ignoring: Iterable[str]) -> tuple[datetime, datetime] | None:
        """When the most recent conversation began and ended, cut to its last 24 hours.

        That is the episode with the latest message, not counting the messages in `ignoring`.
        """
        for began, ended in self._database.run(
            """SELECT e.created_at, m.created_at
               FROM messages AS m CROSS JOIN episodes AS e ON e.id = episode_id
               WHERE m.id NOT IN (SELECT value FROM json_each(?)) AND content != '' AND status != 'discarded'
               ORDER BY m.created_at DESC LIMIT 1""",
            json_list(ignoring),
        ):
            stop = datetime.fromisoformat(ended) + timedelta(microseconds=1)
            return max(datetime.fromisoformat(began), stop - timedelta(days=1)), stop
        return None

    def first_began(self) -> datetime | None:
        at = self._database.value("SELECT min(created_at) FROM messages")
        return datetime.fromisoformat(at) if at else None

    def title_sources(self, episode_id: str) -> list[str]:
        """The ids of the records that an episode's listed title may be taken from."""
        return self._database.column(
            """SELECT ?1 UNION SELECT id FROM summaries WHERE episode_id = ?1 AND title NOT NULL
               UNION SELECT id FROM (SELECT id FROM messages WHERE episode_id = ?1 AND status != 'discarded'
                                     ORDER BY position LIMIT 1)""",
            episode_id,
        )

    def rename(self, episode_id: str, title: str) -> None:
        self._database.run("UPDATE episodes SET title = ? WHERE id = ?", title or None, episode_id)

    def save_context(
        self, episode_id: str, start: int, recapped_to: int, summaries: Iterable[Summary]
    ) -> None:
        with self._database.transaction():
            self._database.run(
                "UPDATE episodes SET opened = 1, context_start = ?, recapped_to = ? WHERE id = ?",
                start,
                recapped_to,
                episode_id,
            )
            self._database.run("DELETE FROM context_summaries WHERE episode_id = ?", episode_id)
            for summary in summaries:  # Another client's undo may have removed one since it was loaded.
                self._database.run(
                    """INSERT INTO context_summaries (episode_id, summary_id, outdated)
                       SELECT ?, id, ? FROM summaries WHERE id = ?""",
                    episode_id,
                    summary.outdated,
                    summary.id,
                )

    def clear_context(self, episode_id: str, end: int) -> None:
        """Takes an episode's own messages and summaries out of its prompt.

        What is cleared is not summarised, or it would come back that way.
        """
        with self._database.transaction():
            self._database.run(
                "UPDATE episodes SET context_start = ?2, recapped_to = ?2, summarised_to = ?2 WHERE id = ?1",
                episode_id,
                end,
            )
            self._database.run(
                """DELETE FROM context_summaries
                   WHERE episode_id = ?1
                   AND summary_id IN (SELECT id FROM summaries WHERE episode_id = ?1)""",
                episode_id,
            )
            self._database.run("UPDATE owed_summaries SET in_prompt = 0 WHERE episode_id = ?", episode_id)

    def remove_titles(self, record_ids: Iterable[str]) -> None:
        """Clears the titles of the episodes that have these ids, or that begin with these messages.

        Programs that chats are imported from make an episode's title out of its first message.
        """
        self._database.run(
            """UPDATE episodes SET title = NULL WHERE id IN (
                   SELECT value FROM json_each(?1)
                   UNION SELECT episode_id FROM messages AS m WHERE id IN (SELECT value FROM json_each(?1))
                   AND position = (SELECT min(position) FROM messages WHERE episode_id = m.episode_id))""",
            json_list(record_ids),
        )
