"""What a message's note says of the agenda."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from psyche.dates.days import Days
from psyche.dates.reading import MAX_CHARACTERS, phrases_in
from psyche.dates.wording import when_in_words
from psyche.mnemosyne.agenda.agenda import Change
from psyche.mnemosyne.agenda.corrections import subject_words
from psyche.mnemosyne.agenda.reminder_requests import asks_to_be_reminded
from psyche.mnemosyne.store.store import Store
from psyche.text import quoted
from psyche.types.agenda import AgendaEntry
from psyche.types.messages import AgendaLine, Excerpt, MemoryFilter, Message

_ASKS_WHAT_IS_COMING = re.compile(
    r"(?i)\b(coming up|planned|plans|agenda|schedule|calendar|reminders|(have|got|what['’]?s|anything) on"
    r"|am i (free|doing|busy))\b"
)
_OF_THE_PAST = re.compile(r"(?i)\b(did|was|were|had|last|ago|yesterday)\b")
_COMING_DAYS, _RECENT_DAYS = timedelta(7), timedelta(7)
_TOKENS_PER_LINE = 35
_NOT_SET = "No reminder has been set. Do not say that one has. If the time is missing, ask for it."


@dataclass(frozen=True)
class AgendaNote:
    store: Store
    """The lasting store, even for a private conversation."""
    message: Message
    wanted: MemoryFilter

    def lines(self, earlier: Sequence[Message], *, room: int, is_draft: bool) -> tuple[AgendaLine, ...]:
        """What the message touches, then the days around today unless `earlier` notes have them, and last
        what the message has just changed. `room` is in tokens, and does not limit the changes.
        """
        message, agenda, today = self.message, self.store.agenda, self._today
        changes = agenda.changed_by(message.id, message.created_at)
        outcomes = [
            AgendaLine(change.entry.id, text) for change in changes if (text := _outcome(change, today))
        ]
        if not (changes or is_draft) and asks_to_be_reminded(message.content):
            outcomes.append(AgendaLine(message.id, _NOT_SET))
        told = {line for other in earlier for line in other.agenda}
        just_told = {line for other in earlier[-2:] for line in other.agenda}
        near = agenda.between(today - timedelta(1), today + timedelta(1))
        lines = [
            *(line for line in self._lines_for(list(self._touched())) if line not in just_told),
            *(
                line
                for line in self._lines_for([one for one in near if _is_news(one, today)])
                if line not in told
            ),
        ]
        changed = {line.about_id for line in outcomes}
        lines = [line for line in dict.fromkeys(lines) if line.about_id not in changed]
        return (*lines[: room // _TOKENS_PER_LINE], *outcomes)

    def without_other_days(self, excerpts: Sequence[Excerpt]) -> list[Excerpt]:
        """A question about tomorrow shares a word with every old "tomorrow", and is about none of them.

        What Psyche answered on an earlier day is left out too, since a model tends to say it again.
        """
        asked = self._days_named()
        if not (asked and self.looks_ahead):
            return list(excerpts)

        def is_of_other_days(excerpt: Excerpt) -> bool:
            said_at = excerpt.memory.created_at
            if excerpt.memory.role == "assistant" and said_at.astimezone().date() < self._today:
                return True
            meanings = (phrase.meaning for phrase in phrases_in(excerpt.text, said_at))
            named = [days for days in meanings if isinstance(days, Days)]
            return bool(named) and not any(one.overlaps(other) for one in named for other in asked)

        return [excerpt for excerpt in excerpts if not is_of_other_days(excerpt)]

    @property
    def looks_ahead(self) -> bool:
        """Whether the message asks what is coming."""
        is_of_the_past = _OF_THE_PAST.search(self._text)
        return bool(_ASKS_WHAT_IS_COMING.search(self._text) and not is_of_the_past)

    @property
    def _today(self) -> date:
        return self.message.created_at.astimezone().date()

    @property
    def _text(self) -> str:
        return self.message.content[:MAX_CHARACTERS]

    def _days_named(self) -> list[Days]:
        meanings = (phrase.meaning for phrase in phrases_in(self._text, self.message.created_at))
        return [days for days in meanings if isinstance(days, Days)]

    def _touched(self) -> Iterator[AgendaEntry]:
        agenda, today = self.store.agenda, self._today
        words = subject_words(_ASKS_WHAT_IS_COMING.sub(" ", self._text))
        known = [
            *agenda.upcoming(today),
            *reversed(agenda.between(today - _RECENT_DAYS, today - timedelta(1))),
        ]
        first_of_each = {entry.id: entry for entry in reversed(known)}
        yield from (entry for entry in reversed(first_of_each.values()) if words & subject_words(entry.text))
        asked = self._days_named()
        if not asked and self.looks_ahead:
            asked = [Days(today, _COMING_DAYS.days)]
        for days in asked:
            entries = agenda.between(days.first, days.last)
            yield from reversed({entry.id: entry for entry in reversed(entries)}.values())

    def _lines_for(self, entries: Sequence[AgendaEntry]) -> list[AgendaLine]:
        known = self.store.entries_within(self.wanted, entries)
        return [AgendaLine(entry.id, _line(entry, self._today)) for entry in known]


def _is_news(entry: AgendaEntry, today: date) -> bool:
    """A daily entry is news only on its own day, and yesterday's reminder only if it is not done."""
    is_daily = entry.when.repeat in ("daily", "weekdays")
    return not entry.done and not (is_daily and entry.when.first_day != today)


def _line(entry: AgendaEntry, today: date) -> str:
    lead = "On the user's agenda" if entry.when.last_day >= today else "Was on the user's agenda"
    state = " It is done." if entry.done else ""
    return f"{lead} {when_in_words(entry.when, today)}: {quoted(entry.text)}{state}"


def _outcome(change: Change, today: date) -> str:
    entry = change.entry
    if change.cancelled:
        return f"This message has taken {quoted(entry.text)} off the agenda."
    if not (change.is_new or change.moved):
        return ""
    action = "moved" if change.moved else "set the reminder" if entry.kind == "reminder" else "noted"
    when = when_in_words(replace(entry.when, unsure=False), today)
    doubt = " That time is a guess, so ask if it is right." if entry.when.unsure else ""
    return f"You have just {action} {quoted(entry.text)}: {when}.{doubt}"
