"""Which of the user's statements bear on a message."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from psyche.mnemosyne.database.passages import Passage
from psyche.mnemosyne.database.statements import Statement
from psyche.mnemosyne.search.intent import Intent
from psyche.mnemosyne.search.ranking import Ranked
from psyche.mnemosyne.store.store import Store
from psyche.text import sentence_spans

_LEAST_SCORE, _LEAST_SCORE_IF_IMPERSONAL = 0.08, 0.33
_WITHIN_OF_BEST = 0.2
_POINTS = 10
"""Puts a score on the scale of a search's, which is the one that `prefer_current` adjusts."""
_SAME_SUBJECT, _SAME_THING = 0.6, 0.9
"""Cosines between two statements."""
_SHOWN_CHARACTERS = 200


def associate(
    statements: Sequence[Statement], scores: Mapping[int, float], intent: Intent, store: Store
) -> list[Ranked]:
    """Of statements that come best first, those that are good enough for a note, one for each memory."""
    if not statements:
        return []
    bar = _LEAST_SCORE + (_LEAST_SCORE_IF_IMPERSONAL - _LEAST_SCORE) * intent.impersonal
    bar = max(bar, scores[statements[0].id] - _WITHIN_OF_BEST)
    chosen: dict[str, tuple[Statement, float]] = {}
    for statement in statements:
        if scores[statement.id] >= bar:
            for version in _with_newer(statement, statements):
                chosen.setdefault(version.memory_id, (version, _POINTS * scores[statement.id]))
    passages = passages_around([statement for statement, _ in chosen.values()], store)
    return [
        Ranked(passage, {"bears on it": chosen[passage.memory_id][1]}, relevant=True) for passage in passages
    ]


def passages_around(statements: Sequence[Statement], store: Store) -> list[Passage]:
    """Each statement with a little of the text around it, which may say who "she" is."""
    passages = {passage.id: passage for passage in store.passages.get(one.passage_id for one in statements)}
    return [_narrowed(passages[statement.passage_id], statement) for statement in statements]


def _with_newer(statement: Statement, others: Sequence[Statement]) -> Iterator[Statement]:
    """The latest word on a statement's subject, and then the statement, unless that only says the same.

    Before sleep has compared the two, this is all that keeps an old address from being recalled alone.
    """
    later = [other for other in others if other.said_at > statement.said_at]
    alike = [other for other in later if _cosine(other, statement) >= _SAME_SUBJECT]
    newest = max(alike, key=lambda other: other.said_at, default=None)
    if newest:
        yield newest
    if not newest or _cosine(newest, statement) < _SAME_THING:
        yield statement


def _cosine(one: Statement, other: Statement) -> float:
    first, second = (np.frombuffer(statement.vector, "<f2").astype(np.float32) for statement in (one, other))
    return float((first * second).sum())


def _narrowed(passage: Passage, statement: Statement) -> Passage:
    start, stop = statement.start - passage.start, statement.stop - passage.start
    spans = sentence_spans(passage.text)
    start = next((first for first, _ in spans if first < start and stop - first <= _SHOWN_CHARACTERS), start)
    stop = max([stop, *(last for _, last in spans if last - start <= _SHOWN_CHARACTERS)])
    return replace(
        passage, start=passage.start + start, stop=passage.start + stop, text=passage.text[start:stop]
    )
