"""Comparing the labels of relations, such as "mum", "best friend" and "ex-wife"."""

import functools
import re

from psyche.mnemosyne import keywords
from psyche.mnemosyne.english.names import tier_of
from psyche.mnemosyne.english.words import stem

Key = tuple[str, ...]


@functools.lru_cache(2000)
def key(label: str) -> Key:
    """A form of a label to compare by, in which "mum" equals "mother"."""
    return tuple(map(stem, keywords.spelled(label)))


def _keys(labels: str) -> frozenset[Key]:
    return frozenset(map(key, labels.split()))


_ANY_PARTNER = _keys("partner spouse")
_GENDERED_PARTNERS = _keys("wife husband girlfriend boyfriend fiance fiancee")
_ONE_OF_MANY = _keys("friend colleague client neighbour neighbor")
_CLOSE_BUT_NOT_FAMILY = _keys("friend bestie flatmate mentor therapist")
_FORMER = re.compile(r"(?:ex|former)[- ](.+)")


def ended_by(label: str) -> str | None:
    """The relation that a label says is over: "wife" for "ex-wife", and "partner" for a plain "ex"."""
    if key(label) == key("ex"):
        return "partner"
    return match[1] if (match := _FORMER.fullmatch(label)) else None


def is_partner(label: str) -> bool:
    """A business partner is not a partner in this sense, and nor is an ex-wife."""
    return not ended_by(label) and (key(label) in _ANY_PARTNER or _noun(label) in _GENDERED_PARTNERS)


def is_family(label: str) -> bool:
    close = tier_of(label) in ("primary", "secondary")
    return close and not is_partner(label) and _noun(label) not in _CLOSE_BUT_NOT_FAMILY


def is_one_of_many(label: str) -> bool:
    """Whether the label points to nobody in particular when it has no name, as "my friend" does."""
    return key(label) in _ONE_OF_MANY


def are_alike(first: str, second: str) -> bool:
    """Whether namesakes with these labels are one person: friend and best friend, or girlfriend and wife."""
    first, second = ended_by(first) or first, ended_by(second) or second
    if is_partner(first) or is_partner(second):
        return is_partner(first) and is_partner(second)
    return _noun(first) == _noun(second)


def refers_to(said: str, known: str) -> bool:
    """Whether a label with no name can mean a known relation: "sister" can mean an older sister."""
    said_ended, known_ended = ended_by(said), ended_by(known)
    if said_ended and known_ended:
        return refers_to(said_ended, known_ended)
    if said_ended or known_ended:
        return False
    if key(said) in _ANY_PARTNER or key(known) in _ANY_PARTNER:
        return is_partner(said) and is_partner(known)
    return key(said) in (key(known), _noun(known))


def spoken_as(label: str) -> str:
    """The one word by which the user would speak of a relation: "friend" for "best friend"."""
    if ended := ended_by(label):
        return "ex" if is_partner(ended) else f"ex-{ended.split()[-1]}"
    return label.split()[-1]


def _noun(label: str) -> Key:
    """The key of a label without its adjectives. A sister-in-law is not a kind of sister."""
    words = key(label)
    return words[-3:] if words[-2:] == key("in law") else words[-1:]
