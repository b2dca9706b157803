"""Finding memories, by meaning and by keyword."""

from collections.abc import Collection

import numpy as np

from psyche.messages import Excerpt, Hit
from psyche.mnemosyne import keywords
from psyche.mnemosyne.index import Index
from psyche.mnemosyne.ranking import Candidate, rank
from psyche.mnemosyne.store import Store

_CANDIDATES = 50
_QUERY_CHARACTERS = 2000


class Recall:
    def __init__(self, store: Store, index: Index | None) -> None:
        self._store = store
        self._index = index

    async def search(self, query: str, count: int, exclude: Collection[str] = ()) -> list[Hit]:
        """Changes nothing, and never waits for the index to start."""
        passages = self._store.passages
        query = _ends(query)
        excluded = passages.of(exclude)
        wanted = max(_CANDIDATES, 4 * count) + len(excluded)
        nearest = await self._index.nearest(query, wanted) if self._index else None
        terms = keywords.terms(query)
        scores = {
            id_: score for id_, score in passages.matching(terms, wanted).items() if id_ not in excluded
        }
        ids = {*scores, *(nearest.passage_ids if nearest else ())} - excluded

        closeness = self._closeness(nearest.vector, ids) if nearest else {}
        held = passages.terms_held(terms, ids)
        best = max(scores.values(), default=1.0)
        found = passages.get(ids)
        memories = self._store.memories.get(passage.memory_id for passage in found)
        hits = rank(
            Candidate(
                Excerpt(memories[passage.memory_id], passage.start, passage.stop),
                closeness=closeness.get(passage.id),
                keywords=scores.get(passage.id, 0) / best,
                coverage=held[passage.id] / max(len(terms), 1),
            )
            for passage in found
        )
        # "Thanks" is close in meaning to every earlier "thanks", and calls for none of them.
        return hits[:count] if terms else [Hit(hit.excerpt, hit.score, False) for hit in hits[:count]]

    def _closeness(self, query: bytes, ids: Collection[int]) -> dict[int, float]:
        """From the store's own vectors, so a damaged index can miss a passage but not misjudge one."""
        assert self._index is not None
        target = np.frombuffer(query, "<f4")
        return {
            id_: self._index.profile.closeness(float(np.frombuffer(vector, "<f4") @ target))
            for id_, vector in self._store.vectors.get(self._index.embedder, ids).items()
        }


def _ends(query: str) -> str:
    """What a long paste is about is said at its start or its end."""
    half = _QUERY_CHARACTERS // 2
    return query if len(query) <= _QUERY_CHARACTERS else f"{query[:half]}\n{query[-half:]}"
