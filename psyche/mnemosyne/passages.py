"""Memories cut into passages, and searching those by keyword."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from psyche.mnemosyne.database import Database, fts_quoted, json_list

PASSAGE_CHARACTERS = 300
"""Well inside what an embedder reads, and short enough for a few to share a note."""

_BREAKS = (("\n\n",), (". ", "? ", "! ", "。", "\n"), (" ",))


@dataclass(frozen=True)
class Passage:
    id: int
    memory_id: str
    start: int
    stop: int


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Cuts at a paragraph if it can, else a sentence, else a word. Blank stretches are left out."""
    start = 0
    while start < len(text):
        stop = _cut(text, start)
        piece = text[start:stop]
        if piece.strip():
            yield stop - len(piece.lstrip()), start + len(piece.rstrip())
        start = stop


def _cut(text: str, start: int) -> int:
    limit = start + PASSAGE_CHARACTERS
    if limit >= len(text):
        return len(text)
    for marks in _BREAKS:
        found = max(text.rfind(mark, start + PASSAGE_CHARACTERS // 3, limit) for mark in marks)
        if found >= 0:
            return found + 1
    return limit


class Passages:
    def __init__(self, database: Database) -> None:
        self._database = database

    def set(self, memory_id: str, text: str) -> None:
        with self._database.transaction():
            self._database.run("DELETE FROM passages WHERE memory_id = ?", memory_id)
            for start, stop in spans(text):
                passage_id = self._database.value(
                    "INSERT INTO passages (memory_id, start, stop) VALUES (?, ?, ?) RETURNING id",
                    *(memory_id, start, stop),
                )
                self._database.run(
                    "INSERT INTO passage_text (rowid, text) VALUES (?, ?)", passage_id, text[start:stop]
                )

    def exist(self) -> bool:
        return bool(self._database.value("SELECT 1 FROM passages LIMIT 1"))

    def get(self, ids: Iterable[int]) -> list[Passage]:
        rows = self._database.run(
            "SELECT * FROM passages WHERE id IN (SELECT value FROM json_each(?))", json_list(ids)
        )
        return [Passage(*row) for row in rows]

    def of(self, memory_ids: Iterable[str]) -> frozenset[int]:
        return frozenset(
            self._database.column(
                "SELECT id FROM passages WHERE memory_id IN (SELECT value FROM json_each(?))",
                json_list(memory_ids),
            )
        )

    def matching(self, terms: Sequence[str], count: int) -> dict[int, float]:
        """The best passages that hold any term, with their BM25 scores."""
        if not terms:
            return {}
        rows = self._database.run(
            "SELECT rowid, -rank AS score FROM passage_text WHERE passage_text MATCH ? ORDER BY rank LIMIT ?",
            *(" OR ".join(map(fts_quoted, terms)), count),
        )
        return {row["rowid"]: row["score"] for row in rows}

    def terms_held(self, terms: Sequence[str], ids: Collection[int]) -> Counter[int]:
        """How many of the terms each passage holds."""
        sql = """SELECT rowid FROM passage_text
                 WHERE passage_text MATCH ? AND +rowid IN (SELECT value FROM json_each(?))"""
        among = json_list(ids)
        return Counter(id_ for term in terms for id_ in self._database.column(sql, fts_quoted(term), among))
