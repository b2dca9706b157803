"""Which of the questions in `aspects.toml` a fact answers, or a message asks."""

import re
from dataclasses import dataclass

from psyche.mnemosyne.english import names
from psyche.mnemosyne.english.evidence import LONGEST_SENTENCE
from psyche.mnemosyne.english.patterns import pattern, table
from psyche.mnemosyne.english.words import RELATIONS, USER, read, stem, stems

_ASPECTS = table("aspects")
_SAYS = {name: pattern(aspect["says"]) for name, aspect in _ASPECTS.items()}
_ASKS = {name: pattern(aspect["asks"]) for name, aspect in _ASPECTS.items()}
_ENDS = {name: pattern(aspect["ends"]) for name, aspect in _ASPECTS.items() if "ends" in aspect}
_FAVOURITE = re.compile(r"\bmy favou?rite (\w+)(?: is (.+))?", re.IGNORECASE)
_WAS = re.compile(r"\b(was|were|worked|used to)\b", re.IGNORECASE)
_OF_THE_USER = re.compile(r"\b(i|my|me)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    aspect: str
    owner: frozenset[str]
    value: frozenset[str]
    """As stems."""
    sole: bool


def answers(fact: str) -> list[Answer]:
    """What is denied, wished for or over answers nothing."""
    found: list[Answer] = []
    if len(fact) > LONGEST_SENTENCE:
        return found
    if (favourite := _FAVOURITE.search(fact)) and favourite[2]:
        found.append(
            Answer(f"favourite {stem(favourite[1])}", USER, frozenset(stems(favourite[2])), sole=True)
        )
    for aspect, says in _SAYS.items():
        if (match := says.search(fact)) and (aspect != "home" or names.could_be_a_place(match[1], fact)):
            value = frozenset(stems(f"the {match[match.lastindex or 0]}"))
            # "I went vegan" and "I turned 30" are past, and still so.
            harmless = set() if _WAS.search(fact) or aspect in ("home", "employer", "car") else {"past"}
            if word := next((w for w in read(fact) if w.stem in value and w.guards <= harmless), None):
                found.append(Answer(aspect, word.owner, value, _ASPECTS[aspect]["sole"]))
    return found


def ended(fact: str) -> list[str]:
    return [aspect for aspect, ends in _ENDS.items() if ends.search(fact)]


def key(fact: str) -> str:
    """The aspects of the user's own life that it answers, each between bars."""
    own = [answer.aspect for answer in answers(fact) if answer.owner == USER]
    return "".join(f"|{aspect}|" for aspect in (*own, *ended(fact[:LONGEST_SENTENCE])))


def asked(question: str) -> list[str]:
    """Of the user's own life."""
    if not _OF_THE_USER.search(question) or not RELATIONS.keys().isdisjoint(stems(question)):
        return []
    favourite = [f"favourite {stem(match[1])}" for match in _FAVOURITE.finditer(question) if not match[2]]
    return favourite + [aspect for aspect, asks in _ASKS.items() if asks.search(question)]
