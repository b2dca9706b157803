"""Adjusts a ranking so that current facts come before outdated ones."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from psyche.mnemosyne import keywords
from psyche.mnemosyne.database.passages import Passage
from psyche.mnemosyne.search.query import Query
from psyche.mnemosyne.search.ranking import Ranked
from psyche.mnemosyne.store.store import Store

OUTDATED = "outdated"

_OUTDATED_PENALTY = -3.0
_LEAD = 0.5
"""How far a preferred fact is raised above the hit that it has to beat."""
_SAME_CONTENT_OVERLAP = 0.7


def prefer_current(ranked: Sequence[Ranked], query: Query, store: Store) -> list[Ranked]:
    """Ranks an outdated memory below its replacement."""
    hits = {hit.passage.memory_id: hit for hit in ranked}

    def raise_to(score: float, fact_id: str, reason: str, *, relevant: bool) -> None:
        for passage in store.passages.openings([fact_id]):
            hit = hits.get(fact_id) or Ranked(passage, {}, relevant)
            reasons = hit.reasons | {reason: hit.reasons.get(reason, 0) + max(0.0, score - hit.score)}
            hits[fact_id] = Ranked(hit.passage, reasons, hit.relevant or relevant)

    for old in store.outdated(list(hits)):
        hit = hits[old.memory_id]
        if OUTDATED in hit.reasons or not _contains_half_of(hit.passage, old.words):
            continue
        if old.successor:
            lead = 0.0 if query.looks_back else _LEAD
            raise_to(hit.score + lead, old.successor, "current", relevant=hit.relevant)
        # An outdated message may say other things that still hold, but an outdated fact does not.
        is_replaced = hit.passage.kind == "fact" and old.successor is not None and not query.looks_back
        still_relevant = hit.relevant and not (is_replaced or old.hidden)
        penalty = 0 if query.looks_back and not old.hidden else _OUTDATED_PENALTY
        hits[old.memory_id] = Ranked(hit.passage, hit.reasons | {OUTDATED: penalty}, still_relevant)
    return sorted(hits.values(), key=lambda hit: hit.score, reverse=True)


def mark_outdated(ranked: Sequence[Ranked], store: Store) -> list[Ranked]:
    """Marks what has changed since, and makes hidden facts irrelevant, without changing the order."""
    hits = {hit.passage.memory_id: hit for hit in ranked}
    for old in store.outdated(list(hits)):
        hit = hits[old.memory_id]
        if _contains_half_of(hit.passage, old.words):
            hits[old.memory_id] = Ranked(hit.passage, hit.reasons | {OUTDATED: 0}, not old.hidden)
    return list(hits.values())


def without_repeats(ranked: Iterable[Ranked]) -> list[Ranked]:
    """Merges a fact and its best source into one hit: the fact's, unless the message says more."""
    places = list(ranked)
    index = {hit.passage.memory_id: place for place, hit in enumerate(places)}
    repeats = set()
    for place, fact in enumerate(list(places)):
        source = min((index[id_] for id_ in fact.passage.sources.split() if id_ in index), default=None)
        if fact.passage.kind != "fact" or source is None or source in repeats:
            continue
        message = places[source]
        if OUTDATED in message.reasons and OUTDATED not in fact.reasons:
            continue
        enough = keywords.overlap(fact.passage.text, message.passage.text) >= _SAME_CONTENT_OVERLAP
        first, second = sorted((place, source))
        kept = fact.passage if enough or "current" in fact.reasons else message.passage
        places[first] = replace(places[first], passage=kept, relevant=fact.relevant or message.relevant)
        repeats.add(second)
        index[message.passage.memory_id] = first
    return [hit for place, hit in enumerate(places) if place not in repeats]


def _contains_half_of(passage: Passage, words: str) -> bool:
    """Whether a passage has half of these words. A long message is outdated only in such a passage."""
    terms = set(keywords.terms(words))
    return 2 * len(terms & set(keywords.terms(passage.text))) >= len(terms)
