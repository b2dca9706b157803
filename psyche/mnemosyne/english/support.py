"""Whether a receipt supports a fact."""

from collections.abc import Sequence
from itertools import groupby

from psyche.mnemosyne.english.evidence import statements
from psyche.mnemosyne.english.words import LIGHT, Word, read, stem, stems

_KEPT_SHARE = 0.75


def supports(receipt: str, fact: str) -> bool:
    """Only what the receipt asserts counts: not what it asks, supposes or quotes."""
    return implies("\n".join(f"{s.text}." for s in statements(receipt)), fact)


def is_fair_rewording(clause: str, rewording: str) -> bool:
    """It is supported, and it keeps every name and number and most of the rest."""
    kept, words = stems(rewording), read(clause)
    essentials = all(word.stem in kept for word in words if word.names or word.stem.isdigit())
    return (
        essentials
        and len(kept) >= _KEPT_SHARE * len(stems(clause))
        and supports(rewording, rewording)
        and implies(clause, rewording)
    )


def is_grounded(source: str, text: str, share: float) -> bool:
    """A looser test, for summaries: every name and number is from the source, and this share of the words."""
    known, words = stems(source) | {stem("Psyche")}, read(text)
    found = [word.stem in known for word in words]
    invented = any(word.stem not in known for word in words if word.names or word.stem.isdigit())
    return bool(words) and not invented and sum(found) >= share * len(words)


def implies(said: str, fact: str) -> bool:
    """Every word of the fact was said, of the same person, and as plainly."""
    theirs, words = read(said), read(fact)
    clauses = (list(clause) for _, clause in groupby(words, key=lambda word: word.clause))
    return bool(words) and all(_is_found(clause, theirs) for clause in clauses)


def _is_found(clause: Sequence[Word], said: Sequence[Word]) -> bool:
    known = {theirs.stem for theirs in said}
    clause = [word for word in clause if word.stem in known or word.stem not in LIGHT] or clause
    # The subject is the same person in any tense.
    choices = [
        [t for t in said if _agrees(word, t, timeless=word is clause[0] and word.names and len(clause) > 1)]
        for word in clause
    ]
    if not all(choices):
        return False
    # The subject may be named clauses before what is said of it.
    places = [{theirs.clause for theirs in found} for found in choices[clause[0].names :]]
    if not places or set.intersection(*places):
        return True
    return _is_fairly_joined([min(place) for place in places], {word.stem for word in clause}, said)


def _agrees(word: Word, theirs: Word, *, timeless: bool) -> bool:
    if word.stem != theirs.stem or word.loose or theirs.loose:
        return word.stem == theirs.stem and theirs.guards.isdisjoint({"not", "said"} - word.guards)
    differences = word.guards ^ theirs.guards
    if timeless or word.perfect or theirs.perfect:
        differences -= {"past"}
    return bool((word.owner - {word.stem} or word.owner) & theirs.owner) and not differences


def _is_fairly_joined(places: Sequence[int], used: set[str], said: Sequence[Word]) -> bool:
    """Only lists and whole clauses, since "I love cats but hate dogs" has every word of "I love dogs"."""
    first, *rest = runs = [place for place, _ in groupby(places)]
    whole = {place: all(w.stem in used for w in said if w.clause == place) for place in runs}
    opens = {word.clause for word in said if word.opens}
    return len(set(runs)) == len(runs) and all(
        whole[place] and (whole[first] or place not in opens) for place in rest
    )
