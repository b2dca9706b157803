"""The phrases that name a day or a run of days. Each is a pattern above the function that works it out.

A phrase without a year means its next occurrence. Where two phrases overlap, the one defined first wins.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from dateutil import relativedelta as deltas
from dateutil.relativedelta import relativedelta

from psyche.dates import holidays, vocabulary
from psyche.dates.vocabulary import MONTH, NUMBER, ORDINAL, SHORT_WEEKDAY, TOMORROW, WEEKDAY

_NIGHT_ENDS = 4
"""Before this hour, people may still be counting from the day before."""
_YEARS_BETWEEN_LEAP_DAYS = 8

_ANY_WEEKDAY = f"(?P<weekday>{WEEKDAY}|{SHORT_WEEKDAY})"
_ON_WEEKDAY = f"(?:(?:this |next )?{_ANY_WEEKDAY},? )?"
_DAY = rf"(?P<day>{ORDINAL}|\d\d?)"
_MONTH = f"(?P<month>{MONTH})"
_YEAR = r"(?:,? (?P<year>(?:19|20|21)\d\d))?"
_TO_DAY = r"(?:\s*(?:-|–|to|till?|until|through)\s*(?:the )?(?P<last>\d\d?)(?:st|nd|rd|th)?(?!\s*[ap]m))?"
_LENGTH = f"(?P<count>{NUMBER}) (?:more )?(?P<unit>day|night|sleep|week|wk|fortnight|month|year)s?"


@dataclass(frozen=True)
class Days:
    first: date
    count: int = 1
    unsure: bool = False
    vague: bool = False
    """Whether the phrase means some time in these days, as "next week" does."""
    implied: bool = False
    """Whether the phrase means this day only if no other is named, as "in the morning" does."""
    relative: bool = False
    """Whether the phrase would mislead anyone who read it on a later day, as "tomorrow" would."""

    @property
    def last(self) -> date:
        return self.first + timedelta(self.count - 1)

    def overlaps(self, other: "Days") -> bool:
        return self.first <= other.last and other.first <= self.last


_PHRASES: list[tuple[re.Pattern[str], Callable[..., Days]]] = []


def find(text: str, now: datetime) -> Iterator[tuple[range, Days | None]]:
    """Each phrase's place in the text, best first. One that names no real day, as "31 June", has None."""
    for pattern, work_out in _PHRASES:
        for match in pattern.finditer(text):
            parts = {name: words.lower() for name, words in match.groupdict().items() if words}
            try:
                yield range(*match.span()), work_out(now, **parts)
            except (ValueError, OverflowError):
                yield range(*match.span()), None


def length(count: str, unit: str) -> relativedelta:
    number = vocabulary.number(count)
    if unit in ("month", "year"):
        return relativedelta(months=number * (12 if unit == "year" else 1))
    return relativedelta(days=number * {"week": 7, "wk": 7, "fortnight": 14}.get(unit, 1))


def _phrase(*sources: str) -> Callable[[Callable[..., Days]], Callable[..., Days]]:
    """Registers a function that takes the local time, and then a pattern's groups by keyword."""

    def register(work_out: Callable[..., Days]) -> Callable[..., Days]:
        _PHRASES.extend((vocabulary.pattern(source), work_out) for source in sources)
        return work_out

    return register


@_phrase(r"(?P<iso>(?:19|20|21)\d\d-\d\d-\d\d)")
def _iso(now: datetime, iso: str) -> Days:
    return Days(date.fromisoformat(iso))


@_phrase(
    r"(?:(?<=on )|(?<=for )|(?<=at )|(?<=by )|(?<=til )|(?<=till ))"
    rf"(?P<name>{holidays.NAMES})(?:['’]?s)?(?: day)?"
)
def _holiday(now: datetime, name: str) -> Days:
    return Days(holidays.next_one(name, now.date()))


@_phrase(
    rf"(?:the )?(?P<place>{ORDINAL}|last) {_ANY_WEEKDAY} (?:of|in) (?:{_MONTH}|(?:the|every|each) month)"
)
def _weekday_of_month(now: datetime, place: str, weekday: str, month: str = "") -> Days:
    which = deltas.weekday(
        vocabulary.weekday_number(weekday), -1 if place == "last" else vocabulary.number(place)
    )
    step = relativedelta(day=31 if place == "last" else 1, weekday=which)
    start = _whole_month(now, month).first if month else now.date()
    return Days(
        start + step if month or start + step >= now.date() else start + relativedelta(months=1) + step
    )


