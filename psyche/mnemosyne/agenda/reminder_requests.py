"""Requests to be reminded, in English, and the moment at which a reminder rings."""

import re
from dataclasses import replace
from datetime import datetime, time, timedelta

from psyche.dates import clock_times, reading
from psyche.dates.recurrence import local, occurrences
from psyche.mnemosyne.agenda.clauses import without_dates
from psyche.types.agenda import When

REQUEST = re.compile(
    r"(?i)(?<!no need to )(?<!don't )(?<!dont )\b(?:(?:can|could|will|would) (?:you|u|i) )?(?:please |pls )?"
    r"(?:(?:remi?n?d|nudge|ping|poke|nag|bug|alert) me"
    r"|(?:set|add|need|want|get|put|give|send|for)(?: me| us)? a (?:reminder|nudge)"
    r"|^reminder"
    r"|do ?n['’o]?t let me forget|make sure i remember)\b(?: pls| please)?"
    r"(?!,? (?:what|when(?! it)|where|who|why|how|which)\b)"  # These ask for a memory.
)
_OF = re.compile(r"(?i) of\b")
_LINK = re.compile(r"(?i)^(?:to|that|about|abt|of|for|re)\s+")
_YEARLY = re.compile(
    r"(?i)\b(birthday|bday|anniversary)\b(?!\s+(party|dinner|drinks|lunch|meal|do|cake|present|gift))"
)
_USUAL_HOUR = time(9)
_LATER = timedelta(hours=1)


def asks_to_be_reminded(text: str) -> bool:
    """Whether a message needs a reminder to be set. "Remind me of her name" asks only for a memory."""
    request = REQUEST.search(text, 0, reading.MAX_CHARACTERS)
    return request is not None and not _OF.match(text, request.end())


def task_in(text: str, said_at: datetime) -> str:
    """What a request is to remind the user of: "call mum", in "remind me on Sunday to call mum"."""
    before, *rest = (without_dates(part, said_at) for part in REQUEST.split(text))
    after = " ".join(rest)
    return _LINK.sub("", after if _LINK.match(after) or not before else before)


def yearly_if_a_birthday(when: When, text: str) -> When:
    is_one_day = when.all_day and when.days == 1 and not when.repeat
    return replace(when, repeat="yearly") if is_one_day and _YEARLY.search(text) else when


def with_an_hour(when: When, text: str, said_at: datetime) -> When:
    """Gives a reminder with no time the usual hour of its part of the day, or else nine in the morning."""
    if not when.all_day:
        return when
    when = replace(
        when, starts_at=local(when.first_day, clock_times.part_of_day(text) or _USUAL_HOUR), all_day=False
    )
    if when.starts_at > said_at or when.first_day < said_at.astimezone().date():
        return when
    if when.repeat:
        return next(occurrences(when, when.last_day + timedelta(1)))
    return replace(
        when, starts_at=(said_at + _LATER).astimezone().replace(second=0, microsecond=0), unsure=True
    )
