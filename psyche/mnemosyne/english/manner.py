"""Turning a liking for some manner of reply into a direction that a small model will follow."""

from collections.abc import Iterable

from psyche.mnemosyne.english import cues
from psyche.mnemosyne.english.words import read, stem

_BRIEF = "Keep every reply short: one or two sentences."
_FULL = "Answer fully, with detail and examples."
_LENGTHS = {
    **dict.fromkeys(map(stem, ("short", "shorter", "terse")), (_BRIEF, _FULL)),
    **dict.fromkeys(map(stem, ("long", "longer", "detailed", "thorough")), (_FULL, _BRIEF)),
}
_ANY = "Reply in the manner that they have asked for."


def directions(facts: Iterable[str]) -> list[str]:
    found = []
    for fact in filter(cues.is_about_replies, facts):
        lengths = (_LENGTHS[word.stem]["not" in word.guards] for word in read(fact) if word.stem in _LENGTHS)
        found.append(next(lengths, _ANY))
    return list(dict.fromkeys(found))
