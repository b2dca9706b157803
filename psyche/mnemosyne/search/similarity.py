"""Measures how similar a text is to stored memories, or to a category."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from psyche.mnemosyne import keywords
from psyche.mnemosyne.english import subjects
from psyche.mnemosyne.search.index import Index
from psyche.mnemosyne.search.index_worker.requests import Neighbours
from psyche.mnemosyne.search.intent import Intent
from psyche.mnemosyne.search.query import abridged
from psyche.mnemosyne.store.store import Store
from psyche.types.knowledge import Category

_NOVELTY_TERMS = 6
_NOVELTY_NEIGHBOURS = 3
_MIN_ALIKE_CLOSENESS = 1.6
_MIN_ALIKE_OVERLAP = 0.3
_SAME_COSINE = 0.85
_MIN_SIMILARITY = 0.35
"""Roughly the similarity that chance gives in a full store. Without this lower bound, everything said to a
new store would be wholly novel.
"""


class Similarity:
    def __init__(self, store: Store, index: Index | None) -> None:
        self._store = store
        self._index = index
        self._category_vectors: list[NDArray[np.float32]] = []

    async def similar_memories(self, text: str, count: int) -> list[str]:
        """Returns the ids of the memories that are most plainly about the same thing as a text."""
        passages = self._store.passages
        if self._index and (nearest := await self._index.nearest(abridged(text), count)):
            closeness = self.closeness(nearest, nearest.passage_ids)
            return [
                p.memory_id
                for p in passages.get(id_ for id_, near in closeness.items() if near >= _MIN_ALIKE_CLOSENESS)
            ]
        found = passages.get(passages.matching(keywords.terms(text), count))
        return [
            passage.memory_id
            for passage in found
            if keywords.overlap(text, passage.text) >= _MIN_ALIKE_OVERLAP
        ]

    async def category_scores(self, text: str) -> dict[Category, float]:
        """Returns how near a text is to each category's meaning, or nothing if the index is unavailable."""
        vectors = []
        for one in (abridged(text), *(() if self._category_vectors else subjects.MEANINGS.values())):
            if not (self._index and (found := await self._index.nearest(one, 1))):
                return {}
            vectors.append(np.frombuffer(found.vector, "<f4"))
        if not self._category_vectors:
            centred = np.array(vectors[1:]) - np.mean(vectors[1:], axis=0)
            self._category_vectors = list(centred / np.linalg.norm(centred, axis=1, keepdims=True))
        return {
            name: float(vectors[0] @ meaning)
            for name, meaning in zip(subjects.MEANINGS, self._category_vectors, strict=True)
        }

    async def embed_with_novelty(
        self, text: str, itself: str = ""
    ) -> tuple[NDArray[np.float32] | None, float]:
        """Returns a text's vector, if available, and its novelty: how far it is from every other memory."""
        passages, text = self._store.passages, abridged(text)
        own = passages.of([itself])
        if self._index and (nearest := await self._index.nearest(text, _NOVELTY_NEIGHBOURS + len(own))):
            closeness = max(self.closeness(nearest, set(nearest.passage_ids) - own).values(), default=0)
            similarity = closeness * self._index.traits.related / _SAME_COSINE
            return np.frombuffer(nearest.vector, "<f4"), _novelty(similarity)
        terms = await passages.rarest(keywords.terms(text), _NOVELTY_TERMS)
        alike = passages.get(passages.matching(terms, _NOVELTY_NEIGHBOURS + len(own)).keys() - own)
        return None, _novelty(max((keywords.overlap(text, passage.text) for passage in alike), default=0))

    def closeness(self, query: Neighbours | None, ids: Collection[int]) -> dict[int, float]:
        """Returns each passage's closeness to a query: 0 if unrelated and 1 if just related, for any
        embedder.

        The store's own vectors are used, so a damaged index can miss a passage but not misjudge one.
        """
        if not (query and self._index and (stored := self._store.vectors.get(self._index.embedder, ids))):
            return {}
        cosines = (self._index.centred(stored.values()) * np.frombuffer(query.vector, "<f4")).sum(axis=1)
        return dict(zip(stored, (cosines / self._index.traits.related).tolist(), strict=True))

    def intents(self, ids: Collection[int]) -> dict[int, Intent]:
        """Returns what each of these passages was doing, for those that have been embedded."""
        if not (self._index and self._index.is_calibrated):
            return {}
        if not (stored := self._store.vectors.get(self._index.embedder, ids)):
            return {}
        return dict(zip(stored, self._index.intents(self._index.centred(stored.values())), strict=True))


def _novelty(similarity: float) -> float:
    return 1 - min(max(similarity, _MIN_SIMILARITY), 1)
