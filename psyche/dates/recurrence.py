"""The days on which something happens, in the time zone that the user is in now."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, time
from itertools import count

from dateutil.relativedelta import relativedelta

from psyche.types.agenda import Repeat, When

_STEPS: dict[Repeat, tuple[relativedelta, int]] = {
    "daily": (relativedelta(days=1), 1),
    "weekdays": (relativedelta(days=1), 1),
    "weekly": (relativedelta(days=7), 7),
    "fortnightly": (relativedelta(days=14), 14),
    "monthly": (relativedelta(months=1), 31),
    "yearly": (relativedelta(years=1), 366),
}
"""Each step, and the most days that it can be."""


def local(day: date, hour: time) -> datetime:
    """In the user's zone. An hour that summer time skips moves on, and one that it repeats is the first."""
    return datetime.fromtimestamp(datetime.combine(day, hour).timestamp(), UTC).astimezone()


def occurrences(when: When, since: date) -> Iterator[When]:
    """In order, and without end if it repeats. The first is the first that has not ended before `since`.

    In a month that lacks the day, such as the 31st or 29 February, it falls on the month's last day.
    """
    if when.repeat is None:
        if when.last_day >= since:
            start = local(when.first_day, time()) if when.all_day else when.starts_at.astimezone()
            yield replace(when, starts_at=start)
        return
    step, longest = _STEPS[when.repeat]
    for number in count(max(0, (since - when.last_day).days // longest)):
        day = when.first_day + step * number
        occurrence = replace(when, starts_at=local(day, when.starts_at.time()), counted_from=when.first_day)
        if occurrence.last_day >= since and not (when.repeat == "weekdays" and day.weekday() > 4):
            yield occurrence
