"""The passages' vectors, from which the index is built."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from psyche.mnemosyne.database.connection import Database, json_list


@dataclass(frozen=True)
class Unindexed:
    id: int
    text: str
    vector: bytes | None


class Vectors:
    def __init__(self, database: Database) -> None:
        self._database = database

    def after(self, passage_id: int, embedder: str, count: int) -> list[Unindexed]:
        rows = self._database.run(
            """SELECT passages.id, coalesce(name || ': ', '') || text, vector FROM passages
               CROSS JOIN passage_text ON passage_text.rowid = passages.id
               LEFT JOIN messages ON messages.id = memory_id
               LEFT JOIN vectors ON passage_id = passages.id AND embedder = ?
               WHERE passages.id > ? ORDER BY passages.id LIMIT ?""",
            embedder,
            passage_id,
            count,
        )
        return [Unindexed(*row) for row in rows]

    def save(self, embedder: str, vectors: Mapping[int, bytes]) -> None:
        """Skips any passage that was removed while it was being embedded."""
        with self._database.transaction():
            for passage_id, vector in vectors.items():
                self._database.run(
                    """INSERT OR REPLACE INTO vectors (passage_id, embedder, vector)
                       SELECT id, ?, ? FROM passages WHERE id = ?""",
                    embedder,
                    vector,
                    passage_id,
                )

    def get(self, embedder: str, ids: Iterable[int]) -> dict[int, bytes]:
        rows = self._database.run(
            """SELECT passage_id, vector FROM vectors
               WHERE embedder = ? AND passage_id IN (SELECT value FROM json_each(?))""",
            embedder,
            json_list(ids),
        )
        return {row["passage_id"]: row["vector"] for row in rows}

    def last_id(self) -> int:
        """Zero if there are no passages, and otherwise near enough to their number."""
        return int(self._database.value("SELECT coalesce(max(id), 0) FROM passages"))

    def count_through(self, passage_id: int) -> int:
        return int(self._database.value("SELECT count(*) FROM passages WHERE id <= ?", passage_id))

    def has_embedded_through(self, passage_id: int, embedder: str) -> bool:
        """Whether this store has ever had the passage, and its last one up to there has a vector."""
        ever = self._database.value("SELECT seq FROM sqlite_sequence WHERE name = 'passages'") or 0
        last = self._database.value("SELECT max(id) FROM passages WHERE id <= ?", passage_id)
        return passage_id <= ever and bool(last and self.get(embedder, [last]))
