"""The stretch of time that a query names, in English, such as "last Tuesday" or "in March"."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_NUMBERS = {
    "a couple of": 2,
    "a few": 3,
    "a": 1,
    "one": 1,
    "two": 2,
    "three": 3,
    "four": 4,
    "five": 5,
    "six": 6,
}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}

_MONTH = f"(?P<month>{'|'.join(_MONTHS)})"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_UNIT = f"(?P<unit>{'|'.join(_UNIT_DAYS)})"
_PATTERNS = [
    re.compile(rf"\b{pattern}\b", re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"(?:in|during|last|of|this) {_MONTH}",  # Alone, "may" and "march" are other words.
        rf"(?:in|during|of) {_YEAR}",
        rf"(?:last|on) (?P<weekday>{'|'.join(_WEEKDAYS)})",
        rf"(?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)}) {_UNIT}s? ago",
        rf"(?:the )?(?:last|past) (?P<back>\d{{1,3}}|few|couple of|{'|'.join(_NUMBERS)}) {_UNIT}s",
        rf"(?:the )?past {_UNIT}",
        r"last (?P<last>weekend|week|month|year|night)",
        r"(?P<last>yesterday)",
        r"(?P<this>today|tonight|this (?:morning|afternoon|evening|week|month|year))",
    )
]


@dataclass(frozen=True)
class Period:
    first: date
    last: date


def find(query: str, today: date) -> tuple[Period | None, str]:
    """Returns the period that a query names, and the query without the words that named it.

    A date with no year is taken as its most recent occurrence.
    """
    for pattern in _PATTERNS:
        if match := pattern.search(query):
            parts = {name: text.lower() for name, text in match.groupdict().items() if text}
            try:
                period = _dated(parts, today) if parts.keys() & {"month", "year"} else _relative(parts, today)
            except ValueError:
                continue
            return period, f"{query[: match.start()]} {query[match.end() :]}"
    return None, query


def _dated(parts: dict[str, str], today: date) -> Period:
    year = int(parts.get("year", today.year))
    if "month" not in parts:
        return Period(date(year, 1, 1), date(year, 12, 31))
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"]) + 1
    first = date(year, month, int(parts.get("day", 1)))
    if "year" not in parts and first > today:
        first = first.replace(year=year - 1)
    return Period(first, first) if "day" in parts else _month_of(first)


def _relative(parts: dict[str, str], today: date) -> Period:
    monday = today - timedelta(today.weekday())
    if "weekday" in parts:
        day = today - timedelta((today.weekday() - _WEEKDAYS.index(parts["weekday"]) - 1) % 7 + 1)
        return Period(day, day)
    if "unit" in parts and "count" not in parts:
        back = parts.get("back", "one")
        count = _NUMBERS.get(back) or _NUMBERS.get(f"a {back}") or int(back)
        return Period(today - timedelta(count * _UNIT_DAYS[parts["unit"]]), today)
    if "unit" in parts:
        unit = _UNIT_DAYS[parts["unit"]]
        middle = today - timedelta(unit * (_NUMBERS.get(parts["count"]) or int(parts["count"])))
        return Period(middle - timedelta(unit // 2), middle + timedelta(unit // 2))
    if "this" in parts:
        starts = {
            "this week": monday,
            "this month": today.replace(day=1),
            "this year": date(today.year, 1, 1),
        }
        return Period(starts.get(parts["this"], today), today)
    return {
        "weekend": Period(monday - timedelta(2), monday - timedelta(1)),
        "week": Period(monday - timedelta(7), monday - timedelta(1)),
        "month": _month_of(today.replace(day=1) - timedelta(1)),
        "year": Period(date(today.year - 1, 1, 1), date(today.year - 1, 12, 31)),
    }.get(parts["last"], Period(today - timedelta(1), today - timedelta(1)))


def _month_of(day: date) -> Period:
    first = day.replace(day=1)
    return Period(first, (first + timedelta(31)).replace(day=1) - timedelta(1))
