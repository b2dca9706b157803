"""The mind's operations on what it remembers. `psyche.clients.client.MemoryClient` describes each."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from psyche.batches import in_batches, let_others_run
from psyche.learning import compare, reconcile
from psyche.mind.erasing import Change
from psyche.mind.operations.documents import DocumentOperations
from psyche.mnemosyne import keywords
from psyche.mnemosyne.facts.claim import SAID, Claim
from psyche.mnemosyne.forgetting import eraser
from psyche.mnemosyne.forgetting.candidates import ForgetCandidates
from psyche.mnemosyne.search.documents.ranking import merged
from psyche.mnemosyne.search.documents.search import DocumentSearch
from psyche.mnemosyne.search.index import Index
from psyche.mnemosyne.search.recall import Recall
from psyche.mnemosyne.search.unasked.statement_index import StatementIndex
from psyche.mnemosyne.store.operation_log import BY_AN_AGENT, BY_SLEEP, BY_THE_USER
from psyche.mnemosyne.store.store import Store
from psyche.mnemosyne.transfer import transfer
from psyche.mnemosyne.transfer.importer import Importer
from psyche.text import one_line, well_formed
from psyche.types.completions import Embeddings
from psyche.types.errors import ConfigError, InputError, StoreError
from psyche.types.events import ImportProgress
from psyche.types.knowledge import Action, Trust
from psyche.types.messages import (
    DEFAULT_PERSONA,
    EVERYTHING,
    MAX_MESSAGE_CHARACTERS,
    Clock,
    ForgetCandidate,
    Hit,
    Memory,
    MemoryFilter,
)
from psyche.types.status import StoreCounts

_MAX_MATCHES = 8
_WIDE_MATCH = 20
"""Words that are in more records than this are unlikely to name one thing, so nothing is ticked."""
_TAG_CHARACTERS = 100


class MemoryOperations:
    def __init__(
        self,
        store: Store,
        index: Index | None,
        statement_index: StatementIndex | None,
        recall: Recall,
        document_search: DocumentSearch,
        documents: DocumentOperations,
        clock: Clock,
        erase: Callable[[Change], Awaitable[None]],
        facts_changing: Callable[[], None],
    ) -> None:
        self._store = store
        self._index = index
        self._indexes = [one for one in (index, statement_index) if one]
        self._document_search = document_search
        self._documents = documents
        self._clock = clock
        self._erase = erase
        self._facts_changing = facts_changing
        self._candidates = ForgetCandidates(store)
        self._catching_up: asyncio.Task[None] | None = None
        self._pruned_on: date | None = None
        self._has_past = self._has_memories()
        self.recall = recall

    def start_index(self) -> None:
        for index in self._indexes:
            index.start()
        self.refresh_index()
        self._documents.look_soon()

    def refresh_index(self) -> None:
        """Says that memories were added, which search then takes in without holding anything up."""
        if self._store.passages.behind and (self._catching_up is None or self._catching_up.done()):
            self._catching_up = asyncio.create_task(self._catch_up())
        for index in self._indexes:
            index.refresh()

    async def close(self) -> None:
        if self._catching_up:
            self._catching_up.cancel()
            await asyncio.wait([self._catching_up])

    async def wait_for_index(self, *, even_if_empty: bool = False) -> None:
        if self._store.passages.behind:
            await self._catch_up()
        if even_if_empty or self._has_memories() or self._store.folders.all():
            self.start_index()
            await self._documents.before_command()
            await asyncio.gather(*(index.wait_until_current() for index in self._indexes))

    async def wait_for_opening(self) -> None:
        """So that a message is not answered from keywords alone just after the start, or from old files."""
        if self._has_past:
            await asyncio.gather(*(index.wait_if_opening() for index in self._indexes))
        await self._documents.before_turn()

    async def reindex(self) -> None:
        await self._documents.close()
        await asyncio.gather(*(index.discard() for index in self._indexes))
        self._documents.look_soon()

    async def counts(self) -> StoreCounts:
        return self._store.counts()

    async def search(self, query: str, count: int, wanted: MemoryFilter = EVERYTHING) -> list[Hit]:
        if not (query := well_formed(query)).strip():
            return []
        said = await self.recall.search(query, count, wanted=wanted)
        if not self._store.documents.any_stored():
            return said
        understood = self.recall.understand(query, exclude=(), previous="")
        said = [hit for hit in said if wanted.kind in (None, hit.excerpt.memory.kind)]
        return merged(said, await self._document_search.search(understood, count, wanted), count)

    async def latest(self, wanted: MemoryFilter, count: int | None = None) -> list[Memory]:
        if wanted.kind == "document":
            await self._documents.read_changes()
            ids = self._store.documents.passing(wanted, count)
        else:
            ids = self._store.memories.passing(wanted, count, with_diary=False)
        await let_others_run()
        return await self.these(ids)

    async def these(self, ids: Sequence[str]) -> list[Memory]:
        memories: list[Memory] = []
        async for batch in in_batches(dict.fromkeys(ids)):
            memories += self._store.memories.get(batch).values()
        return memories

    async def get(self, memory_id: str) -> Memory:
        for memory in await self.these([self._whole_id(memory_id)]):
            return memory
        raise InputError(
            "That is a dream, a title or a discarded message. It is never recalled, but can be forgotten."
        )

    async def add(self, text: str, *, pinned: bool = False, persona: str = DEFAULT_PERSONA) -> Memory:
        store, claim = self._store, Claim.written(_validated_text(text), self._clock(), persona)
        self._facts_changing()
        with store.transaction():
            fact_id = reconcile.reconcile(store, claim, compare.identical(store, claim), self._clock())
            store.memories.pin(fact_id, pinned)
        self.refresh_index()
        return await self.get(fact_id)

    async def add_for_agent(self, text: str, importance: float, tags: Sequence[str]) -> Memory:
        labels = tuple(
            dict.fromkeys(filter(None, (one_line(well_formed(tag), _TAG_CHARACTERS) for tag in tags)))
        )
        claim = Claim(
            _validated_text(text),
            "fact",
            self._clock(),
            SAID[Trust.FULL],
            importance,
            author="agent",
            tags=labels,
        )
        with self._store.transaction():
            fact_id = self._store.facts.add(claim)
            self._store.operation_log.record("add", [fact_id], BY_AN_AGENT, self._clock())
        self.refresh_index()
        return await self.get(fact_id)

    async def embed(self, texts: Sequence[str]) -> Embeddings:
        if not self._index:
            raise ConfigError("There is no embedder while memory is off. Set `memory.enabled` to true.")
        return await self._index.embed([well_formed(text) for text in texts])

    async def pin(self, memory_id: str, pinned: bool) -> None:
        memory = await self.get(memory_id)
        if memory.pinned != pinned:
            self._store.memories.pin(memory.id, pinned)
            self._record("pin" if pinned else "unpin", [memory.id])

    async def forget_candidates(self, memory_id: str) -> list[ForgetCandidate]:
        return await self._candidates.of(self._forgotten_with(self._whole_id(memory_id)))

    async def forget_candidates_for_text(self, text: str) -> list[ForgetCandidate]:
        candidates = self._candidates
        exact = await candidates.holding(well_formed(text).strip())
        if len(exact) > _WIDE_MATCH or (len(exact) > 1 and not keywords.terms(text)):
            return [replace(match, likely=False) for match in exact]
        relevant = [hit.excerpt for hit in await self.search(text, _MAX_MATCHES) if hit.relevant]
        relevant_ids = [self._forgotten_with(excerpt.memory.id) for excerpt in relevant]
        if not exact and relevant and keywords.overlap(relevant[0].text, text):
            exact = [replace(await candidates.get(relevant_ids[0]), reason="is the closest match")]
        related = [other for match in exact[:_MAX_MATCHES] for other in await candidates.of(match.id, text)]
        on_the_subject = [
            replace(await candidates.get(id_), reason="is on the subject", likely=False)
            for id_ in relevant_ids
        ]
        offered: dict[str, ForgetCandidate] = {}
        for candidate in (*exact, *sorted(related, key=lambda other: not other.likely), *on_the_subject):
            offered.setdefault(candidate.id, candidate)
        return list(offered.values())

    async def edit(self, memory_id: str, text: str) -> None:
        memory, text = await self.get(memory_id), _validated_text(text)
        if memory.place:
            raise InputError("That is a passage of a document. Edit its file, or forget the passage.")
        await self._erase(lambda: eraser.rewrite(self._store, memory.id, text, self._clock()))

    async def forget(self, ids: Sequence[str]) -> None:
        await self._erase(lambda: eraser.forget(self._store, list(map(self._forgotten_with, ids))))
        self._record("forget", [])

    async def wipe(self) -> None:
        await self._erase(lambda: eraser.wipe(self._store))

    async def prune(self) -> None:
        """Erases trivial messages, at most once a day."""
        now = self._clock()
        if self._pruned_on != now.date():
            self._pruned_on = now.date()
            if eraser.trivia(self._store, now):
                await self._erase(lambda: eraser.prune(self._store, eraser.trivia(self._store, now)))
                self._store.operation_log.record("prune", [], BY_SLEEP, now)

    async def import_file(self, path: Path) -> AsyncGenerator[ImportProgress]:
        importer, size = Importer(self._store, self._clock()), 0
        async with aclosing(transfer.import_file(self._store, importer, path)) as batches:
            async for batch in batches:
                self.refresh_index()
                size = batch.total
                yield batch
        if importer.to_forget:
            await self.forget(list(importer.to_forget))
            yield ImportProgress(
                size, size, added=0, skipped=0, problems=(), forgotten=len(importer.to_forget)
            )

    def export(self) -> AsyncGenerator[str]:
        return transfer.export_lines(self._store)

    def _record(self, action: Action, subjects: Sequence[str]) -> None:
        self._store.operation_log.record(action, subjects, BY_THE_USER, self._clock())

    def _has_memories(self) -> bool:
        return bool(self._store.vectors.last_id()) or self._store.documents.any_stored()

    def _forgotten_with(self, record_id: str) -> str:
        """A passage of a long text can go only with the message that holds the text. Any other goes alone."""
        passage = self._store.documents.passage(record_id)
        return (passage and passage.place.message_id) or record_id

    def _whole_id(self, memory_id: str) -> str:
        return self._store.memories.whole_id(well_formed(memory_id))

    async def _catch_up(self) -> None:
        with suppress(StoreError):  # The backlog stays, and the next write reports the same fault.
            await self._store.passages.catch_up()
        for index in self._indexes:
            index.refresh()


def _validated_text(text: str) -> str:
    if not text.strip():
        raise InputError("There is nothing to remember in empty text.")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise InputError(f"That is over {MAX_MESSAGE_CHARACTERS:,} characters. Give it in parts.")
    return well_formed(text)