@_phrase(
    rf"{_ON_WEEKDAY}(?:the )?(?<![:.]){_DAY}{_TO_DAY}\s*(?:of )?{_MONTH}{_YEAR}",
    rf"{_ON_WEEKDAY}{_MONTH}\.? (?:the )?{_DAY}{_TO_DAY}{_YEAR}",
)
def _calendar_date(
    now: datetime, day: str, month: str, year: str = "", weekday: str = "", last: str = ""
) -> Days:
    numbers = vocabulary.month_number(month), vocabulary.number(day)
    first = date(int(year), *numbers) if year else _next_date(now.date(), *numbers)
    return _run(first, last, weekday)


@_phrase(
    rf"{_ON_WEEKDAY}(?P<one>\d\d?)[/.-](?P<other>\d\d?)[/.-](?P<year>(?:20)?\d\d)",
    rf"(?:(?:on|by|due|for|is|till?|until) |{_ANY_WEEKDAY},? )(?P<one>\d\d?)/(?P<other>\d\d?)",
    r"(?P<one>\d\d?)/(?P<other>\d\d?)(?= (?:at|@) )",
    r"(?P<one>\d\d?)/(?P<other>1[3-9]|2[1-9]|3[01])",  # These are seldom fractions or scores.
    r"(?P<one>1[3-9]|2[0-35-9]|3[01])/(?P<other>\d\d?)",
)
def _in_figures(now: datetime, one: str, other: str, year: str = "", weekday: str = "") -> Days:
    """Countries differ on whether the day comes first. If both readings are possible, the sooner is taken."""
    readings = set()
    for month, day in ((int(one), int(other)), (int(other), int(one))):
        with suppress(ValueError):
            readings.add(
                date(2000 + int(year[-2:]), month, day) if year else _next_date(now.date(), month, day)
            )
    readings = {day for day in readings if not _clashes(weekday, day)} or readings
    return Days(min(readings, key=lambda day: (day < now.date(), day)), unsure=len(readings) > 1)


@_phrase(
    rf"(?:in )?(?P<count>{NUMBER}) (?P<unit>week|fortnight)s? (?:on|from) (?:this |next )?{_ANY_WEEKDAY}",
    rf"{_LENGTH} (?:from )?(?:today|(?P<tomorrow>{TOMORROW}))",
    rf"{_LENGTH} (?:from now|to go|away|until|till?)",
    rf"in (?:about |exactly |just |like |only )?{_LENGTH}(?:'? time)?",
)
def _after_a_while(now: datetime, count: str, unit: str, weekday: str = "", tomorrow: str = "") -> Days:
    start = _coming(now.date(), weekday) if weekday else now.date() + timedelta(1 if tomorrow else 0)
    return Days(start + length(count, unit), unsure=count.startswith("a "), relative=True)


@_phrase(rf"{_LENGTH} ago")
def _a_while_ago(now: datetime, count: str, unit: str) -> Days:
    return Days(now.date() - length(count, unit))


@_phrase(rf"(?P<after>(?:the )?day after )?(?:{TOMORROW})")
def _tomorrow(now: datetime, after: str = "") -> Days:
    is_night = now.hour < _NIGHT_ENDS
    day = now.date() + timedelta((2 if after else 1) - (1 if is_night else 0))
    return Days(day, unsure=is_night, relative=True)


@_phrase("yesterday|last night")
def _yesterday(now: datetime) -> Days:
    return Days(now.date() - timedelta(1), relative=True)


@_phrase("today|2day|tonight|tonite|this (?:morning|afternoon|arvo|evening|eve)")
def _today(now: datetime) -> Days:
    return Days(now.date())


@_phrase("in the morning")
def _next_morning(now: datetime) -> Days:
    return Days(now.date() + timedelta(0 if now.hour < _NIGHT_ENDS + 2 else 1), implied=True)


@_phrase(
    rf"{_ON_WEEKDAY}the (?P<day>{ORDINAL})(?: of)? (?P<following>next) month",
    rf"(?:this |next )?{_ANY_WEEKDAY},? (?:the )?(?P<day>{ORDINAL}){_TO_DAY}",
    rf"(?:the|on|by|due) (?P<day>\d\d?(?:st|nd|rd|th)){_TO_DAY}(?! (?:time|floor|one|year|day|grade))",
)
def _day_of_month(now: datetime, day: str, following: str = "", weekday: str = "", last: str = "") -> Days:
    start = now.date() + relativedelta(months=1, day=1) if following else now.date()
    soon = (start + timedelta(offset) for offset in range(62))
    first = min(one for one in soon if one.day == vocabulary.number(day))
    return _run(first, last, weekday)


@_phrase(rf"{_ANY_WEEKDAY} (?:after next|week)")
def _weekday_after_next(now: datetime, weekday: str) -> Days:
    return Days(_coming(now.date(), weekday) + timedelta(7), relative=True)


@_phrase(rf"{_ANY_WEEKDAY},? (?:of )?next week", rf"next week,? (?:on )?{_ANY_WEEKDAY}")
def _weekday_of_next_week(now: datetime, weekday: str) -> Days:
    return Days(_monday(now) + timedelta(7 + vocabulary.weekday_number(weekday)), relative=True)


