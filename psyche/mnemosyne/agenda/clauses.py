"""Cutting a message into clauses, each with its words of date and time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from psyche.dates.clock_times import ClockTime
from psyche.dates.days import Days
from psyche.dates.reading import Lasting, Phrase, is_ruled_out, phrases_in
from psyche.text import sentence_spans

_BREAK = re.compile(
    r"(?i)[,;()]+\s*|\s[-–—]+\s|\.{2,}\s*|\s(?=(?:and|but|so|then|also|btw|anyway|because|cos|cause|bc|plus)\s)"
)
_LINKS = "is|are|now|on|at|by|from|for|till?|until|this|starting|beginning|over|around|about|to"
_BEFORE_A_DATE = rf"(?:\b(?:{_LINKS})\s+|@\s*)*"
_AFTER_A_DATE = r"(?:\s+(?:morning|afternoon|arvo|evening|night|sharp))?"
_DATE_MARK = "\0"
_DATE_WITH_ITS_WORDS = re.compile(f"(?i){_BEFORE_A_DATE}{_DATE_MARK}{_AFTER_A_DATE}")
_FILLER_BEFORE = re.compile(
    r"(?i)^(?:[\s,.!?:;)-]|(?:oh|ok|okay|and|but|so|also|btw|anyway|then|plus|omg|ugh|well|hey|lol|cos|bc|because|fyi)\b)+"
)
_FILLER_AFTER = re.compile(
    r"(?i)(?:[\s,.!?:;(-]|\b(?:is|are|its|it['’]s|and|lol|btw|pls|please|thanks|tho)\b)+$"
)


@dataclass(frozen=True)
class Clause:
    text: str
    span: range
    sentence: range
    phrases: Sequence[Phrase]
    """Their spans count from the start of the clause."""

    @property
    def names_a_day(self) -> bool:
        meanings = [phrase.meaning for phrase in self.phrases]
        if any(isinstance(one, Days) and not (one.implied and self.names_a_time) for one in meanings):
            return True
        return any(isinstance(one, timedelta | str) for one in meanings)

    @property
    def names_a_time(self) -> bool:
        return any(isinstance(phrase.meaning, ClockTime) for phrase in self.phrases)


def clauses_in(text: str, said_at: datetime) -> Iterator[Clause]:
    for start, stop in sentence_spans(text):
        sentence = text[start:stop]
        dated = {place for phrase in phrases_in(sentence, said_at) for place in phrase.span}
        breaks = (match.end() for match in _BREAK.finditer(sentence) if match.start() not in dated)
        for first, last in pairwise([0, *breaks, len(sentence)]):
            if (words := sentence[first:last]).strip():
                phrases = [one for one in phrases_in(words, said_at) if not is_ruled_out(words, one)]
                yield Clause(words, range(start + first, start + last), range(start, stop), phrases)


def with_dates_as(text: str, phrases: Sequence[Phrase], marks: Sequence[str]) -> str:
    for phrase, mark in reversed(list(zip(phrases, marks, strict=True))):
        text = f"{text[: phrase.span.start]}{mark}{text[phrase.span.stop :]}"
    return text


def without_dates(text: str, said_at: datetime) -> str:
    """What a text says is happening, without when, and without the filler at either end."""
    phrases = [phrase for phrase in phrases_in(text, said_at) if not isinstance(phrase.meaning, Lasting)]
    bare = _DATE_WITH_ITS_WORDS.sub(" ", with_dates_as(text, phrases, [_DATE_MARK] * len(phrases)))
    bare = re.sub(r" (?=[,.!?])", "", " ".join(bare.split()))
    return _FILLER_AFTER.sub("", _FILLER_BEFORE.sub("", bare))
