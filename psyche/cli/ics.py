"""The agenda as an iCalendar file (RFC 5545)."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import icalendar

from psyche.text import printable
from psyche.types.agenda import AgendaEntry, Repeat, When

_RULES: dict[Repeat, dict[str, object]] = {
    "daily": {"freq": "daily"},
    "weekdays": {"freq": "weekly", "byday": ["MO", "TU", "WE", "TH", "FR"]},
    "weekly": {"freq": "weekly"},
    "fortnightly": {"freq": "weekly", "interval": 2},
    "monthly": {"freq": "monthly"},
    "yearly": {"freq": "yearly"},
}
_DAYS_IN_EVERY_MONTH = 28


def calendar(entries: Sequence[AgendaEntry], now: datetime) -> bytes:
    """An entry that repeats is written once, from its first occurrence here, with its rule."""
    result = icalendar.Calendar()
    result.add("prodid", "-//Psyche//Agenda//EN")
    result.add("version", "2.0")
    for entry in reversed({entry.id: entry for entry in reversed(entries)}.values()):
        result.add_component(_event(entry, now))
    return bytes(result.to_ical())


def _event(entry: AgendaEntry, now: datetime) -> icalendar.Event:
    event, when = icalendar.Event(), entry.when
    event.add("uid", entry.id)
    event.add("dtstamp", now.astimezone(UTC))
    event.add("summary", printable(entry.text))
    event.add("status", "TENTATIVE" if when.unsure else "CONFIRMED")
    if when.all_day:
        event.add("dtstart", when.first_day)
        event.add("dtend", when.last_day + timedelta(1))
    else:  # A time with no zone means that hour wherever the reader is, which is how repeats work here too.
        start = when.starts_at.replace(tzinfo=None) if when.repeat else when.starts_at.astimezone(UTC)
        event.add("dtstart", start)
        if when.days > 1:
            event.add("duration", timedelta(when.days - 1))
    if when.repeat:
        event.add("rrule", _RULES[when.repeat] | _month_end_rule(when))
    if entry.kind == "reminder" and (when.repeat or not entry.done):
        alarm = icalendar.Alarm()
        alarm.add("action", "DISPLAY")
        alarm.add("description", printable(entry.text))
        alarm.add("trigger", timedelta(0))
        event.add_component(alarm)
    return event


def _month_end_rule(when: When) -> dict[str, object]:
    """A calendar would skip a month that lacks the day. Psyche takes its last day instead."""
    day = when.counted_from or when.first_day
    if day.day <= _DAYS_IN_EVERY_MONTH or when.repeat not in ("monthly", "yearly"):
        return {}
    last_that_exists: dict[str, object] = {
        "bymonthday": list(range(_DAYS_IN_EVERY_MONTH, day.day + 1)),
        "bysetpos": -1,
    }
    return last_that_exists | ({"bymonth": day.month} if when.repeat == "yearly" else {})
