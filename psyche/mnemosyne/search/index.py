"""The vector index, seen from the parent. The index mirrors the store, and can always be rebuilt from it."""

import asyncio
import itertools
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from psyche import log
from psyche.event_bus import EventBus
from psyche.mnemosyne.database.vectors import Vectors
from psyche.mnemosyne.search.embedders import traits_of
from psyche.mnemosyne.search.index_worker import requests
from psyche.types.completions import Embeddings
from psyche.types.errors import PsycheError, WorkerError
from psyche.types.events import Notice
from psyche.workers.process import Process
from psyche.workers.worker import Worker

_ADD_BATCH = 1000
_EMBED_BATCH = 8
"""The texts embedded at a time. The batch is small because a search may have to wait behind one."""
_SEARCH_SECONDS = 3
_ATTEMPTS = 3
_RETRY_SECONDS = 600


class Index:
    def __init__(self, vectors: Vectors, embedder: str, folder: Path, bus: EventBus, log_file: Path) -> None:
        self.embedder = embedder
        self.traits = traits_of(embedder)
        self._vectors = vectors
        self._folder = folder
        self._bus = bus
        self._worker = Worker(
            "index", requests.MODULE, requests.LoadEmbedder(embedder), log_file, self._fail, background=True
        )
        self.on_embedded: Callable[[Mapping[int, bytes]], None] = lambda vectors: None
        """Called with passages' vectors, by passage id, when they are first embedded."""
        self._mean_passage = b""
        self._task: asyncio.Task[None] | None = None
        self._process: Process | None = None
        self._fault: WorkerError | None = None
        self._stale = asyncio.Event()
        self._settled = asyncio.Event()

    def start(self) -> None:
        if self._task is None:
            self._task = asyncio.create_task(self._run())

    def refresh(self) -> None:
        """Tells the index that the store has new passages."""
        if self._process:
            self._settled.clear()
            self._stale.set()

    async def wait_until_current(self) -> None:
        """Waits until the index holds everything, or is known to be broken."""
        self.start()
        await self._settled.wait()

    async def nearest(self, query: str, count: int) -> requests.Neighbours | None:
        """Finds the nearest passages, or None if the index cannot answer now or cannot read the script."""
        if self._process is None or not self.traits.can_read(query):
            return None
        try:
            async with asyncio.timeout(_SEARCH_SECONDS):
                return await self._process.call(requests.Nearest(query, count))
        except TimeoutError:
            return None
        except WorkerError as error:
            self._fail(error)
            return None

    async def embed(self, texts: Sequence[str]) -> Embeddings:
        """Embeds a caller's texts. Waits for the embedder to load, but not for the index to catch up."""
        self.start()
        process, _ = await self._worker.ready()
        parts = [
            await process.call(requests.EmbedForCaller(tuple(texts[start : start + _EMBED_BATCH])))
            for start in range(0, len(texts), _EMBED_BATCH)
        ]
        return Embeddings(
            [vector for part in parts for vector in part.vectors], sum(part.tokens for part in parts)
        )

    def centred(self, vectors: Collection[bytes]) -> NDArray[np.float32]:
        """Subtracts the mean from passages' vectors, as for a query, and restores their unit length."""
        rows = np.frombuffer(b"".join(vectors), "<f4").reshape(len(vectors), -1)
        rows = rows - np.frombuffer(self._mean_passage, "<f4")
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9), np.float32)

    async def discard(self) -> None:
        """Deletes the index's folder. If the index was running, it starts again and fills a new one."""
        running = self._task is not None
        await self.close()
        shutil.rmtree(self._folder, ignore_errors=True)
        self._task = self._process = None
        self._settled.clear()
        if running:
            self.start()

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        await self._worker.stop()

    def _fail(self, error: WorkerError) -> None:
        self._fault = error
        self.refresh()

    async def _run(self) -> None:
        clock = asyncio.get_running_loop().time
        failures, user_warned = 0, False
        while True:
            began = clock()
            try:
                await self._sync_with_store(empty=failures > 0)
            except Exception as error:
                reason = log.explain(error)
                # A new process and an empty folder may cure a fault in Chroma, but will not cure other
                # errors.
                transient = isinstance(error, WorkerError) or not isinstance(error, PsycheError)
            self._process = None
            await self._worker.stop()
            failures = 1 if clock() - began > _RETRY_SECONDS else failures + 1
            if transient and failures < _ATTEMPTS:
                continue
            self._bus.update(index="broken", unindexed=0)
            if not user_warned:
                self._bus.publish(Notice(f"Recall is by keyword only for now. {reason}", "warning"))
            user_warned = True
            self._settled.set()
            await asyncio.sleep(_RETRY_SECONDS)

    async def _sync_with_store(self, *, empty: bool) -> None:
        self._settled.clear()
        self._bus.update(index="starting")
        process, self._mean_passage = await self._worker.ready()
        self._fault = None
        extent = await process.call(requests.Open(self._folder, empty))
        if not self._matches_store(extent):
            extent = await process.call(requests.Open(self._folder, empty=True))
        self._process = process
        while True:
            self._stale.clear()
            if self._fault:
                raise self._fault
            if vectors := await self._next_vectors(process, extent.last_id):
                extent = await process.call(requests.Add(vectors))
                self._bus.update(unindexed=(self._vectors.last_id() - extent.last_id) // 100 * 100)
            else:
                self._bus.update(index="ready", unindexed=0)
                self._settled.set()
                await self._stale.wait()

    def _matches_store(self, extent: requests.Extent) -> bool:
        """Whether Chroma holds the same passages as SQLite. The two differ once passages have been removed,
        or the database has been replaced by another.
        """
        return extent.count == self._vectors.count_through(extent.last_id) and (
            not extent.count or bool(self._vectors.get(self.embedder, [extent.last_id]))
        )

    async def _next_vectors(self, process: Process, through: int) -> dict[int, bytes]:
        """Returns the next vectors to index: a large batch of stored ones, or a few newly embedded ones."""
        passages = self._vectors.after(through, self.embedder, _EMBED_BATCH)
        if not passages:
            return {}
        if passages[0].vector:
            batch = self._vectors.after(through, self.embedder, _ADD_BATCH)
            return {p.id: p.vector for p in itertools.takewhile(lambda p: p.vector, batch) if p.vector}
        # Embedding waits for the chat model, whose threads all stall if one of them loses its core.
        await self._bus.until(lambda status: status.activity not in ("reading", "thinking", "replying"))
        embedded = await process.call(requests.Embed(tuple(passage.text for passage in passages)))
        vectors = {passage.id: vector for passage, vector in zip(passages, embedded, strict=True)}
        self.on_embedded(vectors)
        self._vectors.save(self.embedder, vectors)
        return vectors
