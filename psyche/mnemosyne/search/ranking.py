"""Scoring what a search found, and deciding what is relevant at all."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from psyche.mnemosyne import keywords
from psyche.mnemosyne.database.passages import Passage
from psyche.mnemosyne.importance import vividness
from psyche.mnemosyne.search.intent import UNKNOWN, Intent
from psyche.mnemosyne.search.query import Query, names_in

# These weights are rounded from fits on half of LoCoMo (docs/benchmarks.md).
_MEANING = 2.7
_KEYWORDS = 0.9
_COVERAGE = 1.4
_NEIGHBOURS = {-2: 0.5, -1: 0.2, 1: 0.45, 2: 0.25}
_ANSWERS_A_QUESTION = 1.2
_EPISODE = 2.0
_PERIOD = 4.5
_SPEAKER = 1.7
_SECOND_HAND = -1.3
_ANSWERS_WHEN = 2.3
_TELLS = 0.8
_LOG_LENGTH = 0.15
_ENDS_IN_A_QUESTION = -0.8

_HOLDS_NOTHING = -3.0
_TIE_BREAK = 0.05
_BARE_QUESTION_CHARACTERS = 60
_SURELY = 0.7
"""The probability from which a passage is taken to be what the classifier says."""
_TELLS_SOMETHING = 0.3
"""From this weight as a statement, a passage is not taken for filler, nor for a question without its mark.

"I parked on level 3" is close in meaning to "where did I park", so its intent alone would mistake it.
"""

_PERSONAL_THRESHOLDS, _OTHER_THRESHOLDS = (0.7, 0.3), (1.6, 1.15)
"""Each pair is the least closeness that is relevant, and the least margin over the baseline.

The margin is needed because the larger a store is, the closer its nearest passage comes to any query by
chance.
"""
_RELEVANT_WITHIN = 6.0
"""How far below the best score a hit can be relevant. A lower one distracts, even if it is on the subject."""

NEIGHBOUR_DISTANCE = max(_NEIGHBOURS)

_SAYS_WHEN = re.compile(
    r"\b(yesterday|today|tonight|tomorrow|ago|last|next|recently|since|weekend|weeks?|months?|years?"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    closeness: float | None
    """Closeness in meaning: 0 if unrelated and 1 if just related. None while the index is unavailable."""
    keywords: float
    """The passage's BM25 score, as a share of the best score."""
    coverage: float
    """The share of the query's terms that the passage holds, with rare terms counting for more."""
    terms: float
    """The share of the query's terms that the passage holds, with all terms counting alike."""
    intent: Intent = UNKNOWN
    """What the passage was doing when it was said."""

    @property
    def tagged(self) -> bool:
        """Whether this is a fact that holds every term, perhaps in its tags, which no embedding shows."""
        return self.terms == 1 and self.passage.kind == "fact"

    @property
    def meaning(self) -> float:
        return self.terms if self.closeness is None else self.closeness


@dataclass(frozen=True)
class Ranked:
    passage: Passage
    reasons: dict[str, float]
    relevant: bool

    @property
    def score(self) -> float:
        return sum(self.reasons.values())

    @property
    def closeness(self) -> float:
        return self.reasons.get("meaning", 0) / _MEANING


def strength(candidate: Candidate, baseline: float) -> float:
    """Returns how well a candidate matches, which also raises the messages around it.

    `baseline` is the closeness that passages reach by chance.
    """
    return max(0.0, candidate.meaning - baseline) + candidate.keywords


def rank(candidates: Sequence[Candidate], query: Query, baseline: float, now: datetime) -> list[Ranked]:
    """Scores the candidates and returns them best first, with one passage for each memory."""
    best: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda c: (strength(c, baseline), c.meaning), reverse=True):
        best.setdefault(candidate.passage.memory_id, candidate)
    same_questions = {id_ for id_, candidate in best.items() if _asks_the_same(candidate, query)}
    empty = same_questions | {id_ for id_, candidate in best.items() if _holds_nothing(candidate)}
    by_position = {
        c.passage.place: c for id_, c in best.items() if c.passage.episode_id and id_ not in same_questions
    }
    episodes: dict[str | None, float] = {}
    for (episode_id, _), candidate in by_position.items():
        episodes[episode_id] = max(episodes.get(episode_id, 0), strength(candidate, baseline))

    scored: dict[str, tuple[dict[str, float], bool]] = {}
    for id_, candidate in best.items():
        passage = candidate.passage
        around = {
            step: by_position.get((passage.episode_id, passage.position + step)) for step in _NEIGHBOURS
        }
        question = before if (before := around[-1]) and _asks_of(before.passage, passage) else None
        from_neighbours = sum(
            _NEIGHBOURS[step] * strength(other, baseline) for step, other in around.items() if other
        )
        if question:
            from_neighbours += _ANSWERS_A_QUESTION * strength(question, baseline)
        own = strength(candidate, baseline)
        reasons = _own_reasons(candidate, query, now) | {
            # A memory outside any episode, such as a fact, has no neighbours, so its own strength stands in.
            "neighbours": from_neighbours if passage.episode_id else own,
            "episode": _EPISODE * episodes.get(passage.episode_id, own),
            "holds nothing": _HOLDS_NOTHING if id_ in empty else 0.0,
        }
        useful = id_ not in empty and (query.is_personal or not _is_bare_request(candidate))
        on_subject = useful and any(_on_subject(c, query, baseline) for c in (candidate, question) if c)
        scored[id_] = reasons, on_subject

    for id_, (reasons, _) in scored.items():
        passage = best[id_].passage
        if not _is_second_hand(passage, query):
            continue
        before = by_position.get((passage.episode_id, passage.position - 1))
        for source in (before, *map(best.get, passage.sources.split())):
            if source and source.passage.role != "assistant" and "?" not in source.passage.text:
                source_reasons, on_subject = scored[source.passage.memory_id]
                if on_subject:  # A reply or a summary never outranks a statement that it was made from.
                    reasons["speaker"] -= max(
                        0.0, sum(reasons.values()) - sum(source_reasons.values()) + _TIE_BREAK
                    )

    top = max((sum(reasons.values()) for reasons, on_subject in scored.values() if on_subject), default=0)
    ranked = (
        Ranked(best[id_].passage, reasons, on_subject and sum(reasons.values()) >= top - _RELEVANT_WITHIN)
        for id_, (reasons, on_subject) in scored.items()
    )
    return sorted(ranked, key=lambda hit: hit.score, reverse=True)


