"""Memories cut into passages, and searching those by keyword."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from psyche.batches import in_batches, let_others_run
from psyche.mnemosyne import keywords
from psyche.mnemosyne.database.connection import Database, fts_quoted, json_list, stamp
from psyche.types.messages import MemoryKind, Role

PASSAGE_CHARACTERS = 300
"""Well inside what an embedder reads, and short enough for a few to share a note."""

_BATCH = 64
"""The most passages that are added, or deleted, before other work gets a turn."""

TERMS_AT_ONCE = 12
_BREAKS = (("\n\n",), (". ", "? ", "! ", "。", "\n"), (" ",))


@dataclass(frozen=True)
class Passage:
    id: int
    memory_id: str
    start: int
    stop: int
    text: str
    kind: MemoryKind
    role: Role | None
    name: str | None
    episode_id: str | None
    """Only for a message."""
    position: int
    pinned: bool
    uses: int
    importance: float
    salience: float
    tells: float
    """The greatest weight of its statements, or 0 if it has none."""
    sources: str
    """The ids of what it was made from, between spaces."""
    created_at: datetime

    @property
    def place(self) -> tuple[str | None, int]:
        return self.episode_id, self.position


def spans(text: str, start: int = 0, size: int = PASSAGE_CHARACTERS) -> Iterator[tuple[int, int]]:
    """Cuts at a paragraph if it can, else a sentence, else a word. Blank stretches are left out."""
    while start < len(text):
        stop = _cut(text, start, size)
        piece = text[start:stop]
        if piece.strip():
            yield stop - len(piece.lstrip()), start + len(piece.rstrip())
        start = stop


def _cut(text: str, start: int, size: int) -> int:
    limit = start + size
    if limit >= len(text):
        return len(text)
    for marks in _BREAKS:
        found = max(text.rfind(mark, start + size // 3, limit) for mark in marks)
        if found >= 0:
            return found + 1
    return limit


class Passages:
    def __init__(self, database: Database) -> None:
        self._database = database

    def set(self, memory_id: str, text: str) -> None:
        """Replaces a memory's passages. Of a very long text, old or new, the rest is left to `catch_up`."""
        last = self._database.value("SELECT max(id) FROM passages WHERE memory_id = ?", memory_id)
        self._do_batch(memory_id, text, stale_through=last or 0, start=0)

    @property
    def behind(self) -> bool:
        return bool(self._database.value("SELECT 1 FROM passage_backlog LIMIT 1"))

    async def catch_up(self) -> None:
        """Finishes what `set` left undone, in this run or an earlier one."""
        while rows := self._database.run(
            "SELECT memory_id, stale_through, start FROM passage_backlog LIMIT 1"
        ):
            memory_id, stale_through, start = rows[0]
            text = self._database.value("SELECT text FROM memories WHERE id = ?", memory_id)
            self._do_batch(memory_id, text or "", stale_through=stale_through, start=start)
            await let_others_run()

    def get(self, ids: Iterable[int]) -> list[Passage]:
        rows = self._database.run(
            """SELECT p.id, p.memory_id, p.start, p.stop, t.text,
                      iif(m.id NOT NULL, 'message', iif(s.id NOT NULL, 'summary', 'fact')),
                      m.role, m.name, m.episode_id, coalesce(m.position, 0),
                      EXISTS (SELECT 1 FROM pins WHERE pins.memory_id = p.memory_id),
                      (SELECT count(*) FROM notes WHERE notes.memory_id = p.memory_id),
                      coalesce(m.importance, f.importance, 0), coalesce(a.salience, 0),
                      (SELECT coalesce(max(weight), 0) FROM statements WHERE passage_id = p.id),
                      (SELECT coalesce(group_concat(sources.source_id, ' '), '') FROM sources
                       WHERE derived_id = p.memory_id),
                      coalesce(m.created_at, s.created_at, f.created_at)
               FROM json_each(?) CROSS JOIN passages AS p ON p.id = value
               CROSS JOIN passage_text AS t ON t.rowid = p.id
               LEFT JOIN messages AS m ON m.id = p.memory_id
               LEFT JOIN summaries AS s ON s.id = p.memory_id
               LEFT JOIN appraisals AS a ON a.memory_id = p.memory_id
               LEFT JOIN facts AS f ON f.id = p.memory_id""",
            json_list(ids),
        )
        return [Passage(*row[:-1], datetime.fromisoformat(row[-1])) for row in rows]  # type: ignore[call-arg]

    def around(self, ids: Iterable[int], distance: int) -> frozenset[int]:
        """The first passages of the messages just before and after these."""
        return frozenset(
            self._database.column(
                """SELECT min(near.id) FROM json_each(?1) CROSS JOIN passages AS p ON p.id = value
                   CROSS JOIN messages AS m ON m.id = p.memory_id
                   CROSS JOIN messages AS other ON other.episode_id = m.episode_id
                       AND other.position BETWEEN m.position - ?2 AND m.position + ?2
                   CROSS JOIN passages AS near ON near.memory_id = other.id GROUP BY other.id""",
                json_list(ids),
                distance,
            )
        )

    def during(self, start: datetime, stop: datetime, count: int) -> list[int]:
        return self._database.column(
            """SELECT passages.id FROM messages CROSS JOIN passages ON memory_id = messages.id
               WHERE created_at >= ? AND created_at < ? ORDER BY created_at LIMIT ?""",
            stamp(start),
            stamp(stop),
            count,
        )

    def of(self, memory_ids: Iterable[str]) -> frozenset[int]:
        return frozenset(
            self._database.column(
                "SELECT id FROM passages WHERE memory_id IN (SELECT value FROM json_each(?))",
                json_list(memory_ids),
            )
        )

    def openings(self, memory_ids: Iterable[str]) -> list[Passage]:
        """The first passage of each memory."""
        return self.get(first for id_ in memory_ids for first in sorted(self.of([id_]))[:1])

    def matching(self, terms: Sequence[Sequence[str]], count: int) -> dict[int, float]:
        """The best passages that hold any term, with their BM25 scores."""
        if not terms:
            return {}
        rows = self._database.run(
            "SELECT rowid, -rank AS score FROM passage_text WHERE passage_text MATCH ? ORDER BY rank LIMIT ?",
            any_of(form for term in terms for form in term),
            count,
        )
        return {row["rowid"]: row["score"] for row in rows}

    async def rarest(self, terms: Sequence[tuple[str, ...]], count: int) -> list[tuple[str, ...]]:
        """The rarest of the terms that occur at all. Ranking by a common term is slow, and says little."""
        frequencies = {}
        async for batch in in_batches(terms, TERMS_AT_ONCE):
            for term in batch:
                frequencies[term] = self._database.value(
                    "SELECT count(*) FROM passage_text WHERE passage_text MATCH ?", any_of(term)
                )
        return sorted(filter(frequencies.__getitem__, terms), key=frequencies.__getitem__)[:count]

    def holding(self, term: Sequence[str], among: Collection[int]) -> tuple[list[int], int]:
        """Which of these passages hold the term, and how many do in all."""
        ((matching_ids, total),) = self._database.run(
            """SELECT json_group_array(rowid) FILTER (WHERE rowid IN (SELECT value FROM json_each(?))),
                      count(*)
               FROM passage_text WHERE passage_text MATCH ?""",
            json_list(among),
            any_of(term),
        )
        return json.loads(matching_ids), total

    def _do_batch(self, memory_id: str, text: str, *, stale_through: int, start: int) -> None:
        with self._database.transaction():
            deleted = self._database.column(
                """DELETE FROM passages WHERE id IN (
                       SELECT id FROM passages WHERE memory_id = ? AND id <= ? LIMIT ?) RETURNING id""",
                memory_id,
                stale_through,
                _BATCH,
            )
            added = list(islice(spans(text, start), _BATCH - len(deleted)))
            self._add(memory_id, text, added)
            self._database.run("DELETE FROM passage_backlog WHERE memory_id = ?", memory_id)
            if len(deleted) + len(added) == _BATCH:
                self._database.run(
                    "INSERT INTO passage_backlog (memory_id, stale_through, start) VALUES (?, ?, ?)",
                    memory_id,
                    stale_through,
                    added[-1][1] if added else start,
                )

    def _add(self, memory_id: str, text: str, places: Iterable[tuple[int, int]]) -> None:
        tags = self._database.column("SELECT value FROM facts, json_each(tags) WHERE facts.id = ?", memory_id)
        for start, stop in places:
            passage_id = self._database.value(
                "INSERT INTO passages (memory_id, start, stop) VALUES (?, ?, ?) RETURNING id",
                memory_id,
                start,
                stop,
            )
            self._database.run(
                "INSERT INTO passage_text (rowid, words, text) VALUES (?, ?, ?)",
                passage_id,
                keywords.indexed(" ".join([text[start:stop], *tags])),
                text[start:stop],
            )


def any_of(words: Iterable[str]) -> str:
    """A full-text query that matches any of these words."""
    return " OR ".join(map(fts_quoted, words))
