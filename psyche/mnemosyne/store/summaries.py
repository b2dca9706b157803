"""Summaries. They are only ever added."""

from collections.abc import Sequence
from datetime import datetime

from psyche.mnemosyne.database.connection import Database, stamp
from psyche.mnemosyne.database.memories import Memories
from psyche.mnemosyne.database.passages import Passages
from psyche.types.messages import Summary


class Summaries:
    """Every list is oldest first."""

    def __init__(self, database: Database, memories: Memories, passages: Passages) -> None:
        self._database = database
        self._memories = memories
        self._passages = passages

    def add(self, summary: Summary, sources: Sequence[str]) -> None:
        with self._database.transaction():
            self._database.run(
                "INSERT INTO summaries VALUES (?, ?, ?, ?, ?, ?)",
                *(summary.id, summary.episode_id, summary.stop, summary.text),
                *(stamp(summary.created_at), summary.title),
            )
            if not summary.title:
                self._database.run(
                    "UPDATE episodes SET summarised_to = ? WHERE id = ?", summary.stop, summary.episode_id
                )
            self._memories.link(summary.id, sources)
            self._passages.set(summary.id, summary.text)

    def in_context(self, episode_id: str) -> list[Summary]:
        return self._select(
            "id IN (SELECT summary_id FROM context_summaries WHERE episode_id = ?)", episode_id
        )

    def after(self, episode_id: str, position: int) -> list[Summary]:
        return self._select("episode_id = ? AND stop > ? AND title IS NULL", episode_id, position)

    def latest_elsewhere(self, episode_id: str, count: int, persona: str | None) -> list[Summary]:
        """Without any digest of words that have since been contradicted or rejected."""
        return self._select(
            """episode_id != ?1
               AND NOT (title NOT NULL AND EXISTS (
                   SELECT 1 FROM sources CROSS JOIN evidence USING (source_id)
                   CROSS JOIN beliefs ON beliefs.id = fact_id
                   WHERE derived_id = summaries.id AND beliefs.log_odds < 0))
               AND (?2 IS NULL OR ?2 = (SELECT persona FROM episodes WHERE episodes.id = episode_id))""",
            *(episode_id, persona),
            limit=count,
        )

    def _select(self, condition: str, *parameters: object, limit: int = -1) -> list[Summary]:
        rows = self._database.run(
            f"""SELECT episode_id, stop, text, created_at, id, title FROM summaries WHERE {condition}
                ORDER BY created_at DESC, rowid DESC LIMIT ?""",
            *parameters,
            limit,
        )
        return [
            Summary(e, stop, text, datetime.fromisoformat(at), *rest)
            for e, stop, text, at, *rest in rows[::-1]
        ]
