"""How a new fact bears on an old one, as far as their words can tell."""

import re
from typing import Literal

from psyche.mnemosyne.english import aspects, cues, names
from psyche.mnemosyne.english.support import implies
from psyche.mnemosyne.english.words import RELATIONS, USER, Word, read, stem, stems

Bearing = Literal["unrelated", "same", "lesser", "fuller", "complement", "contradiction", "unclear"]

_ENDED = frozenset({"not", "past"})
_CUMULATIVE = frozenset(
    map(stem, ("like", "play", "speak", "allergic", "afraid", "believe", "go", "get", "make"))
)
"""One more of these takes nothing away, unless the user says so."""
_PARTNERS = frozenset(map(stem, ("girlfriend", "boyfriend", "partner", "wife", "husband", "fiance")))
_WHEN = frozenset(map(stem, ("last", "ago", "year", "month", "week", "yesterday", "today", "2", "3")))
_IN_PLACE_OF = re.compile(
    r"\b(instead|I meant?|correction|typo|scratch that|switched"
    r"|rather than|sorry|my (?:bad|mistake)|mis(?:read|spoke))\b",
    re.IGNORECASE,
)
_SWAPPED = re.compile(
    r"\b(?:switched|changed|renamed|swapped) (?:my |our |the )?(\w+)( to\b)?", re.IGNORECASE
)
_BESIDES = re.compile(r"\b(also|too|as well|another|second)\b", re.IGNORECASE)
_OVER = re.compile(
    r"\b(used to|no longer|any ?more|quit|stopped|gave up|given up|sold|left)\b", re.IGNORECASE
)


def compare(old: str, new: str, message: str) -> Bearing:
    """`message` is the one that the new fact came in."""
    if implies(old, new):
        return "same" if implies(new, old) else "lesser"
    before, after = read(old), read(new)
    if _denies(before, after, new) or _denies(after, before, old) or _ends(old, new):
        return "contradiction"
    if (swap := _SWAPPED.search(new)) and stem(swap[1]) in stems(old) and share_an_owner(old, new):
        return "contradiction" if swap[2] else "unclear"
    if implies(new, old):
        # "My cat is called Mog" is worth keeping beside "My cat Mog bit me".
        return "unrelated" if len(before) > 1 and _only_names(before) and not _only_names(after) else "fuller"
    changed = cues.signals_change(message)
    for theirs in aspects.answers(old):
        for mine in aspects.answers(new):
            if mine.aspect == theirs.aspect and _same_owner(mine.owner, theirs.owner):
                if mine.value <= theirs.value or theirs.value <= mine.value:
                    return "unrelated"
                if not _BESIDES.search(new):
                    return "contradiction" if mine.sole or changed else "unclear"
    return _amendment(before, after, new, message) if changed else "unrelated"


def is_fair_merger(old: str, new: str, merged: str) -> bool:
    """It says all that both say, and nothing else."""
    said = {(word.stem, word.guards) for word in (*read(old), *read(new))}
    nothing_else = all((word.stem, word.guards) in said for word in read(merged))
    return nothing_else and implies(merged, old) and implies(merged, new)


def could_be_the_same(old: str, new: str) -> bool:
    """The new one brings no name or number of its own."""
    known = {word.stem for word in read(old)}
    return all(word.stem in known for word in read(new) if word.names or word.stem.isdigit())


def share_an_owner(old: str, new: str) -> bool:
    return any(_same_owner(one.owner, other.owner) for one in read(old)[-1:] for other in read(new)[-1:])


def _same_owner(one: frozenset[str], other: frozenset[str]) -> bool:
    """Two sisters with different names are different people."""
    named, also_named = (owner - RELATIONS.keys() for owner in (one, other))
    return bool(named & also_named if named and also_named else one & other)


def _denies(plain: tuple[Word, ...], denial: tuple[Word, ...], wording: str) -> bool:
    """The one says that the core of the other is not so, or is over."""
    ended = {"not", "past"} if _OVER.search(wording) else {"not"}
    denied = [word for word in denial if word.guards & ended and word.guards <= _ENDED | {"wish"}]
    held = [word for word in plain if not word.guards & _ENDED]
    if denied and _OVER.search(wording):  # What follows "quit smoking" only says when or why.
        denied = [word for word in denied if word.clause == denied[0].clause and word.stem not in _WHEN]
    return bool(denied) and all(
        any(
            word.stem == theirs.stem
            and _same_owner(word.owner, theirs.owner)
            and word.guards - _ENDED == theirs.guards
            for theirs in held
        )
        for word in denied
    )


def _ends(old: str, new: str) -> bool:
    """A job lost or found again, a death, or a parting."""
    for one, other in ((old, new), (new, old)):
        if any(
            answer.aspect in aspects.ended(other) and answer.owner == USER for answer in aspects.answers(one)
        ):
            return True
    before, after = read(old), read(new)
    if any(word.stem == "die" for word in before) or any("past" in word.guards for word in before):
        return False
    dead = [
        word.owner for word in after if word.stem == "die" and word.guards <= {"past"} and word.owner != USER
    ]
    if dead and any(_same_owner(dead[0], word.owner - USER) and not word.names for word in before):
        return True
    named = {word.stem for word in before if word.names}
    gone = (
        {stem(one.name) for one in names.relatives(new) if one.label == "ex"} if named & _PARTNERS else set()
    )
    return bool(
        named & gone
        or (
            dead and _only_names(before) and "have" in old and named & (dead[0] - RELATIONS.keys() or dead[0])
        )
    )


def _only_names(words: tuple[Word, ...]) -> bool:
    return all(word.names for word in words)


def _amendment(before: tuple[Word, ...], after: tuple[Word, ...], new: str, message: str) -> Bearing:
    """For a message that signals a change: they begin alike, and then each has something the other lacks."""
    common = {word.stem for word in before} & {
        word.stem for word in after if not word.guards and not word.names
    }
    if (
        common
        and new.lower().rstrip(".").endswith("instead")
        and _same_owner(before[-1].owner, after[-1].owner)
    ):
        return "contradiction"
    if not (before and after and before[0].stem == after[0].stem and before[-1].guards == after[-1].guards):
        return "unrelated"
    earlier, later = ({word.stem for word in words} for words in (before, after))
    if earlier <= later or later <= earlier or _BESIDES.search(new):
        return "unrelated"
    if _only_names(before) and _only_names(after):
        return "contradiction" if cues.signals_change(new) or _IN_PLACE_OF.search(message) else "unclear"
    shared = [word for word in before if word.stem in later and not word.names and word.stem != "live"]
    if not shared or not _same_owner(before[-1].owner, after[-1].owner):
        return "unrelated"
    numbers = all(any(map(str.isdigit, only)) for only in (earlier - later, later - earlier))
    if numbers or _IN_PLACE_OF.search(message) or (len(shared) > 1 and cues.signals_change(new)):
        return "contradiction"
    return "unclear" if cues.signals_change(new) and shared[0].stem not in _CUMULATIVE else "unrelated"
