"""The vectors of documents' passages: making them in the background, and finding the nearest.

Every vector is compared with the query, which takes about 10 ms for 50,000. Unlike a graph in Chroma, a
matrix needs no rebuilding when files are edited or removed.
"""

import asyncio
from collections.abc import Collection
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from psyche.batches import in_batches, let_others_run
from psyche.event_bus import EventBus
from psyche.mnemosyne.database.document_index import DocumentIndex
from psyche.mnemosyne.search.index import Index
from psyche.types.errors import StoreError

_BLOCK = 4096
_EMBED_BATCH = 4
"""The passages embedded at a time. The batch is small because a search may have to wait behind one."""
_INDEX_BATCH = 50
_MOST_STALE = 0.2
"""The share of the vectors in memory whose passages may have gone, before all are loaded again."""


class DocumentVectors:
    def __init__(self, table: DocumentIndex, index: Index | None, bus: EventBus) -> None:
        self._table = table
        self._index = index
        self._bus = bus
        self._numbers: list[int] = []
        self._blocks: list[NDArray[np.float32]] = []
        self._loaded = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._again = False

    def refresh(self) -> asyncio.Task[None]:
        """Starts to index whatever is new, and returns that work."""
        self._again = True
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run())
        return self._task

    async def until_loaded(self) -> None:
        """Waits until what was embedded before can be searched."""
        if not self._loaded.is_set():
            await asyncio.wait(
                [self.refresh(), waiting := asyncio.create_task(self._loaded.wait())],
                return_when=asyncio.FIRST_COMPLETED,
            )
            waiting.cancel()

    async def discard(self) -> None:
        """Stops, and drops the vectors that are in memory."""
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        self._numbers, self._blocks = [], []
        self._loaded.clear()

    async def nearest(self, query: NDArray[np.float32], count: int) -> list[int]:
        numbers, blocks = list(self._numbers), list(self._blocks)
        if not blocks:
            return []
        # Not a matrix product, for which numpy would start threads on the chat model's cores.
        parts = await asyncio.to_thread(lambda: [np.einsum("pd,d->p", block, query) for block in blocks])
        cosines = np.concatenate(parts)
        best = np.argpartition(-cosines, min(count, len(cosines) - 1))[:count]
        return [numbers[place] for place in best]

    async def embed_now(self, table: DocumentIndex, numbers: Collection[int]) -> None:
        """For passages that a turn is waiting for. The `table` may be that of a private conversation."""
        if self._index:
            self._index.start()
            await self._index.wait_if_opening()
        while await self._embed(table, numbers):
            pass

    async def _run(self) -> None:
        with suppress(StoreError):  # The work stays undone, and the next write reports the same fault.
            while self._again:
                self._again = False
                async for passage_ids in in_batches(self._table.missing(), _INDEX_BATCH):
                    self._table.add_missing(passage_ids)
                if not self._loaded.is_set() or len(self._numbers) * (1 - _MOST_STALE) > self._table.size():
                    await self._load()
                while self._index and self._table.unembedded(1):
                    await self._index.wait_until_current()  # What the user said goes first.
                    await self._bus.until_model_is_idle()
                    if not await self._embed(self._table):
                        break

    async def _load(self) -> None:
        self._numbers, self._blocks, last = [], [], 0
        while self._index and (rows := self._table.vectors_after(last, _BLOCK)):
            last, embedder = rows[-1][0], self._index.embedder
            self._add({number: vector for number, made_by, vector in rows if made_by == embedder})
            if outdated := [number for number, made_by, _ in rows if made_by != embedder]:
                self._table.save_vectors(embedder, dict.fromkeys(outdated))
            await let_others_run()
        self._loaded.set()

    async def _embed(self, table: DocumentIndex, among: Collection[int] | None = None) -> bool:
        """Embeds the next batch. Returns False if there was none, or the embedder is not working."""
        texts = table.unembedded(_EMBED_BATCH, among)
        if not (texts and self._index):
            return False
        rows = await self._index.embed_documents(list(texts.values()))
        if rows is None:
            return False
        vectors = {number: row.astype("<f2").tobytes() for number, row in zip(texts, rows, strict=True)}
        table.save_vectors(self._index.embedder, vectors)
        if table is self._table:
            self._add(vectors)
        return True

    def _add(self, vectors: dict[int, bytes]) -> None:
        if vectors:
            block = as_rows(vectors.values())
            if self._blocks and len(self._blocks[-1]) + len(block) <= _BLOCK:
                block = np.vstack([self._blocks.pop(), block])
            self._blocks.append(block)
            self._numbers += vectors


def as_rows(vectors: Collection[bytes]) -> NDArray[np.float32]:
    return np.frombuffer(b"".join(vectors), "<f2").reshape(len(vectors), -1).astype(np.float32)
