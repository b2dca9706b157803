"""The stored events and reminders, and their occurrences."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import islice, takewhile

from psyche.dates.recurrence import occurrences
from psyche.mnemosyne.database.connection import Database, json_list, stamp
from psyche.mnemosyne.database.records import Records
from psyche.types.agenda import AgendaEntry, EntryKind, When
from psyche.types.errors import InputError
from psyche.types.messages import Receipt, new_id

SUPERSEDED_TIMES = """SELECT source_id, quote FROM event_times AS said JOIN agenda ON agenda.id = event_id
    WHERE source_id NOT NULL AND NOT said.cancelled AND (agenda.cancelled OR iif(said.all_day,
        substr(said.starts_at, 1, 10) != substr(agenda.starts_at, 1, 10),
        said.starts_at != agenda.starts_at))"""
"""A query for the words that gave an event a time which no longer holds."""

_LONGEST_REPEAT = timedelta(days=366)


@dataclass(frozen=True)
class Change:
    """What a message did to an entry."""

    entry: AgendaEntry
    is_new: bool
    moved: bool
    cancelled: bool


class Agenda:
    def __init__(self, database: Database, records: Records) -> None:
        self._database = database
        self._records = records

    def add(self, kind: EntryKind, text: str, when: When, receipt: Receipt | None, now: datetime) -> str:
        event_id = new_id()
        with self._database.transaction():
            self._database.run(
                "INSERT INTO events (id, kind, text, created_at) VALUES (?, ?, ?, ?)",
                event_id,
                kind,
                text,
                stamp(now),
            )
            self._records.link(event_id, [receipt.message_id] if receipt else [])
            self._add_time(event_id, when, receipt, now, cancelled=False)
        return event_id

    def reschedule(self, event_id: str, when: When, receipt: Receipt | None, now: datetime) -> None:
        """Giving an event the time that it has already only adds a receipt."""
        with self._database.transaction():
            if when.starts_at != self.first_time(event_id).starts_at:
                self._database.run(
                    """UPDATE events SET done_through = NULL, rung_at = NULL, snoozed_until = NULL
                       WHERE id = ?""",
                    event_id,
                )
            self._add_time(event_id, when, receipt, now, cancelled=False)

    def cancel(self, event_id: str, receipt: Receipt | None, now: datetime) -> None:
        """An entry that came from a message stays stored, so that reading the message again adds nothing."""
        if receipt or self._receipts(event_id):
            self._add_time(event_id, self.first_time(event_id), receipt, now, cancelled=True)
        else:
            self._records.delete_for_good([event_id])

    def describe(self, event_id: str, kind: EntryKind, text: str) -> None:
        self._database.run("UPDATE events SET kind = ?, text = ? WHERE id = ?", kind, text, event_id)

    def set_done(self, entry: AgendaEntry, *, done: bool) -> None:
        """Of a repeating entry, this marks every occurrence up to this one."""
        through = entry.when.first_day - timedelta(0 if done else 1)
        self._database.run(
            "UPDATE events SET done_through = ?, snoozed_until = NULL WHERE id = ?",
            through.isoformat() if done or entry.when.repeat else None,
            entry.id,
        )

    def snooze(self, event_id: str, until: datetime) -> None:
        self._database.run("UPDATE events SET snoozed_until = ? WHERE id = ?", stamp(until), event_id)

    def claim_ring(self, entry: AgendaEntry, now: datetime) -> bool:
        """True for only the first caller since the reminder fell due, or since its snooze ended."""
        due_at = max(entry.when.starts_at, entry.snoozed_until or entry.when.starts_at)
        return bool(
            self._database.run(
                "UPDATE events SET rung_at = ? WHERE id = ? AND coalesce(rung_at, '') < ? RETURNING 1",
                stamp(now),
                entry.id,
                stamp(due_at),
            )
        )

    def between(self, first: date, last: date) -> list[AgendaEntry]:
        """Every occurrence on these days, in order."""
        return _in_order(
            self._entry(row, when)
            for row in self._not_over(first)
            for when in takewhile(lambda when: when.first_day <= last, occurrences(_when(row), first))
        )

    def upcoming(self, first: date) -> list[AgendaEntry]:
        """Each entry once, at its first occurrence from this day on."""
        return _in_order(
            self._entry(row, when)
            for row in self._not_over(first)
            for when in islice(occurrences(_when(row), first), 1)
        )

    def due(self, now: datetime) -> list[AgendaEntry]:
        """The reminders whose time has come, unless done or snoozed. One that repeats is due only once."""
        rows = self._database.run(
            """SELECT * FROM agenda WHERE kind = 'reminder' AND NOT cancelled
               AND (done_through IS NULL OR repeat NOT NULL) AND coalesce(snoozed_until, '') <= ?""",
            stamp(now),
        )
        latest = (self._entry(row, passed[-1]) for row in rows if (passed := _passed(_when(row), now)))
        return _in_order(entry for entry in latest if not entry.done)

    def get(self, event_id: str, now: datetime) -> AgendaEntry:
        """The occurrence that is due, or else the next. The id may be any prefix that only one entry has."""
        rows = self._database.run(
            "SELECT * FROM agenda WHERE id >= ?1 AND id < ?1 || char(127) AND NOT cancelled LIMIT 2", event_id
        )
        if len(rows) != 1 or not event_id:
            raise InputError("That id names no one entry. `psyche agenda` shows their ids.")
        return self._current(rows[0], now)

    def first_time(self, event_id: str) -> When:
        """The time as it is stored, from which any repeats are counted."""
        (row,) = self._database.run("SELECT * FROM agenda WHERE id = ?", event_id)
        return _when(row)

    def changed_by(self, message_id: str, now: datetime) -> list[Change]:
        rows = self._database.run(
            """SELECT agenda.*, said.cancelled AS cancels, said.starts_at AS said_start, (
                   SELECT starts_at FROM event_times WHERE event_id = agenda.id AND rowid < said.rowid
                   ORDER BY rowid DESC LIMIT 1) AS earlier_start
               FROM event_times AS said JOIN agenda ON agenda.id = said.event_id
               WHERE said.source_id = ? GROUP BY agenda.id HAVING min(said.rowid) ORDER BY said.rowid""",
            message_id,
        )
        return [
            Change(
                self._current(row, now),
                is_new=row["earlier_start"] is None,
                moved=row["earlier_start"] not in (None, row["said_start"]),
                cancelled=bool(row["cancelled"]),
            )
            for row in rows
        ]

    def superseded(self, memory_ids: Iterable[str]) -> list[tuple[str, str]]:
        """Of these messages and summaries, each that gave a time which no longer holds, with the words."""
        rows = self._database.run(
            f"""WITH asked (id) AS (SELECT value FROM json_each(?)), old AS ({SUPERSEDED_TIMES})
                SELECT source_id, quote FROM old WHERE source_id IN asked
                UNION ALL SELECT derived_id, quote FROM old JOIN sources USING (source_id)
                JOIN summaries ON summaries.id = derived_id WHERE derived_id IN asked""",
            json_list(memory_ids),
        )
        return [(memory_id, quote) for memory_id, quote in rows]

    def _add_time(
        self, event_id: str, when: When, receipt: Receipt | None, now: datetime, *, cancelled: bool
    ) -> None:
        self._database.run(
            """INSERT INTO event_times (id, event_id, source_id, quote, starts_at, all_day, days, repeat,
                                        unsure, cancelled, created_at)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            new_id(),
            event_id,
            receipt and receipt.message_id,
            receipt.quote if receipt else "",
            when.starts_at.isoformat(timespec="seconds"),
            when.all_day,
            when.days,
            when.repeat,
            when.unsure,
            cancelled,
            stamp(now),
        )

    def _not_over(self, day: date) -> list[sqlite3.Row]:
        """Two days' grace covers any change of time zone."""
        return self._database.run(
            """SELECT * FROM agenda WHERE NOT cancelled
               AND (repeat NOT NULL OR julianday(starts_at) + days + 2 >= julianday(?))""",
            day.isoformat(),
        )

    def _current(self, row: sqlite3.Row, now: datetime) -> AgendaEntry:
        when = _when(row)
        if when.repeat is None:
            return self._entry(row, next(occurrences(when, when.first_day)))
        overdue = _passed(when, now)[-1:] if row["kind"] == "reminder" else []
        candidates = (overdue, occurrences(when, now.astimezone().date()))
        entries = (self._entry(row, one) for some in candidates for one in some)
        return next(entry for entry in entries if not entry.done)

    def _entry(self, row: sqlite3.Row, when: When) -> AgendaEntry:
        through = row["done_through"]
        return AgendaEntry(
            id=row["id"],
            kind=row["kind"],
            text=row["text"],
            when=when,
            done=through is not None and (not when.repeat or when.first_day.isoformat() <= through),
            receipts=self._receipts(row["id"]),
            snoozed_until=row["snoozed_until"] and datetime.fromisoformat(row["snoozed_until"]),
        )

    def _receipts(self, event_id: str) -> tuple[Receipt, ...]:
        rows = self._database.run(
            """SELECT source_id, quote FROM event_times
               WHERE event_id = ? AND source_id NOT NULL ORDER BY rowid""",
            event_id,
        )
        return tuple({source_id: Receipt(source_id, quote) for source_id, quote in rows}.values())


def _when(row: sqlite3.Row) -> When:
    return When(
        starts_at=datetime.fromisoformat(row["starts_at"]),
        all_day=bool(row["all_day"]),
        days=row["days"],
        repeat=row["repeat"],
        unsure=bool(row["unsure"]),
    )


def _passed(when: When, now: datetime) -> list[When]:
    """The latest occurrences that have begun."""
    reach = _LONGEST_REPEAT if when.repeat in ("monthly", "yearly") else timedelta(days=15)
    since = now.astimezone().date() - reach if when.repeat else when.first_day
    return list(takewhile(lambda one: one.starts_at <= now, occurrences(when, since)))


def _in_order(entries: Iterator[AgendaEntry]) -> list[AgendaEntry]:
    return sorted(entries, key=lambda entry: entry.when.starts_at)