@_phrase(rf"(?:next|nxt) {_ANY_WEEKDAY}")
def _next_weekday(now: datetime, weekday: str) -> Days:
    """The one in next week, though some people mean the very next."""
    day, coming = _weekday_of_next_week(now, weekday).first, _coming(now.date(), weekday)
    if day - now.date() == timedelta(1):
        day += timedelta(7)
    return Days(day, unsure=day != coming, relative=True)


@_phrase(rf"last {_ANY_WEEKDAY}")
def _last_weekday(now: datetime, weekday: str) -> Days:
    return Days(_coming(now.date() - timedelta(8), weekday), relative=True)


@_phrase(
    rf"(?P<this>this (?:coming )?)?(?P<weekday>{WEEKDAY}|tues|weds|thurs?|fri)(?:['’]?s)?",
    # These short forms are other words too, as in "I sat in the sun".
    rf"(?:(?P<this>this )|(?<=on )|(?<=by )|(?<=for )|(?<=due )|(?<=every ))(?P<weekday>{SHORT_WEEKDAY})",
    rf"(?P<weekday>{SHORT_WEEKDAY})(?= (?:at )?\d| @| (?:morning|afternoon|evening|night|[ap]m)\b)",
    r"(?P<weekday>mon|tue|wed|thu)",
)
def _weekday(now: datetime, weekday: str, this: str = "") -> Days:
    """Said on that very day, it may mean today or a week from now."""
    is_today = vocabulary.weekday_number(weekday) == now.weekday()
    means_today = is_today and (this == "this " or now.hour < _NIGHT_ENDS)
    day = now.date() if means_today else _coming(now.date(), weekday)
    return Days(day, unsure=is_today, relative=bool(this))


@_phrase("(?:(?P<following>next)|this|the) (?:coming )?(?:weekend|wknd)")
def _weekend(now: datetime, following: str = "") -> Days:
    saturday = _monday(now) + timedelta(12 if following else 5)
    first = max(saturday, now.date())
    unsure = bool(following) and now.weekday() < 5
    return Days(first, 2 - (first - saturday).days, unsure=unsure, relative=True)


@_phrase(
    "(?:the )?(?:end|last day) of (?:(?P<following>next) |the |this )?(?P<unit>week|month|year)",
    "(?P<unit>month)[ -]end",
)
def _end_of(now: datetime, unit: str, following: str = "") -> Days:
    ahead = 1 if following else 0
    if unit == "week":
        return Days(max(_monday(now) + timedelta(4 + 7 * ahead), now.date()), unsure=True, relative=True)
    step = (
        relativedelta(months=ahead, day=31)
        if unit == "month"
        else relativedelta(years=ahead, month=12, day=31)
    )
    return Days(now.date() + step, relative=True)


@_phrase("(?:(?P<following>next)|this) (?P<unit>week|month)")
def _week_or_month(now: datetime, unit: str, following: str = "") -> Days:
    start = _monday(now) if unit == "week" else now.date().replace(day=1)
    start += length("1" if following else "0", unit)
    first = max(start, now.date())
    return Days(first, (start + length("1", unit) - first).days, vague=True, relative=bool(following))


@_phrase(rf"(?:the )?(?:end|last day) of {_MONTH}")
def _end_of_month(now: datetime, month: str) -> Days:
    return Days(_whole_month(now, month).first + relativedelta(day=31))


@_phrase(rf"(?:(?<=in )|(?<=by )|(?<=til )|(?<=till )){_MONTH}")
def _whole_month(now: datetime, month: str) -> Days:
    first = _next_date(now.date().replace(day=1), vocabulary.month_number(month), 1)
    return Days(first, (first + relativedelta(day=31)).day, vague=True)


def _monday(now: datetime) -> date:
    return now.date() - timedelta(now.weekday())


def _coming(today: date, weekday: str) -> date:
    """The first such weekday after today."""
    return today + timedelta((vocabulary.weekday_number(weekday) - today.weekday() - 1) % 7 + 1)


def _next_date(today: date, month: int, day: int) -> date:
    for year in range(today.year, today.year + _YEARS_BETWEEN_LEAP_DAYS + 1):
        with suppress(ValueError):
            if (found := date(year, month, day)) >= today:
                return found
    raise ValueError("There is no such day.")


def _run(first: date, last: str, weekday: str) -> Days:
    """`last` is a later day of the same month, and `weekday` is what the user called the first."""
    return Days(first, max(1, int(last or 0) - first.day + 1), unsure=_clashes(weekday, first))


def _clashes(weekday: str, day: date) -> bool:
    return bool(weekday) and vocabulary.weekday_number(weekday) != day.weekday()
