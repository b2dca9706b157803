"""Cutting what the user said into things that can each be true or false alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from psyche.mnemosyne.english import names
from psyche.mnemosyne.english.evidence import Statement
from psyche.mnemosyne.english.patterns import pattern, table

_SUBJECT = r"(?:i|i['’]?m|i['’]?ve|my|we|we['’]?(?:re|ve)|our)\b"
_OTHER_SUBJECT = r"(?:s?he|s?hes|it|its|that|thats|they|someone|nobody|no one|this)\b"
_VERBS = r"(?:live|work|have|love|like|hate|own|play|speak|study|teach|want|don['’]?t|can['’]?t|am)\b"
_SEAM = re.compile(
    rf"(?:[,;:]|\s[-—–]|[—–]|,?\s(?:and|but|so|because|though|bc|plus))\s+(?:also\s+|now\s+)?(?={_SUBJECT}|{_OTHER_SUBJECT})"
    rf"|,?\s(?:and|but)\s+(?={_VERBS})",
    re.IGNORECASE,
)
_CUES = table("cues")
_LEAD, _TAIL = pattern(_CUES["lead"]), pattern(_CUES["tail"])
_PRONOUN = re.compile(r"(?:(s?he)(['’]?s\b(?! (?:been|got|had)))?|(his|her))\b(?!['’])", re.IGNORECASE)
_BARE_VERB = re.compile(_VERBS, re.IGNORECASE)
_UNSAID_SUBJECTS = {subject: pattern(source) for subject, source in _CUES["unsaid"].items()}
_JOINT = re.compile(r"(?:(?i:my) \w+(?: [A-Z]\w+)?|\w+) and ")


@dataclass(frozen=True)
class Clause:
    text: str
    """It can be understood alone."""
    quote: str
    """The user's exact words."""
    lead: str = ""
    """The sentence of their previous message that says who "she" is, if that is needed."""


def clauses(
    message: str, statements: Sequence[Statement], previous: Sequence[Statement], known: frozenset[str]
) -> Iterator[Clause]:
    """A "she" is spelled out if only one person was spoken of. The quote then reaches back to that."""
    before = {person: s.text for s in previous for person in names.people_in(s.text, known)}
    people: dict[str, int] = {}
    for statement in statements:
        for part in _parts(statement.text):
            pronoun = _PRONOUN.match(part)
            if not pronoun:
                people = dict.fromkeys(names.people_in(part, known), statement.start) | people
                yield Clause(_tidied(part), statement.text)
            elif len(people or before) == 1:
                (person,) = people or before
                spelled = person + "'s" * bool(pronoun[3]) + " is" * bool(pronoun[2]) + part[pronoun.end() :]
                quote = message[people.get(person, statement.start) : statement.stop]
                yield Clause(_tidied(spelled), quote, "" if people else before[person])


def _parts(sentence: str) -> Iterator[str]:
    pieces = [""]
    start = 0
    for seam in [*_SEAM.finditer(sentence), None]:
        piece = sentence[start : seam.start() if seam else None]
        pieces[-1] += piece
        if seam:
            start = seam.end()
            # "My wife and I" is one subject, and "I went out and have a cold" has only one.
            joint = _JOINT.fullmatch(_bare(pieces[-1]) + seam[0])
            borrowed = bool(_BARE_VERB.match(sentence, start))
            if joint or (borrowed and not re.match(r"(?i)i\b|im\b", _bare(pieces[-1]))):
                pieces[-1] += seam[0]
            else:
                pieces.append("I " * borrowed)
    return filter(None, map(_bare, pieces))


def _bare(text: str) -> str:
    lead = _LEAD.match(text)
    return _TAIL.sub("", text[lead.end() if lead else 0 :])


def _tidied(text: str) -> str:
    for subject, opening in _UNSAID_SUBJECTS.items():
        if opening.match(text):
            text = subject + text[0].lower() + text[1:]
    text = re.sub(r"\bi\b(?!\.\w)", "I", re.sub(r"\bi(m|ve)\b", r"I'\1", text))
    return f"{text[0].upper()}{text[1:]}."