def _own_reasons(candidate: Candidate, query: Query, now: datetime) -> dict[str, float]:
    passage = candidate.passage
    vivid = vividness(now - passage.created_at, passage.salience, pinned=passage.pinned)
    standing = vivid + min(passage.uses, 5) / 5 + passage.importance
    if passage.pinned:
        standing += 3
    return {
        "meaning": _MEANING * candidate.meaning,
        "keywords": _KEYWORDS * candidate.keywords + _COVERAGE * candidate.coverage,
        "time": _PERIOD if query.covers(passage.created_at) else 0.0,
        "speaker": _speaker_score(passage, query),
        "wording": _wording_score(passage, query),
        "standing": _TIE_BREAK * standing,
    }


def _speaker_score(passage: Passage, query: Query) -> float:
    named = bool(query.speaker) and (passage.name or "").casefold() == query.speaker
    addressed = query.about_you and passage.role == "assistant"
    score = _SPEAKER if named or addressed else 0.0
    if _is_second_hand(passage, query):
        score += _SECOND_HAND
    return score


def _wording_score(passage: Passage, query: Query) -> float:
    score = _TELLS * passage.tells + _LOG_LENGTH * math.log(len(passage.text) / 100)
    if passage.text.endswith(("?", "？")):
        score += _ENDS_IN_A_QUESTION
    if query.asks_when and _SAYS_WHEN.search(passage.text):
        score += _ANSWERS_WHEN
    return score


def _asks_of(before: Passage, passage: Passage) -> bool:
    """Whether a passage follows someone else's question, and so may be the answer."""
    return "?" in before.text and (before.role, before.name) != (passage.role, passage.name)


def _is_second_hand(passage: Passage, query: Query) -> bool:
    return passage.kind == "summary" or (passage.role == "assistant" and not query.about_you)


def is_short_question(passage: Passage) -> bool:
    return (
        _is_one_sentence_by_the_user(passage)
        and passage.text.endswith(("?", "？"))
        and len(passage.text) <= _BARE_QUESTION_CHARACTERS
    )


def _is_one_sentence_by_the_user(passage: Passage) -> bool:
    return passage.role == "user" and not any(stop in passage.text for stop in (". ", "! ", "。", "\n"))


def _only_asks(candidate: Candidate) -> bool:
    """Whether a passage is one sentence of the user's, and a question, even if it has no question mark."""
    passage = candidate.passage
    if not _is_one_sentence_by_the_user(passage):
        return False
    if passage.text.endswith(("?", "？")):
        return True
    if passage.text.endswith((".", "!")) or passage.tells >= _TELLS_SOMETHING:
        return False
    return _is_bare_memory_question(candidate)


def _is_bare_memory_question(candidate: Candidate) -> bool:
    """A long question may well tell something as it asks, so only a short one counts."""
    return (
        candidate.intent.asks_of_the_past >= _SURELY
        and len(candidate.passage.text) <= _BARE_QUESTION_CHARACTERS
    )


def _is_bare_request(candidate: Candidate) -> bool:
    """Whether the user only asked for something. That matters later only if they ask what was said."""
    passage = candidate.passage
    if passage.role != "user":
        return False
    return candidate.intent.impersonal >= _SURELY or (
        _only_asks(candidate) and passage.tells < _TELLS_SOMETHING
    )


def _asks_the_same(candidate: Candidate, query: Query) -> bool:
    """Whether a passage only asks the query's question. That is the closest match, but holds no answer."""
    return _only_asks(candidate) and query.repeats(candidate.passage.text)


def _holds_nothing(candidate: Candidate) -> bool:
    """Whether a passage is filler, or a question that the user put to Psyche's memory."""
    passage = candidate.passage
    if passage.kind != "message":
        return False
    if _only_asks(candidate) and _is_bare_memory_question(candidate):
        return True
    sounds_like_filler = candidate.intent.small_talk >= _SURELY and passage.tells < _TELLS_SOMETHING
    return sounds_like_filler or keywords.is_small_talk(passage.text)


def _on_subject(candidate: Candidate, query: Query, baseline: float) -> bool:
    if query.is_small_talk:  # "Thanks" is close in meaning to every earlier "thanks", and calls for none.
        return False
    if candidate.tagged or (query.is_recap and query.covers(candidate.passage.created_at)):
        return True
    if candidate.closeness is None:
        return candidate.terms >= 0.5
    personal = query.is_personal or not query.names.isdisjoint(names_in(candidate.passage.text))
    minimum, margin = _PERSONAL_THRESHOLDS if personal else _OTHER_THRESHOLDS
    return candidate.closeness + 0.6 * candidate.coverage >= max(minimum, baseline + margin)
