"""What a query asks for, beyond its words."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta

from psyche.mnemosyne import keywords
from psyche.mnemosyne.english.words import stem
from psyche.mnemosyne.search import periods

_EMBEDDED_CHARACTERS = 600
_SCANNED_CHARACTERS = 4000
"""How much of a query is scanned for keywords, which costs far less than embedding it."""
_ABOUT_YOU = re.compile(
    r"\b(did|have|had|were) you\b|\byou('ve| have)? (said|told|mentioned|suggested|recommended|wrote|gave)\b"
    r"|\byour\b",
    re.IGNORECASE,
)
FIRST_PERSON = re.compile(
    r"\b(i|my|mine|myself|we|our|ich|mein\w*|je|mon|ma|mes|yo|mi|mis|io|mi[oa]"
    r"|eu|meu|minha|אני|ו?שלי|я|мо[йяи])\b|我",
    re.IGNORECASE,
)
_SHARED_PAST = re.compile(r"\b(your|did you|have you|remember|remind me)\b", re.IGNORECASE)
_HOW_TO = re.compile(r"\bhow (do|can|should|would) (i|we)\b", re.IGNORECASE)
_ASKS = re.compile(r"[?？]|^(who|what|when|where|which|why|how)", re.IGNORECASE)
_LOOKS_BACK = re.compile(
    r"\b(did|was|were|ha[sd]|have (i|we)|happened|discussed|said|told|recap|summar\w+|remind|remember)\b",
    re.IGNORECASE,
)
_RETELLING = re.compile(
    r"\b(last|happen|discuss|talk|spok|speak|chat|convers|recap|summar|going|done|give|cover)\w*",
    re.IGNORECASE,
)
_LAST_TIME = re.compile(r"\blast (time|chat|conversation)\b", re.IGNORECASE)
_ABOUT_MINE = re.compile(r"\b(my|our|remember|remind|(did|do|am|was|have) (i|we))\b", re.IGNORECASE)
_MAX_SMALL_TALK_TERMS = 5
_ASKS_WHEN = re.compile(r"\s*(when|how long)\b", re.IGNORECASE)
_REFERS_TO_PREVIOUS = re.compile(
    r"\b(he|him|his|she|her|it|its|they|them|their|that|those|there)\b|^and\b", re.IGNORECASE
)
_MIN_STANDALONE_TERMS = 3
_FORMERLY = re.compile(r"\b(before|used to|previous\w*|old|former\w*|ever)\b", re.IGNORECASE)
_MAX_SYNONYMS = 8
"""A term with more synonyms gets none: a user with five friends means no particular one by "friend"."""


@dataclass(frozen=True)
class Query:
    text: str
    terms: list[tuple[str, ...]]
    speaker: str | None
    """The speaker that the query names, in lower case, if it names exactly one."""
    about_you: bool
    small_talk: bool
    maybe_small_talk: bool
    """Whether the query is short and asks nothing of the past, and so may be small talk that no list has."""
    recap: bool
    """Whether the query only asks what was said at some time: in `span`, or else the last conversation."""
    personal: bool
    """Whether the query is about the user, Psyche, a speaker or a time, rather than about the world."""
    names: frozenset[str]
    asks_when: bool
    looks_back: bool
    span: tuple[datetime, datetime] | None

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
    subjectless = keywords.is_small_talk(_RETELLING.sub("", rest))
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
    # The "I" in a passing remark, such as "I suppose that follows", is no call for a memory.
    substantial = _ASKS.search(text) or len(own_terms) >= _MIN_STANDALONE_TERMS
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
        small_talk=keywords.is_small_talk(prefix + rest),
        maybe_small_talk=len(own_terms) <= _MAX_SMALL_TALK_TERMS and not (period or _ABOUT_MINE.search(text)),
        recap=looks_back and subjectless and bool(period or _LAST_TIME.search(text)),
        personal=bool(
            named
            or period
            or prefix
            or _SHARED_PAST.search(text)
            or (substantial and FIRST_PERSON.search(_HOW_TO.sub("", text)))
        ),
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
    return replace(query, terms=terms, text=text, personal=query.personal or terms != query.terms)
