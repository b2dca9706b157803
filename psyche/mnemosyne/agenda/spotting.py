"""Spotting the events and reminders in a message in plain English, without a language model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from psyche.dates.reading import when_of
from psyche.mnemosyne import keywords
from psyche.mnemosyne.agenda import classifier
from psyche.mnemosyne.agenda import reminder_requests as requests
from psyche.mnemosyne.agenda.clauses import Clause, clauses_in, without_dates
from psyche.text import one_line
from psyche.types.agenda import EntryKind, When

_LEAST_CHANCE = 0.45
_UNTIL = re.compile(r"(?i)\b(until|till?)\b")
_LONGEST_TEXT = 120
_MOST_CLAUSES_AFTER = 4
_DAYS_IN_A_WEEK = 7
_LEANS_ON_WHAT_CAME_BEFORE = re.compile(
    r"(?i)(it|they|s?he|that|which|who|mine|got one|start|begin)(['’]?(s|re))?\b"
)
_DAY_BEFORE = re.compile(r"(?i)\bthe (day|night|evening) before\b")


@dataclass(frozen=True)
class Spotted:
    kind: EntryKind
    text: str
    when: When
    span: range
    """The user's words for it."""


def spot(text: str, said_at: datetime) -> list[Spotted]:
    clauses = list(clauses_in(text, said_at))
    found: list[Spotted] = []
    for place, clause in enumerate(clauses):
        if found and clause.span.start < found[-1].span.stop:
            continue
        if requests.REQUEST.search(clause.text) and (reminder := _reminder(text, clauses[place:], said_at)):
            found.append(reminder)
        elif clause.names_a_day or clause.names_a_time:
            earlier = [one for one in clauses[:place] if not found or one.span.start >= found[-1].span.stop]
            day_so_far = When(found[-1].when.starts_at, all_day=True) if found else None
            event = _event(text, earlier, clauses[place:], said_at, day_so_far)
            found += [event] if event and not any(_restates(event, one) for one in found) else []
    if requests.REQUEST.search(text) and all(one.kind == "event" for one in found):
        return [*found[:-1], *(_as_reminder(one, text, said_at) for one in found[-1:])]
    return found


def is_ahead(when: When, now: datetime) -> bool:
    return when.last_day >= now.astimezone().date() if when.all_day else when.starts_at > now


def _reminder(text: str, clauses: Sequence[Clause], said_at: datetime) -> Spotted | None:
    """The request runs to the end of its sentence, or to the next clause that has a day of its own."""
    first, *rest = clauses
    stop, dated = first.span.stop, first.names_a_day
    for clause in rest[:_MOST_CLAUSES_AFTER]:
        if clause.sentence != first.sentence or (dated and clause.names_a_day):
            break
        stop, dated = clause.span.stop, dated or clause.names_a_day
    words = text[first.span.start : stop]
    if not (when := when_of(words, said_at)):
        return None
    task = requests.task_in(words, said_at) or without_dates(text[: first.span.start], said_at)
    when = requests.with_an_hour(when, words, said_at)
    if not is_ahead(when, said_at):
        return None
    return Spotted(
        "reminder", one_line(task or "Reminder", _LONGEST_TEXT), when, range(first.span.start, stop)
    )


def _event(
    text: str,
    earlier: Sequence[Clause],
    clauses: Sequence[Clause],
    said_at: datetime,
    day_so_far: When | None,
) -> Spotted | None:
    """A clause that has only a time falls on the `day_so_far`, which is that of the event before it."""
    clause, *later = clauses
    start, stop = clause.span.start, clause.span.stop
    if later and (later[0].names_a_time, later[0].names_a_day) == (clause.names_a_day, clause.names_a_time):
        stop = later.pop(0).span.stop if later[0].phrases else stop  # The day and the time are apart.
    words = text[start:stop]
    when = when_of(words, said_at, keeping=day_so_far)
    if not when or not is_ahead(when, said_at) or _is_too_vague(when, said_at):
        return None
    title = without_dates(words, said_at)
    if earlier and (not keywords.terms(title) or _LEANS_ON_WHAT_CAME_BEFORE.match(title)):
        start = earlier[-1].span.start
    elif later and not keywords.terms(title):
        stop = later[0].span.stop
    judged = clause.text if keywords.terms(title) else text[start:stop]
    is_requested = requests.REQUEST.search(text)
    if not is_requested and classifier.chances(judged, said_at)["event"] < _LEAST_CHANCE:
        return None
    title = without_dates(requests.REQUEST.sub(" ", text[start:stop]), said_at)
    if not title:
        return None
    if when.days == 1 and when.all_day and _UNTIL.search(words) and not _UNTIL.search(title):
        title += " until this day"  # Or "not drinking until Friday" would read as a plan for Friday.
    when = requests.yearly_if_a_birthday(when, title)
    return Spotted("event", one_line(title, _LONGEST_TEXT), when, range(start, stop))


def _is_too_vague(when: When, said_at: datetime) -> bool:
    """Something "next week" is worth noting. Something "in June" is not yet, and "this week" may be over."""
    has_begun = when.first_day <= said_at.astimezone().date()
    return when.unsure and when.days > 1 and (when.days > _DAYS_IN_A_WEEK or has_begun)


def _restates(event: Spotted, earlier: Spotted) -> bool:
    """As "Friday at the latest" does, after "by the end of the week"."""
    is_slight = event.when.all_day and len(keywords.terms(event.text)) <= 1
    return is_slight and event.when.first_day == earlier.when.first_day


def _as_reminder(event: Spotted, text: str, said_at: datetime) -> Spotted:
    """For a request with no time of its own, as in "dentist on Friday, don't let me forget"."""
    when = event.when
    if before := _DAY_BEFORE.search(text):
        when = replace(when, starts_at=when.starts_at - timedelta(1), all_day=True, days=1)
        return replace(
            event,
            kind="reminder",
            text=f"{event.text} (the next day)",
            when=requests.with_an_hour(when, before[0], said_at),
        )
    return replace(event, kind="reminder", when=requests.with_an_hour(when, "", said_at))
