"""What becomes of words as time passes: the day that "tomorrow" meant, a state's end, and an age."""

import re
from datetime import date, datetime, timedelta

from psyche.dates.days import Days
from psyche.dates.reading import Lasting, Phrase, phrases_in
from psyche.dates.wording import day_in_words
from psyche.text import quoted

_UNTIL = re.compile(r"(?i)\b(until|till?)\s+(after\s+)?$")
_SO_FAR = re.compile(r"(?i)\b(been|had|was|were|did|\w+['’]?ve\s\w+(ed|n)|(have|has)(n['’]?t)?\s\w+(ed|n))\b")
"""Words by which "for six weeks" means the last six, and not the next."""
_AGE = re.compile(
    r"(?i)\b(?:i['’]?m|i am|s?he['’]?s|turned|aged)\s(?:now\s)?(\d\d?)(?=\s*(?:$|[,!]|\.(?!\d)|now\b|and\b))"
    r"|\b(\d\d?)[ -](?:years?|yrs?)[ -]old\b"
)
_MOST_EXPLAINED = 2


def end_of_state(sentence: str, said_at: datetime) -> date | None:
    """The last day of what a sentence says will last "for six weeks" or "until Christmas"."""
    ends = (_end(sentence, phrase, said_at) for phrase in phrases_in(sentence, said_at))
    return next(filter(None, ends), None)


def explanation(text: str, said_at: datetime) -> str:
    """Sentences that say what a text's words of time meant. They hold on any later day."""
    parts = []
    for phrase in phrases_in(text, said_at):
        words = quoted(text[phrase.span.start : phrase.span.stop])
        if isinstance(phrase.meaning, Days) and phrase.meaning.relative:
            opening = "from " if phrase.meaning.count > 1 else ""
            parts.append(f" {words} meant {opening}{day_in_words(phrase.meaning.first)}.")
        elif isinstance(phrase.meaning, Lasting) and (end := _end(text, phrase, said_at)):
            parts.append(f" {words} meant until {day_in_words(end)}.")
    if age := _AGE.search(text):
        years = int(age[1] or age[2])
        parts.append(f" Aged {years} then means born about {said_at.year - years}.")
    return "".join(parts[:_MOST_EXPLAINED])


def _end(text: str, phrase: Phrase, said_at: datetime) -> date | None:
    before = re.split(r"[.,;!?]", text[: phrase.span.start])[-1]
    today = said_at.astimezone().date()
    if _SO_FAR.search(before):
        return None
    if isinstance(phrase.meaning, Lasting):
        return today + timedelta(phrase.meaning.days)
    if isinstance(phrase.meaning, Days) and _UNTIL.search(before) and phrase.meaning.first > today:
        return phrase.meaning.first
    return None
