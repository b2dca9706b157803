"""What kind of thing a clause says, by the words in `cues.toml`."""

import re
from typing import cast

from psyche.mnemosyne.english.patterns import pattern, table
from psyche.mnemosyne.english.words import RELATIONS, read, stem
from psyche.types.knowledge import FactKind, Stage

_CUES = table("cues")
_PASSING, _REPLIES, _CHANGE = (pattern(_CUES[name]) for name in ("passing", "replies", "change"))
_KINDS = {cast(FactKind, kind): pattern(source) for kind, source in _CUES["kinds"].items()}
_STAGES = {cast(Stage, stage): pattern(source) for stage, source in _CUES["stages"].items()}
_OWN = pattern(_CUES["own"])
_LASTS, _UNFIT, _SETTLED = (pattern(_CUES[name]) for name in ("lasts", "unfit", "settled"))
_ADDRESSES = pattern(r"\byour?\b(?! (?:know|see|can)\b)|^(?:I|we)(?:'ll| will|'d better)\b")
_MINE = pattern(r"\b(?:I|my|me|we|our)\b")
_POINTS_AWAY = pattern(r"\b(?:it|that|this|them|him|her|there)(?: (?:too|a lot|so much|\w+ly))?\.$")


def kind_of(clause: str) -> FactKind:
    if is_about_replies(clause):
        return "preference"
    return next((kind for kind, cue in _KINDS.items() if cue.search(clause)), "fact")


def is_lasting(clause: str, known: frozenset[str]) -> bool:
    """Whether it is about the user's life, and will matter next month. `known` has their people's names."""
    if is_about_replies(clause) or _UNFIT.search(clause):
        return not _UNFIT.search(clause)
    words = read(clause)
    if not words or any("said" in word.guards for word in words) or _ADDRESSES.search(clause):
        return False
    if len(words) <= 2 and (_POINTS_AWAY.search(clause) or re.fullmatch(r"(?i)my \w+(?: \w+)?\.", clause)):
        return False
    theirs = _OWN.search(clause) or stem(re.split(r"\W", clause)[0]) in known
    milestone = _LASTS.search(clause) or _KINDS["achievement"].search(clause)
    return bool(theirs and (milestone or not _PASSING.search(clause)))


def may_last(clause: str) -> bool:
    """Whether it is worth a second opinion, where `is_lasting` says no."""
    words = read(clause)
    secondhand = any("said" in word.guards for word in words)
    return len(words) >= 2 and bool(_MINE.search(clause)) and not (secondhand or _UNFIT.search(clause))


def sounds_settled(clause: str) -> bool:
    someone = any(word.stem in RELATIONS for word in read(clause))
    return someone or kind_of(clause) != "fact" or bool(_SETTLED.search(clause) or _LASTS.search(clause))


def is_about_replies(clause: str) -> bool:
    return bool(_REPLIES.search(clause))


def signals_change(message: str) -> bool:
    return bool(_CHANGE.search(message))


def stage_in(text: str) -> Stage | None:
    return next((stage for stage, cue in _STAGES.items() if cue.search(text)), None)
