"""Finding the passages of documents that bear on a message."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from psyche.batches import in_batches, let_others_run
from psyche.mnemosyne.search.documents import ranking
from psyche.mnemosyne.search.documents.ranking import Candidate, Ranked
from psyche.mnemosyne.search.documents.vectors import DocumentVectors, as_rows
from psyche.mnemosyne.search.index import Index
from psyche.mnemosyne.search.query import Query
from psyche.mnemosyne.store.store import Store
from psyche.types.messages import EVERYTHING, Excerpt, Hit, MemoryFilter

_CANDIDATES, _FILTERED_CANDIDATES = 60, 400
_MAX_SEARCH_TERMS = 10
_MOST_IN_A_NOTE = 16
_ENTRIES_AT_ONCE = 500
_MOST_EMBEDDED_AT_ONCE = 150
"""Of a long text's passages, while the user waits. Those that share words with the request go first."""


@dataclass(frozen=True)
class DocumentSearch:
    store: Store
    index: Index | None
    vectors: DocumentVectors

    async def search(self, query: Query, count: int, wanted: MemoryFilter = EVERYTHING) -> list[Hit]:
        """The best passage of each of the best documents."""
        return self._hits(ranking.best_of_each(await self.rank(query, wanted, searching=True))[:count])

    async def for_note(self, query: Query, wanted: MemoryFilter, said: float) -> list[Excerpt]:
        """The most needed come first. `said` is the closeness of the best answer that the user has given."""
        ids = [hit.passage_id for hit in await self.rank(query, wanted, said) if hit.relevant][
            :_MOST_IN_A_NOTE
        ]
        if not ids:
            return []
        # The steps of a recipe, say, share no words with the question that its first lines answer.
        return self.excerpts([*ids, *self.store.documents.beside(ids[0], 2)])

    async def within(self, query: Query, document_ids: Sequence[str], *, asked: bool) -> list[Excerpt]:
        """The best passages of a conversation's long texts. Any will do if the user has `asked` of them."""
        table = self.store.document_index
        numbers = table.numbers(document_ids)
        if asked:
            matching = list(table.matching(query.terms, _MOST_EMBEDDED_AT_ONCE, numbers))
            await self.vectors.embed_now(
                table, list(dict.fromkeys(matching + numbers))[:_MOST_EMBEDDED_AT_ONCE]
            )
        query, candidates = await self._gather(query, _CANDIDATES, among=numbers)
        ranked = ranking.rank(candidates, query)
        ids = [hit.passage_id for hit in ranked if hit.relevant or asked][:_CANDIDATES]
        # A passage is seldom understood without its neighbours, so the best bring theirs.
        around = [[id_, *self.store.documents.beside(id_, 1)] for id_ in ids[:3]]
        if asked:
            return self.excerpts([*ids[:3], *(id_ for group in around for id_ in group), *ids[3:]])
        return self.excerpts([*ids[:3], *(around[0] if around else ()), *ids[3:_MOST_IN_A_NOTE]])

    async def rank(
        self, query: Query, wanted: MemoryFilter = EVERYTHING, said: float = 0, *, searching: bool = False
    ) -> list[Ranked]:
        documents = self.store.documents
        if not documents.any_stored() or wanted.kind not in (None, "document"):
            return []
        await self.vectors.until_loaded()
        if replace(wanted, kind=None) == EVERYTHING:
            query, candidates = await self._gather(query, _CANDIDATES)
        elif passing := documents.passing(wanted, _FILTERED_CANDIDATES):
            # The passages that pass a narrow filter may be far down every list of matches.
            extra = self.store.document_index.numbers_of(passing)
            query, candidates = await self._gather(query, _FILTERED_CANDIDATES, extra=extra)
            allowed = set(documents.passing(wanted, among=[one.entry.passage_id for one in candidates]))
            candidates = [one for one in candidates if one.entry.passage_id in allowed]
        else:
            return []
        return ranking.rank(candidates, query, said, searching=searching)

    async def _gather(
        self, query: Query, limit: int, *, among: Collection[int] | None = None, extra: Collection[int] = ()
    ) -> tuple[Query, list[Candidate]]:
        """Returns the query with its intent, and the passages that match it by meaning, words or day."""
        table, index = self.store.document_index, self.index
        holders = {}
        for term in query.terms:
            holders[term] = set(table.holding(term))
            await let_others_run()
        rarest = sorted(filter(holders.get, holders), key=lambda term: len(holders[term]))
        scores = table.matching(rarest[:_MAX_SEARCH_TERMS], limit, among)
        numbers = {*scores, *extra, *(among or ())}
        if query.span and among is None:
            numbers.update(table.during(*query.span, _FILTERED_CANDIDATES))

        closeness: dict[int, float] = {}
        nearest = await index.nearest(query.text, 1) if index else None
        vector = np.frombuffer(nearest.vector, "<f4") if nearest else None
        if vector is not None and among is None:
            numbers.update(await self.vectors.nearest(vector, limit))
        entries = []
        async for some in in_batches(numbers, _ENTRIES_AT_ONCE):
            entries += table.entries(some, index.embedder if index else "")
        if vector is not None and index:
            query = replace(query, intent=index.intents(vector[None])[0])
            if stored := {entry.number: entry.vector for entry in entries if entry.vector}:
                cosines = (as_rows(stored.values()) * vector).sum(axis=1)
                closeness = dict(zip(stored, (cosines / index.traits.related).tolist(), strict=True))

        size, best = table.size(), max(scores.values(), default=1.0)
        rarity = {term: math.log((size + 1) / (len(found) + 0.5)) for term, found in holders.items()}
        coverage = dict.fromkeys(numbers, 0.0)
        for term, found in holders.items():
            for number in found & numbers:
                coverage[number] += rarity[term] / sum(rarity.values())
        candidates = [
            Candidate(
                entry=entry,
                closeness=closeness.get(entry.number),
                keywords=scores.get(entry.number, 0) / best,
                coverage=coverage[entry.number],
            )
            for entry in entries
        ]
        return query, candidates

    def _hits(self, ranked: Sequence[Ranked]) -> list[Hit]:
        excerpts = {one.memory.id: one for one in self.excerpts([hit.passage_id for hit in ranked])}
        return [
            Hit(excerpts[hit.passage_id], hit.score, hit.relevant, hit.reasons)
            for hit in ranked
            if hit.passage_id in excerpts
        ]

    def excerpts(self, passage_ids: Sequence[str]) -> list[Excerpt]:
        memories = self.store.memories.get(passage_ids).values()
        return [Excerpt(memory, 0, len(memory.text)) for memory in memories]
