"""The mind's operations on what it remembers. `psyche.clients.client.MemoryClient` describes each."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import replace
from datetime import date
from pathlib import Path

from psyche.learning import link_entities, reconcile
from psyche.mnemosyne.english.evidence import LONGEST_SENTENCE
from psyche.mnemosyne.facts.claim import SAID, Claim
from psyche.mnemosyne.keywords import overlap
from psyche.mnemosyne.search.index import Index
from psyche.mnemosyne.search.recall import Recall
from psyche.mnemosyne.store.operation_log import BY_AN_AGENT, BY_SLEEP, BY_THE_USER
from psyche.mnemosyne.store.store import Store
from psyche.text import one_line, well_formed
from psyche.types.completions import Embeddings
from psyche.types.errors import ConfigError, InputError
from psyche.types.events import ImportProgress
from psyche.types.knowledge import Action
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

_OFFERED = 8
_TAG_CHARACTERS = 100


class MemoryOperations:
    def __init__(
        self,
        store: Store,
        index: Index | None,
        recall: Recall,
        clock: Clock,
        erasing: Callable[[], AbstractAsyncContextManager[None]],
    ) -> None:
        """Inside `erasing`, nothing else is using a memory, and after it the model holds none."""
        self._store = store
        self._index = index
        self._clock = clock
        self._erasing = erasing
        self._pruned_on: date | None = None
        self.recall = recall

    def refresh_index(self) -> None:
        if self._index:
            self._index.refresh()

    async def wait_for_index(self, *, even_if_empty: bool = False) -> None:
        if self._index and (even_if_empty or self._store.vectors.last_id()):
            await self._index.settle()

    async def reindex(self) -> None:
        if self._index:
            await self._index.discard()

    async def counts(self) -> StoreCounts:
        return self._store.counts()

    async def search(self, query: str, count: int, wanted: MemoryFilter = EVERYTHING) -> list[Hit]:
        return await self.recall.search(well_formed(query), count, wanted=wanted) if query.strip() else []

    async def latest(self, wanted: MemoryFilter, count: int | None = None) -> list[Memory]:
        return self._store.memories.latest(wanted, count)

    async def these(self, ids: Sequence[str]) -> list[Memory]:
        return list(self._store.memories.get(ids).values())

    async def get(self, memory_id: str) -> Memory:
        for memory in await self.these([self._whole(memory_id)]):
            return memory
        raise InputError(
            "That is a dream, a title or a discarded message. It is never recalled, but can be forgotten."
        )

    async def add(self, text: str, *, pinned: bool = False, persona: str = DEFAULT_PERSONA) -> Memory:
        store, claim = self._store, Claim.written(_acceptable(text), self._clock(), persona)
        with store.transaction():
            fact_id = reconcile.reconcile(store, claim, reconcile.neighbours(store, claim), self._clock())
            store.memories.pin(fact_id, pinned)
        self.refresh_index()
        return await self.get(fact_id)

    async def add_for_agent(self, text: str, importance: float, tags: Sequence[str]) -> Memory:
        labels = tuple(
            dict.fromkeys(filter(None, (one_line(well_formed(tag), _TAG_CHARACTERS) for tag in tags)))
        )
        claim = Claim(_acceptable(text), "fact", self._clock(), SAID, importance, author="agent", tags=labels)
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
        return self._store.forget_candidates.of(self._whole(memory_id))

    async def forget_candidates_for_text(self, text: str) -> list[ForgetCandidate]:
        exact = self._store.forget_candidates.holding(well_formed(text).strip())
        near = [hit.excerpt for hit in await self.search(text, _OFFERED) if hit.relevant]
        if not exact and near and overlap(near[0].text, text):
            exact = [
                replace(self._store.forget_candidates.get(near[0].memory.id), reason="is the closest match")
            ]
        around = [
            candidate
            for meant in exact[:_OFFERED]
            for candidate in self._store.forget_candidates.of(meant.id, text)
        ]
        found = [
            *exact,
            *sorted(around, key=lambda candidate: not candidate.likely),
            *(
                replace(
                    self._store.forget_candidates.get(e.memory.id), reason="is on the subject", likely=False
                )
                for e in near
            ),
        ]
        first: dict[str, ForgetCandidate] = {}
        return [candidate for candidate in found if first.setdefault(candidate.id, candidate) is candidate]

    async def edit(self, memory_id: str, text: str) -> None:
        memory, text = await self.get(memory_id), _acceptable(text)
        await self._erase(lambda: self._store.eraser.rewrite(memory.id, text))
        if memory.belief and len(text) <= LONGEST_SENTENCE:
            link_entities.link_entities(self._store.entities, text, text, memory.id, "")
        self._record("edit", [memory.id])

    async def forget(self, ids: Sequence[str]) -> None:
        await self._erase(lambda: self._store.eraser.forget(ids))
        self._record("forget", [])

    async def wipe(self) -> None:
        await self._erase(self._store.eraser.wipe)

    async def prune(self) -> None:
        """At most once a day."""
        now = self._clock()
        if self._pruned_on != now.date():
            self._pruned_on = now.date()
            if self._store.eraser.prune(now):
                self._store.operation_log.record("prune", [], BY_SLEEP, now)
                await self._erase(lambda: None)

    async def import_file(self, path: Path) -> AsyncGenerator[ImportProgress]:
        async with aclosing(self._store.transfer.import_file(path, self._clock())) as batches:
            async for batch in batches:
                self.refresh_index()
                yield batch

    async def export(self) -> AsyncGenerator[str]:
        for line in self._store.transfer.lines():
            yield line

    def _record(self, action: Action, subjects: Sequence[str]) -> None:
        self._store.operation_log.record(action, subjects, BY_THE_USER, self._clock())

    def _whole(self, memory_id: str) -> str:
        return self._store.memories.whole_id(well_formed(memory_id))

    async def _erase(self, change: Callable[[], object]) -> None:
        async with self._erasing():
            try:
                change()
            finally:
                await self.reindex()  # Chroma keeps deleted vectors in its files.


def _acceptable(text: str) -> str:
    if not text.strip():
        raise InputError("There is nothing to remember in empty text.")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise InputError(f"That is over {MAX_MESSAGE_CHARACTERS:,} characters. Give it in parts.")
    return well_formed(text)
