"""The vector index of every passage, seen from the parent."""

import itertools
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from psyche.event_bus import EventBus
from psyche.mnemosyne.database.vectors import Vectors
from psyche.mnemosyne.search.background_index import BackgroundIndex
from psyche.mnemosyne.search.embedders import traits_of
from psyche.mnemosyne.search.encoders.encoder import unit_rows
from psyche.mnemosyne.search.index_worker import requests
from psyche.mnemosyne.search.intent import UNKNOWN, Intent
from psyche.types.completions import Embeddings
from psyche.workers.process import Process
from psyche.workers.worker import Worker

_ADD_BATCH = 1000
_EMBED_BATCH = 8
"""The texts embedded at a time. The batch is small because a search may have to wait behind one."""


class Index(BackgroundIndex[requests.Calibration]):
    _while_broken = "Recall is by keyword only for now."
    _calibration: requests.Calibration

    def __init__(self, vectors: Vectors, embedder: str, folder: Path, bus: EventBus, log_file: Path) -> None:
        super().__init__(bus)
        self.embedder = embedder
        self.traits = traits_of(embedder)
        self._vectors = vectors
        self._folder = folder
        self._worker = Worker(
            "index", requests.MODULE, requests.LoadEmbedder(embedder), log_file, self._fail, background=True
        )
        self.on_embedded: Callable[[Mapping[int, bytes]], None] = lambda vectors: None
        """Called with passages' vectors, by passage id, when they are first embedded."""
        self._extent = requests.Extent()

    async def nearest(self, query: str, count: int) -> requests.Neighbours | None:
        """Finds the nearest passages, or None if the index cannot answer now or cannot read the script."""
        return await self._search(requests.Nearest(query, count)) if self.traits.can_read(query) else None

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
        return unit_rows(rows - np.frombuffer(self._calibration.mean_passage, "<f4"))

    def intents(self, centred: NDArray[np.float32]) -> list[Intent]:
        """Reads what texts are doing from their centred vectors, whether they are queries or passages."""
        return [
            UNKNOWN if probabilities.get("other_language", 0) > 0.5 else Intent(probabilities)
            for probabilities in self._calibration.intents.probabilities(centred)
        ]

    async def _open(self, *, after_failure: bool) -> Process:
        self._bus.update(index="starting")
        process, self._calibration = await self._worker.ready()
        self._extent = await process.call(requests.Open(self._folder, empty=after_failure))
        if not self._matches_store(self._extent):
            self._extent = await process.call(requests.Open(self._folder, empty=True))
        return process

    async def _catch_up_a_little(self, process: Process) -> bool:
        vectors = await self._next_vectors(process, self._extent.last_id)
        if vectors:
            self._extent = await process.call(requests.Add(vectors))
            self._bus.update(unindexed=(self._vectors.last_id() - self._extent.last_id) // 100 * 100)
        else:
            self._bus.update(index="ready", unindexed=0)
        return bool(vectors)

    def _delete_files(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _report_broken(self) -> None:
        self._bus.update(index="broken", unindexed=0)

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
        await self._until_model_is_idle()
        embedded = await process.call(requests.Embed(tuple(passage.text for passage in passages)))
        vectors = {passage.id: vector for passage, vector in zip(passages, embedded, strict=True)}
        self.on_embedded(vectors)
        self._vectors.save(self.embedder, vectors)
        return vectors
