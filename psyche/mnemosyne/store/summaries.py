"""Summaries and digests. One is never changed: it is removed, and written again if its messages changed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from psyche.mnemosyne.agenda.agenda import SUPERSEDED_TIMES
from psyche.mnemosyne.database.connection import Database, json_list, stamp
from psyche.mnemosyne.database.passages import Passages
from psyche.mnemosyne.database.records import Records
from psyche.types.messages import Summary


@dataclass(frozen=True)
class Span:
    """The positions in an episode that a summary covers, or is to cover."""

    episode_id: str
    start: int
    stop: int
    written_at: datetime | None = None
    """When the summary that was removed from this span was written, if one was."""


class Summaries:
    """The `summaries` table, and the spans that still need a summary. Summaries are listed oldest first."""

    def __init__(self, database: Database, records: Records, passages: Passages) -> None:
        self._database = database
        self._records = records
        self._passages = passages

    def add(self, summary: Summary, sources: Sequence[str]) -> None:
        with self._database.transaction():
            self._database.run(
                """INSERT INTO summaries (id, episode_id, stop, text, created_at, title)
                   VALUES (?, ?, ?, ?, ?, ?)""",
                summary.id,
                summary.episode_id,
                summary.stop,
                summary.text,
                stamp(summary.created_at),
                summary.title,
            )
            self._records.link(summary.id, sources)
            self._passages.set(summary.id, summary.text)
            if not summary.title:
                self._return_to_prompt(summary)
                self.mark_summarised(summary.episode_id, summary.stop)

    def mark_summarised(self, episode_id: str, stop: int) -> None:
        """Records that an episode is summarised up to this position, and trims its owed spans to match."""
        with self._database.transaction():
            for statement in (
                "UPDATE episodes SET summarised_to = max(summarised_to, ?2) WHERE id = ?1",
                "UPDATE owed_summaries SET start = max(start, ?2) WHERE episode_id = ?1",
                "DELETE FROM owed_summaries WHERE episode_id = ?1 AND stop <= ?2",
            ):
                self._database.run(statement, episode_id, stop)

    def next_owed(self) -> Span | None:
        """The next span to summarise: one whose summary was removed, or else one dropped from a prompt."""
        for episode_id, start, stop, written_at in self._database.run(
            "SELECT episode_id, start, stop, created_at FROM owed_summaries ORDER BY episode_id, stop LIMIT 1"
        ):
            return Span(episode_id, start, stop, datetime.fromisoformat(written_at))
        for episode_id, start, stop in self._database.run(
            """SELECT id, summarised_to, context_start FROM episodes WHERE summarised_to < context_start
               ORDER BY active_at DESC LIMIT 1"""
        ):
            return Span(episode_id, start, stop)
        return None

    def owe_again(self, message_ids: Iterable[str]) -> None:
        """Schedules new summaries and digests for those that cover these messages. Call it before removal."""
        ids_json = json_list(message_ids)
        self._database.run(
            """INSERT OR IGNORE INTO owed_summaries (episode_id, start, stop, in_prompt, created_at)
               SELECT summaries.episode_id,
                      (SELECT min(position) FROM sources JOIN messages ON messages.id = sources.source_id
                       WHERE derived_id = summaries.id),
                      stop,
                      stop > recapped_to OR EXISTS (SELECT 1 FROM context_summaries
                                                    WHERE summary_id = summaries.id
                                                    AND context_summaries.episode_id = episodes.id),
                      summaries.created_at
               FROM summaries JOIN episodes ON episodes.id = summaries.episode_id
               WHERE summaries.title IS NULL AND summaries.id IN (
                   SELECT derived_id FROM sources WHERE source_id IN (SELECT value FROM json_each(?)))""",
            ids_json,
        )
        # Sleep digests again from the end of the last digest that stays.
        self._database.run(
            """UPDATE episodes SET digested_to = min(digested_to, (
                   SELECT coalesce(max(stop), 0) FROM summaries
                   WHERE episode_id = episodes.id AND title NOT NULL AND stop <= position))
               FROM (SELECT episode_id AS episode, min(position) AS position FROM messages
                     WHERE id IN (SELECT value FROM json_each(?)) GROUP BY episode_id)
               WHERE episode = episodes.id""",
            ids_json,
        )

    def digested_spans(self, episode_id: str) -> list[Span]:
        """The positions that each of an episode's digests covers, in order."""
        rows = self._database.run(
            """SELECT min(position), stop FROM summaries
               JOIN sources ON derived_id = summaries.id JOIN messages ON messages.id = sources.source_id
               WHERE summaries.episode_id = ? AND title NOT NULL GROUP BY summaries.id ORDER BY stop""",
            episode_id,
        )
        return [Span(episode_id, start, stop) for start, stop in rows]

    def in_context(self, episode_id: str) -> list[Summary]:
        frozen = "SELECT summary_id FROM context_summaries WHERE episode_id = ?1"
        return self._select(f"id IN ({frozen})", episode_id, outdated=f"id IN ({frozen} AND outdated)")

    def after(self, episode_id: str, position: int) -> list[Summary]:
        """An episode's summaries, without its digests, that end after this position."""
        return self._select("episode_id = ? AND stop > ? AND title IS NULL", episode_id, position)

    def latest_elsewhere(self, episode_id: str, count: int, persona: str | None) -> list[Summary]:
        """The newest of other episodes, each marked if its words were since contradicted or rejected."""
        return self._select(
            """episode_id != ?1
               AND (?2 IS NULL OR ?2 = (SELECT persona FROM episodes WHERE episodes.id = episode_id))""",
            episode_id,
            persona,
            limit=count,
            outdated=f"""EXISTS (SELECT 1 FROM sources CROSS JOIN evidence USING (source_id)
                                CROSS JOIN beliefs ON beliefs.id = fact_id
                                WHERE derived_id = summaries.id AND evidence.log_odds > 0
                                AND status IN ('superseded', 'rejected') AND beliefs.log_odds < 0)
                         OR EXISTS (SELECT 1 FROM sources JOIN ({SUPERSEDED_TIMES}) USING (source_id)
                                    WHERE derived_id = summaries.id)""",
        )

    def _return_to_prompt(self, summary: Summary) -> None:
        """A summary that is written again takes the place in the prompt that the removed one had."""
        self._database.run(
            """INSERT INTO context_summaries (episode_id, summary_id)
               SELECT episode_id, ?1 FROM owed_summaries JOIN episodes ON episodes.id = episode_id
               WHERE episode_id = ?2 AND start < ?3 AND ?3 <= min(stop, recapped_to) AND in_prompt""",
            summary.id,
            summary.episode_id,
            summary.stop,
        )

    def _select(
        self, condition: str, *parameters: object, limit: int = -1, outdated: str = "FALSE"
    ) -> list[Summary]:
        """`condition` and `outdated` are SQL expressions."""
        rows = self._database.run(
            f"""SELECT id, episode_id, stop, text, created_at, title, {outdated} AS outdated FROM summaries
                WHERE {condition} ORDER BY created_at DESC, rowid DESC LIMIT {limit}""",
            *parameters,
        )
        return [
            Summary(
                episode_id=row["episode_id"],
                stop=row["stop"],
                text=row["text"],
                created_at=datetime.fromisoformat(row["created_at"]),
                id=row["id"],
                title=row["title"],
                outdated=bool(row["outdated"]),
            )
            for row in reversed(rows)
        ]
