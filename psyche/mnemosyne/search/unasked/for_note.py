"""Gathers the memories for a note: answers to the message, statements that bear on it, and looking back."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from psyche.mnemosyne.database.statements import Statement
from psyche.mnemosyne.search.documents.search import DocumentSearch
from psyche.mnemosyne.search.intent import UNKNOWN
from psyche.mnemosyne.search.prefer_current import mark_outdated, prefer_current, without_repeats
from psyche.mnemosyne.search.query import Query
from psyche.mnemosyne.search.ranking import Ranked, is_short_question
from psyche.mnemosyne.search.recall import Recall
from psyche.mnemosyne.search.unasked.association import associate, with_newer
from psyche.mnemosyne.search.unasked.looking_back import Review
from psyche.mnemosyne.search.unasked.statement_index import StatementIndex
from psyche.mnemosyne.store.store import Store
from psyche.types.messages import EVERYTHING, Clock, Dream, Excerpt, MemoryFilter

_CANDIDATES, _FILTERED_CANDIDATES = 60, 500
_MOST_ANSWERS, _MOST_STATEMENTS, _MOST_IN_ALL = 30, 9, 50
_LEAST_SHARE, _GREATEST_SHARE = 0.1, 0.8
"""Of a note's places, for answers. Statements have the rest, and either takes what the other leaves."""
_PLAINLY_ASKS = 0.9
"""High, since losing "is coffee bad now I'm pregnant?" would be worse than wasting a place."""


@dataclass(frozen=True)
class Recollection:
    excerpts: list[Excerpt]
    """The most needed come first. There may be more than a note can hold."""
    dreams: tuple[Dream, ...] = ()
    looks_back: bool = False
    documents: Sequence[Excerpt] = ()
    """Passages, the most needed first. They have room of their own in a note."""


@dataclass(frozen=True)
class NoteRecall:
    store: Store
    recall: Recall
    statement_index: StatementIndex | None
    documents: DocumentSearch
    clock: Clock

    async def recollect(
        self,
        text: str,
        *,
        visible: Collection[str] = (),
        noted: Collection[str] = (),
        previous: str = "",
        wanted: MemoryFilter = EVERYTHING,
        looks_ahead: bool = False,
    ) -> Recollection:
        """`previous` is the user's last message, and `visible` has the ids of what the model can see already.

        Of those, the ones `noted` beside an earlier message still take their places among the statements.
        Otherwise each turn on one subject would bring a note of ever weaker ones. A message that
        `looks_ahead` gets no recap, though "what's on this week?" sounds like a request for one.
        """
        store, recall = self.store, self.recall
        visible = recall.with_their_facts(visible)
        query = recall.understand(text, visible, previous)
        (query, answers), scores = await asyncio.gather(
            recall.rank(query, _MOST_ANSWERS, visible, wanted), self._statement_scores(query, wanted)
        )
        if query.is_small_talk:
            return Recollection([])

        statements = self._usable_statements(scores, visible - recall.with_their_facts(noted), wanted)
        found = _share_places(
            answers=[hit for hit in answers if hit.relevant],
            statements=self._bearing_on(query, statements, scores),
            asked=query.intent.asks_of_the_past,
        )
        found = with_newer(found, statements, store, keep_old=query.looks_back)
        kind = None if looks_ahead else query.intent.looking_back
        if kind == "dream":
            found = found[:1]
        elif kind:
            review = Review(store, self.statement_index, query, wanted, self.clock())
            reviewed = [Ranked(passage, {}, relevant=True) for passage in await review.passages(kind)]
            # The best answer stays first, in case the message only resembles a request to look back.
            found = [*found[:1], *reviewed, *found[1:]]
            if kind == "recap" and query.span:
                found = [hit for hit in found if query.covers(hit.passage.created_at)]

        found = recall.passing(_once_each(found), visible, wanted)[:_MOST_IN_ALL]
        found = mark_outdated(self._without_old_questions(found, query), store)
        found = _without_echoes(without_repeats(hit for hit in found if hit.relevant), query)
        told = (hit for hit in found if hit.passage.role != "assistant" and "?" not in hit.passage.text)
        passages = await self.documents.for_note(
            query, wanted, max((hit.closeness for hit in told), default=0)
        )
        return Recollection(
            excerpts=[hit.excerpt for hit in recall.hits(found)],
            dreams=self._last_dream(wanted) if kind == "dream" else (),
            looks_back=kind is not None,
            documents=passages if kind != "dream" else (),
        )

    async def _statement_scores(self, query: Query, wanted: MemoryFilter) -> dict[int, float]:
        count = _CANDIDATES if wanted == EVERYTHING else _FILTERED_CANDIDATES
        return await self.statement_index.bearing_on(query.text, count) if self.statement_index else {}

    def _usable_statements(
        self, scores: dict[int, float], excluded: Collection[str], wanted: MemoryFilter
    ) -> list[Statement]:
        statements = [one for one in self.store.statements.get(scores) if one.memory_id not in excluded]
        if wanted == EVERYTHING:
            return statements
        passing = set(self.store.memories.passing(wanted, among=[one.memory_id for one in statements]))
        return [one for one in statements if one.memory_id in passing][:_CANDIDATES]

    def _bearing_on(
        self, query: Query, statements: list[Statement], scores: dict[int, float]
    ) -> list[Ranked]:
        hits = prefer_current(associate(statements, scores, query.intent, self.store), query, self.store)
        return without_repeats(hit for hit in hits if hit.relevant)[:_MOST_STATEMENTS]

    def _without_old_questions(self, hits: Sequence[Ranked], query: Query) -> list[Ranked]:
        """A question such as "What am I allergic to?" has the words of a statement, and tells nothing."""
        questions = {hit.passage.id: hit.passage.text for hit in hits if is_short_question(hit.passage)}
        intents = self.recall.similarity.intents(questions)
        empty = {
            id_
            for id_, text in questions.items()
            if query.repeats(text) or intents.get(id_, UNKNOWN).asks_of_the_past >= _PLAINLY_ASKS
        }
        return [hit for hit in hits if hit.passage.id not in empty]

    def _last_dream(self, wanted: MemoryFilter) -> tuple[Dream, ...]:
        """Dreams are made of every persona's memories, so one that keeps to its own is told of none."""
        dream = None if wanted.persona else self.store.dream_journal.last_dream()
        return (dream,) if dream else ()


def _share_places(answers: Sequence[Ranked], statements: Sequence[Ranked], asked: float) -> list[Ranked]:
    """Merges the lists. The likelier that an answer was asked for, the more early places answers get."""
    share = min(max(asked, _LEAST_SHARE), _GREATEST_SHARE)
    claims = [(place / share, hit) for place, hit in enumerate(answers, 1)]
    claims += [(place / (1 - share), hit) for place, hit in enumerate(statements, 1)]
    return [hit for _, hit in sorted(claims, key=lambda claim: claim[0])]


def _once_each(hits: Sequence[Ranked]) -> list[Ranked]:
    first: dict[str, Ranked] = {}
    for hit in hits:
        first.setdefault(hit.passage.memory_id, hit)
    return list(first.values())


def _without_echoes(hits: Sequence[Ranked], query: Query) -> list[Ranked]:
    """Leaves out a reply whose source is here too, unless the user is asking what Psyche said."""
    told = {hit.passage.memory_id for hit in hits if hit.passage.role != "assistant"}
    told |= {id_ for hit in hits if hit.passage.kind == "fact" for id_ in hit.passage.sources.split()}
    return [
        hit
        for hit in hits
        if hit.passage.role != "assistant" or query.about_you or told.isdisjoint(hit.passage.sources.split())
    ]
