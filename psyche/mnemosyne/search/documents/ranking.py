"""Scoring documents' passages, and deciding which are relevant at all."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from psyche.mnemosyne.database.document_index import Entry
from psyche.mnemosyne.search.query import Query
from psyche.types.messages import Hit

# The weights and margins are rounded from trials on the tuning vault (docs/benchmarks.md). Scores are on
# roughly the scale of a message's, so that a search can list both.
_MEANING, _KEYWORDS, _COVERAGE = 6.0, 0.9, 2.1
_ON_THE_DAY, _IN_THE_PERIOD = 6.0, 2.0
_RELEVANT_WITHIN = 3.5

_CHANCE_PLACE, _SMALL_INDEX_BASELINE = 30, 0.5
"""The closeness of the passage in this place is taken for what passages reach by chance."""
_MARGIN_FOR_ADVICE, _MARGIN_IF_IMPERSONAL, _MARGIN_FOR_TELLING = 0.4, 0.8, 1.0
_UNDER_THE_BAR = 0.3
_LEAST_MATCH = 0.6
_COVERAGE_AS_CLOSENESS = 0.5
_LEAST_COVERAGE_UNEMBEDDED = 0.3
_BEHIND_WHAT_WAS_SAID = 0.4
_SPEAKS_OF_WRITING = re.compile(
    r"\b(notes?|wrote|written|diary|journal|documents?|files?|pdfs?)\b", re.IGNORECASE
)
_SHARE_OF_A_SEARCH = 5
"""Documents take one place in this many from memories that are relevant too."""


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    closeness: float | None
    """Closeness in meaning: 0 if unrelated and 1 if just related. None until the passage is embedded."""
    keywords: float
    """The passage's BM25 score, as a share of the best score."""
    coverage: float
    """The share of the query's terms that the passage holds, with rare terms counting for more."""

    @property
    def match(self) -> float:
        return (self.closeness or 0) + _COVERAGE_AS_CLOSENESS * self.coverage


@dataclass(frozen=True)
class Ranked:
    passage_id: str
    document_id: str
    reasons: dict[str, float]
    relevant: bool

    @property
    def score(self) -> float:
        return sum(self.reasons.values())


def rank(
    candidates: Sequence[Candidate], query: Query, said: float = 0, *, searching: bool = False
) -> list[Ranked]:
    """Returns the candidates best first. `said` is the closeness of the best answer that the user has given.

    The best match decides whether documents bear on the message at all. If they do, then so does every
    passage that scores nearly as well, since the best is the right one only two times in three. A user who is
    `searching` wants documents, whatever the query's words seem to be doing.
    """
    bar = _baseline(candidates) + (0 if searching else _margin(query))
    has_a_match = max((one.match for one in candidates), default=0) >= bar
    least = max(_LEAST_MATCH, bar - _UNDER_THE_BAR)
    if not _SPEAKS_OF_WRITING.search(query.text):
        least = max(least, said - _BEHIND_WHAT_WAS_SAID)

    def on_subject(candidate: Candidate) -> bool:
        if query.is_small_talk:
            return False
        if _is_the_day_asked_about(candidate, query):
            return True
        if candidate.closeness is None:
            return candidate.coverage >= _LEAST_COVERAGE_UNEMBEDDED
        if math.isclose(candidate.coverage, 1) and (searching or query.intent.tells < 0.5):
            return True
        return has_a_match and candidate.match >= least

    ranked = [
        Ranked(one.entry.passage_id, one.entry.document_id, _reasons(one, query), on_subject(one))
        for one in candidates
    ]
    ranked.sort(key=lambda hit: hit.score, reverse=True)
    top = next((hit.score for hit in ranked if hit.relevant), 0)
    return [
        replace(hit, relevant=False)
        if hit.score < top - _RELEVANT_WITHIN and hit.reasons["time"] != _ON_THE_DAY
        else hit
        for hit in ranked
    ]


def best_of_each(ranked: Sequence[Ranked]) -> list[Ranked]:
    best: dict[str, Ranked] = {}
    for hit in ranked:
        best.setdefault(hit.document_id, hit)
    return list(best.values())


def merged(said: Sequence[Hit], documents: Sequence[Hit], count: int) -> list[Hit]:
    """One list for a search. A document takes another memory's place only by being relevant and better."""
    kept, known = list(said[:count]), {hit.excerpt.memory.id for hit in said}
    added: list[Hit] = []
    displaced = 0
    for hit in (hit for hit in documents if hit.excerpt.memory.id not in known):
        if len(kept) + len(added) >= count:
            last = min(kept, key=lambda other: (other.relevant, other.score), default=None)
            if not (last and hit.relevant and hit.score > last.score):
                continue
            if (displaced := displaced + last.relevant) > max(1, count // _SHARE_OF_A_SEARCH):
                break
            kept.remove(last)
        added.append(hit)
    return sorted([*kept, *added], key=lambda hit: hit.score, reverse=True) if added else kept


def _reasons(candidate: Candidate, query: Query) -> dict[str, float]:
    meaning = 1.5 * candidate.coverage if candidate.closeness is None else candidate.closeness
    return {
        "meaning": _MEANING * meaning,
        "keywords": _KEYWORDS * candidate.keywords + _COVERAGE * candidate.coverage,
        "time": _time_score(candidate, query),
    }


def _time_score(candidate: Candidate, query: Query) -> float:
    """A query's span runs a day past the days that it names, which a dated note has no need of."""
    if not (query.span and (day := candidate.entry.day)):
        return 0.0
    start, stop = query.span[0], query.span[1] - timedelta(days=1)
    if not start <= day < stop:
        return 0.0
    return _ON_THE_DAY if stop - start <= timedelta(days=2) else _IN_THE_PERIOD


def _is_the_day_asked_about(candidate: Candidate, query: Query) -> bool:
    score = _time_score(candidate, query)
    return bool(score and query.is_recap) or (score == _ON_THE_DAY and query.looks_back)


def _baseline(candidates: Sequence[Candidate]) -> float:
    nearest = sorted((one.closeness for one in candidates if one.closeness is not None), reverse=True)
    return nearest[_CHANCE_PLACE] if len(nearest) > 1.5 * _CHANCE_PLACE else _SMALL_INDEX_BASELINE


def _margin(query: Query) -> float:
    """How far above chance the best match must be. A question about the user's own affairs needs none."""
    intent = query.intent
    margin = _MARGIN_FOR_ADVICE * intent.asks_for_advice + _MARGIN_IF_IMPERSONAL * intent.impersonal
    if _SPEAKS_OF_WRITING.search(query.text):
        margin = 0
    elif query.looks_back:
        margin /= 2
    return margin + _MARGIN_FOR_TELLING * intent.tells
