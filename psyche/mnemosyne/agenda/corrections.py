"""Spotting that a message in plain English moves an event, or calls it off."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from psyche.dates.reading import is_ruled_out, phrases_in, when_of
from psyche.mnemosyne import keywords
from psyche.mnemosyne.agenda import classifier
from psyche.mnemosyne.agenda.clauses import clauses_in, without_dates
from psyche.mnemosyne.agenda.spotting import Spotted, is_ahead
from psyche.mnemosyne.english.words import stem
from psyche.types.agenda import AgendaEntry, When

_MOVED = re.compile(
    r"(?i)\b(moved?|resched\w+|postponed?|pushed|brought forward|changed?)( \w+){0,4}? (to|till?|until|for)\b"
)
_MISTAKEN = re.compile(
    r"(?i)\b(actually|wait|sorry|oops|meant?|wrong|mistake|now|instead|make (it|that)|no|not)\b"
)
_ANNOUNCES_A_CHANGE = re.compile(
    r"(?i)\b(moved|resched\w+|postponed|pushed|correct(ion)?|wrong|instead"
    r"|is now|now (on|at)|not the \d+\w\w)\b"
)
_OLD_HOUR = re.compile(r"(?i)\bnot (?:at )?(\d\d?)\b")
_IT = re.compile(r"(?i)\b(it|its|that|thats)\b")
_CANCELLED_FROM = 0.6


@dataclass(frozen=True)
class Correction:
    entry: AgendaEntry
    when: When | None
    """None if it is called off."""


def subject_words(text: str) -> set[str]:
    return {stem(forms[0]) for forms in keywords.terms(text) if not keywords.is_small_talk(forms[0])}


def best_match(text: str, entries: Sequence[AgendaEntry]) -> AgendaEntry | None:
    """The one entry that has most words in common with a text, if there is just one."""
    words = subject_words(text)
    shared = [len(words & subject_words(entry.text)) for entry in entries]
    most = max(shared, default=0)
    return entries[shared.index(most)] if most and shared.count(most) == 1 else None


def find(
    sentence: str, said_at: datetime, upcoming: Sequence[AgendaEntry], just_noted: AgendaEntry | None
) -> Correction | None:
    """`just_noted` is what "it" would mean. What repeats is left alone, since only one day may be meant."""
    entries = [entry for entry in upcoming if not entry.when.repeat]
    bare = without_dates(sentence, said_at)
    by_old_time = _at_the_time_ruled_out(sentence, said_at, entries)
    named = best_match(bare, entries)
    means_the_last = just_noted in entries and (_IT.search(sentence) or not _other_subjects(bare, None))
    entry = named or by_old_time or (just_noted if means_the_last else None)
    if entry is None or sentence.endswith("?"):
        return None
    moved = _MOVED.search(sentence)
    is_correction = (
        (moved and (named or _IT.search(sentence)))
        or entry is by_old_time
        or (_MISTAKEN.search(sentence) and not _other_subjects(bare, entry))
    )
    when = when_of(sentence[moved.end() if moved else 0 :], said_at, keeping=entry.when)
    if is_correction and when and is_ahead(when, said_at) and when.starts_at != entry.when.starts_at:
        return Correction(entry, when)
    is_called_off = any(
        classifier.chances(clause.text, said_at)["cancelled"] >= _CANCELLED_FROM
        and (best_match(clause.text, [entry]) or _IT.search(clause.text))
        for clause in clauses_in(sentence, said_at)
    )
    is_that_day = when is None or when.first_day == entry.when.first_day
    return Correction(entry, None) if is_called_off and is_that_day else None


def replaced_by(spotted: Spotted, message: str, upcoming: Sequence[AgendaEntry]) -> AgendaEntry | None:
    """The entry that a new event takes the place of, as in "Exam moved. It's on the 19th."."""
    if spotted.kind == "reminder" or not _ANNOUNCES_A_CHANGE.search(message):
        return None
    entry = best_match(spotted.text, [one for one in upcoming if one.when.repeat in (None, "yearly")])
    return entry if entry and entry.when.first_day != spotted.when.first_day else None


def _other_subjects(text: str, entry: AgendaEntry | None) -> set[str]:
    """The words by which a text is about something besides the entry and its time."""
    own = subject_words(entry.text) if entry else set()
    return {word for word in subject_words(_MISTAKEN.sub(" ", text)) - own if not word.isdigit()}


def _at_the_time_ruled_out(
    text: str, said_at: datetime, entries: Sequence[AgendaEntry]
) -> AgendaEntry | None:
    """The one entry at the hour or on the day that the text denies, as in "it's at 2, not 10"."""
    hours = {int(hour) % 12 for hour in _OLD_HOUR.findall(text)}
    denied = (
        when_of(text[phrase.span.start : phrase.span.stop], said_at)
        for phrase in phrases_in(text, said_at)
        if is_ruled_out(text, phrase)
    )
    days = {when.first_day for when in denied if when and when.all_day}
    found = [
        entry
        for entry in entries
        if entry.when.first_day in days
        or (not entry.when.all_day and entry.when.starts_at.hour % 12 in hours)
    ]
    return found[0] if len(found) == 1 and _IT.search(text) else None
