"""Scoring documents' passages, and deciding which are relevant at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from psyche.mnemosyne.database.document_index import Entry
from psyche.mnemosyne.search.query import Query
from psyche.types.messages import Hit

# These are rounded from fits on the tuning vault (docs/benchmarks.md), on the scale of a message's score.
_MEANING = 5.0
_KEYWORDS = 1.5
_COVERAGE = 3.0
_ON_THE_DAY, _IN_THE_PERIOD = 6.0, 2.0

_CHANCE_PLACE, _SMALL_INDEX_BASELINE = 30, 0.3
"""The closeness of the passage in this place is taken for what passages reach by chance."""
_COVERAGE_AS_CLOSENESS = 1.0
_PERSONAL_THRESHOLDS, _OTHER_THRESHOLDS = (1.0, 0.5), (1.6, 1.1)
"""Each pair is the least closeness that is relevant, and the least margin over the baseline."""
_LEAST_COVERAGE_UNEMBEDDED = 0.5
_RELEVANT_WITHIN = 4.0
_MOST_IN_A_NOTE = 12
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


@dataclass(frozen=True)
class Ranked:
    passage_id: str
    document_id: str
    reasons: dict[str, float]
    relevant: bool

    @property
    def score(self) -> float:
        return sum(self.reasons.values())


def rank(candidates: Sequence[Candidate], query: Query) -> list[Ranked]:
    nearest = sorted((one.closeness for one in candidates if one.closeness is not None), reverse=True)
    baseline = nearest[_CHANCE_PLACE] if len(nearest) > 1.5 * _CHANCE_PLACE else _SMALL_INDEX_BASELINE
    scored = sorted(
        ((_reasons(one, query), one) for one in candidates), key=lambda pair: -sum(pair[0].values())
    )
    on_subject = [_on_subject(one, query, baseline) for _, one in scored]
    top = next((sum(reasons.values()) for (reasons, _), ok in zip(scored, on_subject, strict=True) if ok), 0)
    return [
        Ranked(
            one.entry.passage_id,
            one.entry.document_id,
            reasons,
            relevant=ok and sum(reasons.values()) >= top - _RELEVANT_WITHIN,
        )
        for (reasons, one), ok in zip(scored, on_subject, strict=True)
    ]


def best_of_each(ranked: Sequence[Ranked]) -> list[Ranked]:
    best: dict[str, Ranked] = {}
    for hit in ranked:
        best.setdefault(hit.document_id, hit)
    return list(best.values())


def for_note(ranked: Sequence[Ranked]) -> list[Ranked]:
    return list(ranked[:_MOST_IN_A_NOTE])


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


def _on_subject(candidate: Candidate, query: Query, baseline: float) -> bool:
    if query.is_small_talk:
        return False
    time_score = _time_score(candidate, query)
    if (time_score and query.is_recap) or (time_score == _ON_THE_DAY and query.looks_back):
        return True
    if candidate.closeness is None:
        return candidate.coverage >= _LEAST_COVERAGE_UNEMBEDDED
    minimum, margin = _PERSONAL_THRESHOLDS if query.is_personal else _OTHER_THRESHOLDS
    return candidate.closeness + _COVERAGE_AS_CLOSENESS * candidate.coverage >= max(
        minimum, baseline + margin
    )
