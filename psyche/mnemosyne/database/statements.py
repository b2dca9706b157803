"""Statements: the sentences in which the user tells something of themselves, with their vectors."""

import sqlite3
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from psyche.mnemosyne.database.connection import Database, json_list, stamp

_PASSAGES_TO_READ = """
    SELECT passages.id, memory_id, start, text, facts.id NOT NULL AND author != 'agent'
    FROM passages CROSS JOIN passage_text ON passage_text.rowid = passages.id
    LEFT JOIN (SELECT id, author FROM facts) AS facts ON facts.id = memory_id"""
_STATEMENTS = "SELECT statements.id, passage_id, memory_id, statements.start, statements.stop, weight, vector"


@dataclass(frozen=True)
class UnreadPassage:
    id: int
    memory_id: str
    start: int
    text: str
    is_users_fact: bool


@dataclass(frozen=True)
class NewStatement:
    passage_id: int
    start: int
    stop: int
    weight: float
    vector: bytes


@dataclass(frozen=True)
class Statement:
    """The schema explains the fields."""

    id: int
    passage_id: int
    memory_id: str
    start: int
    stop: int
    weight: float
    vector: bytes
    said_at: datetime


class Statements:
    def __init__(self, database: Database) -> None:
        self._database = database

    def use_embedder(self, embedder: str) -> None:
        """If another embedder made the statements, removes them, so that every passage is read again."""
        former = self._database.value("SELECT embedder FROM statement_progress")
        if former == embedder:
            return
        with self._database.transaction():
            if former is not None:
                self._database.run("DELETE FROM statements")
                self._database.run("DELETE FROM statement_backlog")
                self._database.run(
                    """UPDATE statement_progress
                       SET backfill_below = (SELECT coalesce(max(id), 0) + 1 FROM passages)"""
                )
            self._database.run("UPDATE statement_progress SET embedder = ?", embedder)

    def backlog(self, count: int) -> list[UnreadPassage]:
        """The newest unread passages, so that what was just said never waits behind an import."""
        rows = self._database.run(
            f"""{_PASSAGES_TO_READ} WHERE passages.id IN (
                    SELECT passage_id FROM statement_backlog ORDER BY passage_id DESC LIMIT ?)""",
            count,
        )
        return [UnreadPassage(*row) for row in rows]

    def backfill(self, count: int) -> list[UnreadPassage]:
        """The newest unread passages of those that were stored before the embedder was first used."""
        rows = self._database.run(
            f"""{_PASSAGES_TO_READ} WHERE passages.id < (SELECT backfill_below FROM statement_progress)
                AND (facts.id NOT NULL
                     OR EXISTS (SELECT 1 FROM messages WHERE id = memory_id AND role = 'user'))
                ORDER BY passages.id DESC LIMIT ?""",
            count,
        )
        return [UnreadPassage(*row) for row in rows]

    def save(self, read: Collection[UnreadPassage], found: Iterable[NewStatement]) -> None:
        """Marks passages as read. Skips the statements of any that was removed while it was being read."""
        ids = [passage.id for passage in read]
        with self._database.transaction():
            self._database.run(
                "DELETE FROM statement_backlog WHERE passage_id IN (SELECT value FROM json_each(?))",
                json_list(ids),
            )
            self._database.run(
                "UPDATE statement_progress SET backfill_below = min(backfill_below, ?)", min(ids)
            )
            for new in found:
                self._database.run(
                    """INSERT INTO statements (passage_id, start, stop, weight, vector)
                       SELECT id, ?, ?, ?, ? FROM passages WHERE id = ?""",
                    new.start,
                    new.stop,
                    new.weight,
                    new.vector,
                    new.passage_id,
                )

    def rough_count(self) -> int:
        """Counts the gaps that removed statements have left too, which makes it instant."""
        return int(
            self._database.value(
                "SELECT coalesce((SELECT max(id) FROM statements) - (SELECT min(id) FROM statements) + 1, 0)"
            )
        )

    def after(self, statement_id: int, count: int) -> list[tuple[int, float, bytes]]:
        """The id, weight and vector of the next statements in order of id."""
        rows = self._database.run(
            "SELECT id, weight, vector FROM statements WHERE id > ? ORDER BY id LIMIT ?", statement_id, count
        )
        return [(id_, weight, vector) for id_, weight, vector in rows]

    def get(self, ids: Iterable[int]) -> list[Statement]:
        """In the order asked for, without any that are gone."""
        return _statements(
            self._database.run(
                # Not a join with the view `memories`, which SQLite would read whole.
                f"""{_STATEMENTS}, coalesce(messages.created_at, facts.created_at)
                    FROM json_each(?) CROSS JOIN statements ON statements.id = value
                    CROSS JOIN passages ON passages.id = passage_id
                    LEFT JOIN messages ON messages.id = memory_id
                    LEFT JOIN facts ON facts.id = memory_id ORDER BY key""",
                json_list(ids),
            )
        )

    def said_between(self, start: datetime, stop: datetime, count: int) -> list[Statement]:
        """The newest statements in messages of that time."""
        return _statements(
            self._database.run(
                f"""{_STATEMENTS}, created_at FROM messages CROSS JOIN passages ON memory_id = messages.id
                    CROSS JOIN statements ON passage_id = passages.id
                    WHERE created_at >= ? AND created_at < ? ORDER BY created_at DESC LIMIT ?""",
                stamp(start),
                stamp(stop),
                count,
            )
        )

    def first_warning(self) -> bool:
        """True the first time only: for telling the user that the embedder cannot read their language."""
        return bool(
            self._database.run("UPDATE statement_progress SET warned = 1 WHERE NOT warned RETURNING 1")
        )


def _statements(rows: Sequence[sqlite3.Row]) -> list[Statement]:
    return [
        Statement(id_, passage_id, memory_id, start, stop, weight, vector, datetime.fromisoformat(said_at))
        for id_, passage_id, memory_id, start, stop, weight, vector, said_at in rows
    ]
