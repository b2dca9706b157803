"""What a query asks for, beyond its words."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta

from psyche.dates import periods
from psyche.mnemosyne import keywords
from psyche.mnemosyne.english.words import stem
from psyche.mnemosyne.search.intent import UNKNOWN, Intent

_EMBEDDED_CHARACTERS = 600
_SCANNED_CHARACTERS = 4000
"""How much of a query is scanned for keywords, which costs far less than embedding it."""
_ABOUT_YOU = re.compile(
    r"\b(did|have|had|were) you\b|\byou('ve| have)? (said|told|mentioned|suggested|recommended|wrote|gave)\b"
    r"|\byour\b",
    re.IGNORECASE,
)
_LOOKS_BACK = re.compile(
    r"\b(did|was|were|ha[sd]|have (i|we)|happened|discussed|said|told|recap|summar\w+|remind|remember)\b",
    re.IGNORECASE,
)
_LAST_TIME = re.compile(r"\blast (time|chat|conversation)\b", re.IGNORECASE)
_ASKS_WHEN = re.compile(r"\s*(when|how long)\b", re.IGNORECASE)
_REFERS_TO_PREVIOUS = re.compile(
    r"\b(he|him|his|she|her|it|its|they|them|their|that|those|there)\b|^and\b", re.IGNORECASE
)
_MIN_STANDALONE_TERMS = 3
_FORMERLY = re.compile(r"\b(before|used to|previous\w*|old|former\w*|ever)\b", re.IGNORECASE)
_SMALL_TALK_FROM, _PERSONAL_FROM = 0.5, 0.35
_SAME_WORDS = 0.75
_MAX_SYNONYMS = 8
"""A term with more synonyms gets none: a user with five friends means no particular one by "friend"."""


@dataclass(frozen=True)
class Query:
    text: str
    terms: list[tuple[str, ...]]
    speaker: str | None
    """The speaker that the query names, in lower case, if it names exactly one."""
    about_you: bool
    only_pleasantries: bool
    """Whether every word is one that small talk is made of, which can be told without the embedder."""
    anchored: bool
    """Whether the query names a speaker, a time or someone in the user's life, or refers back."""
    last_time: bool
    """Whether the query speaks of the last conversation."""
    names: frozenset[str]
    asks_when: bool
    looks_back: bool
    span: tuple[datetime, datetime] | None
    intent: Intent = UNKNOWN

    @property
    def is_small_talk(self) -> bool:
        if self.intent is UNKNOWN:
            return self.only_pleasantries and not (self.span and self.looks_back)
        return self.intent.small_talk >= _SMALL_TALK_FROM

    @property
    def is_recap(self) -> bool:
        """Whether the query asks for all that was said at a time. Without the embedder, its tense decides."""
        return self.looks_back if self.intent is UNKNOWN else self.intent.looking_back == "recap"

    @property
    def is_personal(self) -> bool:
        """Whether the query asks about the user or what was said, and not about the world."""
        return self.anchored or self.intent.asks_of_the_past >= _PERSONAL_FROM

    def repeats(self, text: str) -> bool:
        """Whether the query has nearly the same words as a text."""
        return keywords.overlap(text, self.text) >= _SAME_WORDS

    def covers(self, moment: datetime) -> bool:
        return self.span is not None and self.span[0] <= moment < self.span[1]


def abridged(text: str) -> str:
    """Cuts a long text down to its start and its end, which is where a paste says what it is about."""
    half = _EMBEDDED_CHARACTERS // 2
    return text if len(text) <= _EMBEDDED_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def names_in(text: str) -> frozenset[str]:
    return frozenset(
        word for word in re.findall(r"\b[A-Z][a-z]{2,}", text) if not keywords.is_small_talk(word)
    )


def understand(text: str, speakers: Collection[str], now: datetime, previous: str = "") -> Query:
    """Works out what a query asks for.

    A short message that refers back, such as "Where does she live?", is joined to the previous message.
    """
    scanned, text = text[:_SCANNED_CHARACTERS], abridged(text)
    today, looks_back = now.astimezone().date(), bool(_LOOKS_BACK.search(text))
    period, rest = periods.find(text, today)
    # In "How are you today?", the day is not a period to search.
    if period and period.last == today and not looks_back:
        period, rest = None, text
    named = {
        name for name in map(str.casefold, speakers) if re.search(rf"\b{re.escape(name)}\b", text.casefold())
    }
    own_terms = keywords.terms(rest)
    needs_previous = (
        previous and 0 < len(own_terms) < _MIN_STANDALONE_TERMS and _REFERS_TO_PREVIOUS.search(text)
    )
    prefix = f"{previous[-300:]}\n" if needs_previous else ""
    name_terms = [term for name in named for term in keywords.terms(name)]
    terms = keywords.terms(prefix + (rest if scanned == text else f"{scanned} {text}"))
    span = None
    if period:
        start = datetime.combine(period.first, time()).astimezone()
        # The span runs a day past the period, because what happened on one day is often told on the next.
        span = start, start + (period.last - period.first) + timedelta(days=2)
    return Query(
        text=prefix + text,
        terms=[term for term in terms if term not in name_terms] or terms,
        speaker=next(iter(named)) if len(named) == 1 else None,
        about_you=bool(_ABOUT_YOU.search(text)),
        only_pleasantries=keywords.is_small_talk(prefix + rest),
        anchored=bool(named or period or prefix),
        last_time=bool(_LAST_TIME.search(text)),
        names=names_in(text),
        asks_when=bool(_ASKS_WHEN.match(text)),
        looks_back=looks_back or bool(_FORMERLY.search(text)),
        span=span,
    )


def with_synonyms(query: Query, groups: Iterable[Sequence[str]]) -> Query:
    """Adds entities' other names to a query: "my sister" is also sought as "Anna", and "Anna" as "sister"."""
    terms, text, groups = list(query.terms), query.text, list(groups)
    for place, term in enumerate(query.terms):
        others = [word for group in groups if stem(term[0]) in map(stem, group) for word in group]
        if 0 < len(others) <= _MAX_SYNONYMS:
            terms[place] = tuple(dict.fromkeys([*term, *keywords.spelled(" ".join(others))]))
            if others[0].isalpha() and others[0].casefold() not in text.casefold():
                text = re.sub(rf"(?i)\b{re.escape(term[0])}\b", rf"\g<0> {others[0]}", text, count=1)
    return replace(query, terms=terms, text=text, anchored=query.anchored or terms != query.terms)
