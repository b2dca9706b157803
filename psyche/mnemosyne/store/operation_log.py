"""The log of what was done to memory."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from psyche.mnemosyne.database.connection import Database, json_list, stamp
from psyche.types.errors import InputError
from psyche.types.knowledge import Action, Cost, LogEntry
from psyche.types.messages import new_id

BY_THE_USER, BY_SLEEP, BY_AN_AGENT = "you", "sleep", "agent"

_GONE = "(gone)"
_SHOWN_CHARACTERS = 300


@dataclass(frozen=True)
class Entry:
    id: str
    action: Action
    subjects: list[str]
    cause: str
    undone: bool


class OperationLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(
        self, action: Action, subjects: Iterable[str], cause: str, now: datetime, cost: Cost | None = None
    ) -> str:
        operation_id, cost = new_id(), cost or Cost()
        self._database.run(
            """INSERT INTO operations (id, action, subjects, cause, tokens, seconds, created_at, undone)
               VALUES (?, ?, ?, ?, ?, ?, ?, 0)""",
            operation_id,
            action,
            json_list(subjects),
            cause,
            cost.tokens,
            cost.seconds,
            stamp(now),
        )
        return operation_id

    def mark(self) -> int:
        """The log's present end. Pass it to `latest` as `after` to get what was logged since."""
        return int(self._database.value("SELECT coalesce(max(rowid), 0) FROM operations"))

    def latest(self, count: int = -1, after: int = 0) -> list[LogEntry]:
        rows = self._database.run(
            """SELECT id, action, subjects, cause, tokens, seconds, created_at, undone FROM operations
               WHERE rowid > ? ORDER BY rowid DESC LIMIT ?""",
            after,
            count,
        )
        return [
            LogEntry(
                id=id_,
                action=action,
                subjects=tuple(map(self._text, json.loads(subjects))),
                cause=cause if cause in (BY_THE_USER, BY_SLEEP, BY_AN_AGENT) else self._text(cause),
                cost=Cost(tokens, seconds),
                created_at=datetime.fromisoformat(at),
                undone=bool(undone),
            )
            for id_, action, subjects, cause, tokens, seconds, at, undone in rows
        ]

    def entry(self, prefix: str) -> Entry:
        rows = self._database.run(
            """SELECT id, action, subjects, cause, undone FROM operations
               WHERE id >= ?1 AND id < ?1 || char(127) LIMIT 2""",
            prefix,
        )
        if len(rows) != 1 or not prefix:
            raise InputError("That id names no one operation. `psyche memory log` shows their ids.")
        id_, action, subjects, cause, undone = rows[0]
        return Entry(id_, action, json.loads(subjects), cause, bool(undone))

    def mark_undone(self, operation_id: str) -> None:
        self._database.run("UPDATE operations SET undone = 1 WHERE id = ?", operation_id)

    def count(self, action: Action, subjects: Sequence[str]) -> int:
        return int(
            self._database.value(
                "SELECT count(*) FROM operations WHERE action = ? AND subjects = ?",
                action,
                json_list(subjects),
            )
        )

    def last(self, action: Action, about: str | None = None) -> datetime | None:
        at = self._database.value(
            "SELECT max(created_at) FROM operations WHERE action = ? AND instr(subjects, ?)",
            action,
            about or "[",
        )
        return datetime.fromisoformat(at) if at else None

    def seconds_asleep(self, since: datetime) -> float:
        """The seconds of background work since a time, which count against the daily allowance."""
        return float(
            self._database.value(
                """SELECT total(seconds) FROM operations
                   WHERE created_at >= ? AND action NOT IN ('recall', 'summarise')""",
                stamp(since),
            )
        )

    def _text(self, id_: str) -> str:
        text = self._database.value(
            """SELECT substr(text, 1, ?2) FROM forgettable WHERE id = ?1
               UNION ALL SELECT 'an episode' FROM episodes WHERE id = ?1""",
            id_,
            _SHOWN_CHARACTERS,
        )
        return _GONE if text is None else str(text)
