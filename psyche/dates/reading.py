"""Finding the words of date and time in a text, and putting them together into one moment."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from psyche.dates import clock_times, days, vocabulary
from psyche.dates.clock_times import ClockTime
from psyche.dates.days import Days
from psyche.dates.recurrence import local
from psyche.dates.vocabulary import NUMBER, SHORT_WEEKDAY, WEEKDAY
from psyche.types.agenda import Repeat, When

MAX_CHARACTERS = 4000
"""No more of a text than this is read."""

_REPEATS: dict[Repeat, re.Pattern[str]] = {
    "weekdays": vocabulary.pattern("every weekday|(?:on )?weekdays"),
    "daily": vocabulary.pattern("(?:every|each) (?:day|morning|afternoon|evening|night)|everyday|daily"),
    "fortnightly": vocabulary.pattern(
        rf"every (?:other|second|two|2)(?: weeks?|(?= (?:{WEEKDAY}|{SHORT_WEEKDAY})\b))|fortnightly"
    ),
    "weekly": vocabulary.pattern(
        rf"(?:every|each)(?: week|(?= (?:{WEEKDAY}|{SHORT_WEEKDAY})\b))|weekly|on(?= (?:{WEEKDAY})s\b)"
    ),
    "monthly": vocabulary.pattern("(?:of )?(?:every|each) month|monthly"),
    "yearly": vocabulary.pattern("(?:every|each) year|yearly|annually"),
}
_LASTING = vocabulary.pattern(
    rf"for (?:the next |another |about )?(?P<count>{NUMBER}) "
    r"(?:more )?(?P<unit>day|night|week|wk|fortnight|month)s?"
)
_ISO_SEPARATOR = re.compile(r"(?<=\d-\d\d)T(?=\d)")
_JOINS_A_RANGE = re.compile(r"(?i)\s*(-|–|to|till?|until|through|thru)\s*")
_RULES_OUT = re.compile(
    r"(?i)\b(not|instead of|since|(moved|pushed|changed|rescheduled)\b.{0,30} from)( on| at)? $"
)
_LOOKS_BACK = re.compile(r"(?i)\b(first time|ha(ve|s|d)(n['’]?t| not)|['’]?ve not)\b[^.,;!?]{0,50} in $")
"""Words after which "in a week" means the week that has passed."""
_UNCLEAR_HOURS = range(6, 10)
"""People make plans for these hours in both the morning and the evening."""
_LONGEST_RUN = timedelta(days=92)


@dataclass(frozen=True)
class Lasting:
    """Such as "for six weeks"."""

    days: int


@dataclass(frozen=True)
class Phrase:
    span: range
    meaning: Days | ClockTime | timedelta | Lasting | Repeat | None
    """None for a day that does not exist."""


def phrases_in(text: str, said_at: datetime) -> list[Phrase]:
    """In the order of the text, and with no two overlapping."""
    kept: list[Phrase] = []
    taken: set[int] = set()
    for phrase in _candidates(_ISO_SEPARATOR.sub(" ", text[:MAX_CHARACTERS]), said_at.astimezone()):
        if taken.isdisjoint(phrase.span):
            kept.append(phrase)
            taken.update(phrase.span)
    return sorted(kept, key=lambda phrase: phrase.span.start)


def is_ruled_out(text: str, phrase: Phrase) -> bool:
    """Whether a phrase says when something is not, as the first does in "moved from Monday to Friday"."""
    return bool(_RULES_OUT.search(text, 0, phrase.span.start))


def when_of(text: str, said_at: datetime, *, keeping: When | None = None) -> When | None:
    """The moment that a short text names, or None if it names none.

    `keeping` gives whatever the text leaves out, so that "at 2" moves an event within its own day.
    """
    phrases = [phrase for phrase in phrases_in(text, said_at) if not is_ruled_out(text, phrase)]
    now = said_at.astimezone()
    meanings = [phrase.meaning for phrase in phrases]
    if None in meanings:
        return None
    if delay := next((one for one in meanings if isinstance(one, timedelta)), None):
        return When((now + delay).astimezone().replace(microsecond=0), all_day=False)
    named = _days_named(text, phrases, now)
    clock = next((one for one in meanings if isinstance(one, ClockTime)), None)
    repeat = next((one for one in meanings if isinstance(one, str)), None)
    if not (named or clock or repeat):
        return None
    if keeping:
        repeat = repeat or keeping.repeat
        named = named or Days(keeping.first_day, keeping.days)
        if not (clock or keeping.all_day):
            clock = ClockTime((keeping.starts_at.astimezone().time(),))
    lasting = next((one.days for one in meanings if isinstance(one, Lasting)), None)
    day, hour, unsure = _start(named, clock, clock_times.part_of_day(text), now)
    while repeat == "weekdays" and day.weekday() > 4:
        day += timedelta(1)
    count = 1 if repeat and repeat != "yearly" else lasting or (named.count if named else 1)
    # "Every Friday", said on a Friday, leaves little doubt.
    unsure = unsure or bool(named and (named.vague or (named.unsure and not repeat)))
    return When(local(day, hour or time()), all_day=not clock, days=count, repeat=repeat, unsure=unsure)


def _candidates(text: str, now: datetime) -> Iterator[Phrase]:
    for repeat, pattern in _REPEATS.items():
        yield from (Phrase(range(*match.span()), repeat) for match in pattern.finditer(text))
    for match in _LASTING.finditer(text):
        end = now.date() + days.length(match["count"], match["unit"].lower())
        yield Phrase(range(*match.span()), Lasting((end - now.date()).days))
    for span, named in days.find(text, now):
        if not (named and named.relative and _LOOKS_BACK.search(text, 0, span.start + len("in "))):
            yield Phrase(span, named)
    yield from (Phrase(*found) for found in clock_times.find(text))


def _days_named(text: str, phrases: Sequence[Phrase], now: datetime) -> Days | None:
    """The first days that the phrases name, run on to the second if the text joins them with "to"."""
    named = [(phrase.span, phrase.meaning) for phrase in phrases if isinstance(phrase.meaning, Days)]
    if not named:
        return None
    span, first = min(named, key=lambda pair: pair[1].vague or pair[1].implied)
    for later, _ in named:
        if later.start > span.stop - 1 and _JOINS_A_RANGE.fullmatch(text, span.stop, later.start):
            noon = local(first.first, time(12))
            for _, last in days.find(text[later.start : later.stop], noon):
                if last and timedelta(0) < last.first - first.first <= _LONGEST_RUN:
                    return replace(first, count=(last.first - first.first).days + 1)
    return first


def _start(
    named: Days | None, clock: ClockTime | None, usual: time | None, now: datetime
) -> tuple[date, time | None, bool]:
    """The day, the time, and whether the half of the day is a mere guess."""
    if clock is None:
        return named.first if named else now.date(), None, False
    readings = clock.readings
    if usual:
        readings = (min(readings, key=lambda reading: abs(reading.hour - usual.hour)),)
    for day in (named.first,) if named else (now.date(), now.date() + timedelta(1)):
        # Nobody who says "at 3" at teatime means the small hours.
        ahead = [
            reading
            for reading in readings
            if local(day, reading) > now and (reading is readings[0] or reading.hour >= _UNCLEAR_HOURS.start)
        ]
        if ahead:
            return day, ahead[0], len(ahead) > 1 and ahead[0].hour % 12 in _UNCLEAR_HOURS
    return day, readings[0], False
