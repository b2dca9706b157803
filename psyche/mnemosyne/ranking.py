"""Turning what meaning and keywords found into one order."""

from collections.abc import Iterable
from dataclasses import dataclass

from psyche.messages import Excerpt, Hit

_KEYWORD_WEIGHT = 0.5
_SPEAKER_WEIGHT = {"user": 1.0, None: 0.85, "assistant": 0.75}
_QUESTION_WEIGHT = 0.7
"""An earlier asking of the same question is the closest match of all, and holds no answer."""


@dataclass(frozen=True)
class Candidate:
    excerpt: Excerpt
    closeness: float | None
    """In meaning: see `Profile.closeness`. None while the index cannot say."""
    keywords: float
    """Its BM25 score as a share of the best."""
    coverage: float
    """The share of the query's terms that it holds."""


def rank(candidates: Iterable[Candidate]) -> list[Hit]:
    """Best first, with one hit for each memory."""
    best: dict[str, Hit] = {}
    for hit in sorted(map(_judge, candidates), key=_order, reverse=True):
        best.setdefault(hit.excerpt.memory.id, hit)
    return list(best.values())


def _order(hit: Hit) -> tuple[bool, float, float]:
    return hit.relevant, hit.score, hit.excerpt.memory.created_at.timestamp()


def _judge(candidate: Candidate) -> Hit:
    closeness, coverage, excerpt = candidate.closeness, candidate.coverage, candidate.excerpt
    if closeness is None:
        meaning, relevant = coverage, coverage >= 0.5
    else:
        meaning, relevant = closeness, closeness >= 1 or (coverage >= 0.5 and closeness >= 0.6)
    score = (meaning + _KEYWORD_WEIGHT * candidate.keywords) * _SPEAKER_WEIGHT[excerpt.memory.role]
    if _only_asks(excerpt.text):
        score *= _QUESTION_WEIGHT
    return Hit(excerpt, score, relevant)


def _only_asks(text: str) -> bool:
    return text.endswith(("?", "？")) and not any(stop in text for stop in (". ", "! ", "。", "\n"))
