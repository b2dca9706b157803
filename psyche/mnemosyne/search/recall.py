"""Finding memories: gathering candidates by meaning, keyword and time, for `ranking` to judge."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from psyche.batches import let_others_run
from psyche.mnemosyne.search import prefer_current, ranking
from psyche.mnemosyne.search.index import Index
from psyche.mnemosyne.search.index_worker.requests import Neighbours
from psyche.mnemosyne.search.intent import UNKNOWN
from psyche.mnemosyne.search.query import Query, understand, with_synonyms
from psyche.mnemosyne.search.ranking import Candidate, Ranked
from psyche.mnemosyne.search.similarity import Similarity
from psyche.mnemosyne.store.store import Store
from psyche.types.messages import EVERYTHING, Annotation, Clock, Excerpt, Hit, Memory, MemoryFilter

_CANDIDATES = 100
_FILTERED_CANDIDATES = 500
_WITH_NEIGHBOURS = 15
"""How many of the strongest matches bring in the messages around them as candidates."""
_MAX_SEARCH_TERMS = 10
_SMALL_STORE_BASELINE = 0.5


class Recall:
    def __init__(self, store: Store, index: Index | None, clock: Clock, *, feelings: bool = True) -> None:
        self._feelings = feelings
        self._store = store
        self._index = index
        self._clock = clock
        self.similarity = Similarity(store, index)

    async def search(
        self,
        text: str,
        count: int,
        exclude: Collection[str] = (),
        previous: str = "",
        wanted: MemoryFilter = EVERYTHING,
    ) -> list[Hit]:
        """Returns the memories that best match a text. Changes nothing, and never waits for the index to
        start.
        """
        exclude = self.with_their_facts(exclude)
        _, ranked = await self.rank(self.understand(text, exclude, previous), count, exclude, wanted)
        return self.hits(ranked)

    def with_their_facts(self, ids: Collection[str]) -> set[str]:
        """A fact adds nothing while the model can see the message that it came from."""
        return {*ids, *(fact_id for id_ in ids for fact_id in self._store.facts.made_from(id_))}

    def understand(self, text: str, exclude: Collection[str], previous: str) -> Query:
        store = self._store
        query = understand(text, store.messages.speakers(), self._clock(), previous)
        if query.last_time and not query.span:
            query = replace(query, span=store.episodes.last_span(exclude))
        return with_synonyms(query, store.entities.synonyms())

    async def rank(
        self, query: Query, count: int, exclude: Collection[str], wanted: MemoryFilter
    ) -> tuple[Query, list[Ranked]]:
        """Returns the query with its intent, and the best passages, one for each memory."""
        store, now = self._store, self._clock()
        limit, extra = max(_CANDIDATES, 3 * count), set[int]()
        # The memories that pass a narrow filter may be far down every list of matches.
        if wanted != EVERYTHING:
            limit = max(limit, _FILTERED_CANDIDATES)
            extra |= store.passages.of(store.memories.passing(wanted, _FILTERED_CANDIDATES))
        if query.span:
            extra.update(store.passages.during(*query.span, 3 * _CANDIDATES))
        excluded = store.passages.of(exclude)
        nearest = await self._index.nearest(query.text, limit + len(excluded)) if self._index else None
        if nearest and self._index:
            query = replace(query, intent=self._index.intents(np.frombuffer(nearest.vector, "<f4")[None])[0])
        candidates, baseline = await self._gather(query, nearest, limit + len(excluded), extra, excluded)
        ranked = prefer_current.prefer_current(ranking.rank(candidates, query, baseline, now), query, store)
        return query, prefer_current.without_repeats(self.passing(ranked, exclude, wanted))[:count]

    def passing(
        self, ranked: Sequence[Ranked], exclude: Collection[str], wanted: MemoryFilter
    ) -> list[Ranked]:
        ids = {hit.passage.memory_id for hit in ranked}.difference(exclude)
        if wanted != EVERYTHING:
            ids = set(self._store.memories.passing(wanted, among=ids))
        return [hit for hit in ranked if hit.passage.memory_id in ids]

    def hits(self, ranked: Sequence[Ranked]) -> list[Hit]:
        memories = self._store.memories.get(hit.passage.memory_id for hit in ranked)
        return [
            Hit(self._excerpt(memory, hit), hit.score, hit.relevant, hit.reasons)
            for hit in ranked
            if (memory := memories.get(hit.passage.memory_id))
        ]

    def _excerpt(self, memory: Memory, hit: Ranked) -> Excerpt:
        appraisal = memory.appraisal if self._feelings and memory.role == "user" else None
        user_emotion = appraisal.primary if appraisal and appraisal.charged else None
        annotation: Annotation | None = "outdated" if prefer_current.OUTDATED in hit.reasons else None
        return Excerpt(memory, hit.passage.start, hit.passage.stop, user_emotion, annotation)

    async def _gather(
        self, query: Query, nearest: Neighbours | None, limit: int, extra: set[int], excluded: frozenset[int]
    ) -> tuple[list[Candidate], float]:
        """Returns the candidates, and the baseline: the closeness that passages reach by chance."""
        passages = self._store.passages
        near = nearest.passage_ids if nearest else ()
        search_terms = (
            query.terms
            if len(query.terms) <= _MAX_SEARCH_TERMS
            else await passages.rarest(query.terms, _MAX_SEARCH_TERMS)
        )
        scores = {id_: s for id_, s in passages.matching(search_terms, limit).items() if id_ not in excluded}
        ids = {*scores, *near, *extra} - excluded
        await let_others_run()

        closeness = self.similarity.closeness(nearest, ids)
        nearest_closeness = [closeness[id_] for id_ in near if id_ in closeness][:_CANDIDATES]
        if len(nearest_closeness) >= _CANDIDATES // 2:
            baseline = min(nearest_closeness)
        else:
            baseline = _SMALL_STORE_BASELINE if nearest else 0.0
        best = max(scores.values(), default=1.0)
        strongest = sorted(
            ids, key=lambda id_: closeness.get(id_, 0) + scores.get(id_, 0) / best, reverse=True
        )
        neighbours = (
            passages.around(strongest[:_WITH_NEIGHBOURS], ranking.NEIGHBOUR_DISTANCE) - ids - excluded
        )
        closeness |= self.similarity.closeness(nearest, neighbours)
        coverage, terms = await self._coverage(query, ids | neighbours)
        intents = self.similarity.intents(ids | neighbours) if nearest else {}
        candidates = [
            Candidate(
                passage=p,
                closeness=closeness.get(p.id),
                keywords=scores.get(p.id, 0) / best,
                coverage=coverage[p.id],
                terms=terms[p.id],
                intent=intents.get(p.id, UNKNOWN),
            )
            for p in passages.get(ids | neighbours)
        ]
        return candidates, baseline

    async def _coverage(self, query: Query, ids: set[int]) -> tuple[dict[int, float], dict[int, float]]:
        """Returns the share of the query's terms in each passage: weighted by rarity, and unweighted."""
        total = self._store.vectors.last_id()
        weighted, plain, total_rarity = dict.fromkeys(ids, 0.0), Counter[int](), 0.0
        for term in query.terms:
            await let_others_run()
            holders, frequency = self._store.passages.holding(term, ids)
            rarity = math.log((total + 1) / (frequency + 0.5))
            total_rarity += rarity
            plain.update(holders)
            for id_ in holders:
                weighted[id_] += rarity
        size = max(len(query.terms), 1)
        by_rarity = {id_: weighted[id_] / (total_rarity or 1) for id_ in ids}
        by_count = {id_: plain[id_] / size for id_ in ids}
        return by_rarity, by_count
