"""Which of the user's statements bear on a message."""

import heapq
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from psyche.mnemosyne.database.passages import Passage
from psyche.mnemosyne.database.statements import Statement
from psyche.mnemosyne.search.intent import Intent
from psyche.mnemosyne.search.ranking import Ranked
from psyche.mnemosyne.store.store import Store
from psyche.text import sentence_spans

_LEAST_SCORE = 0.06
_MORE_FOR_TENFOLD = 0.07
"""What the bar rises by for ten times as many statements, since the best of more scores higher by chance."""
_FEW_STATEMENTS = 50
_LEAST_SCORE_IF_IMPERSONAL = 0.42
_WITHIN_OF_BEST = 0.2
_POINTS = 10
"""Puts a score on the scale of a search's, which is the one that `prefer_current` adjusts."""
_SAME_SUBJECT, _SAME_THING = 0.45, 0.9
"""Cosines between two statements."""
_CROWD, _ABOVE_THE_CROWD = 3, 0.1
_SHOWN_CHARACTERS = 120


def associate(
    statements: Sequence[Statement], scores: Mapping[int, float], intent: Intent, store: Store
) -> list[Ranked]:
    """Of statements that come best first, those that are good enough for a note, one for each memory."""
    if not statements:
        return []
    tenfolds = math.log10(max(store.statements.rough_count() / _FEW_STATEMENTS, 1))
    bar = _LEAST_SCORE + _MORE_FOR_TENFOLD * tenfolds
    bar += (_LEAST_SCORE_IF_IMPERSONAL - bar) * intent.impersonal
    bar = max(bar, scores[statements[0].id] - _WITHIN_OF_BEST)
    best_of_memory: dict[str, Statement] = {}
    for statement in statements:
        if scores[statement.id] >= bar:
            best_of_memory.setdefault(statement.memory_id, statement)
    chosen = list(best_of_memory.values())
    return [
        Ranked(passage, {"bears on it": _POINTS * scores[statement.id]}, relevant=True)
        for statement, passage in zip(chosen, passages_around(chosen, store), strict=True)
    ]


def with_newer(
    hits: Sequence[Ranked], statements: Sequence[Statement], store: Store, *, keep_old: bool
) -> list[Ranked]:
    """Puts the latest word on each hit's subject before the hit, or in its place if it says much the same.

    Until sleep has compared the two, this is all that keeps an old address from being recalled alone.
    """
    updated = []
    for hit in hits:
        own = next((one for one in statements if one.passage_id == hit.passage.id), None)
        newest = own and _newest_alike(own, statements)
        if newest:
            updated.append(replace(hit, passage=passages_around([newest], store)[0], reasons={}))
        if keep_old or not (own and newest) or _cosine(own, newest) < _SAME_THING:
            updated.append(hit)
    return updated


def passages_around(statements: Sequence[Statement], store: Store) -> list[Passage]:
    """Each statement with a little of the text around it, which may say who "she" is."""
    passages = {passage.id: passage for passage in store.passages.get(one.passage_id for one in statements)}
    return [_narrowed(passages[statement.passage_id], statement) for statement in statements]


def _newest_alike(statement: Statement, others: Sequence[Statement]) -> Statement | None:
    """On a subject that the user often speaks of, a statement has to be more alike than the rest are."""
    cosines = {other: _cosine(other, statement) for other in others}
    crowd = heapq.nlargest(_CROWD, (cosine for cosine in cosines.values() if cosine < _SAME_THING))
    least = max(_SAME_SUBJECT, crowd[-1] + _ABOVE_THE_CROWD if len(crowd) == _CROWD else 0)
    later = (other for other in others if other.said_at > statement.said_at and cosines[other] >= least)
    return max(later, key=lambda other: other.said_at, default=None)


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
