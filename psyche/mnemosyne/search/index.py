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
_WRITE_BATCH = 250
"""The vectors written to Chroma at a time, which a search may also have to wait behind."""
_MOST_REMOVED = 0.2
"""The share of Chroma's passages that may have gone from the store. A search finds them and drops them."""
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
            "index",
            requests.MODULE,
            requests.LoadEmbedder(embedder),
            log_file,
            self._fail,
            background=True,
            blank_memory=True,  # Or Chroma's new files could hold forgotten or private words.
        )
        self.on_embedded: Callable[[Mapping[int, bytes]], None] = lambda vectors: None
        """Called with passages' vectors, by passage id, when they are first embedded."""
        self.is_calibrated = False
        """Whether the embedder has loaded, which `centred` and `intents` need."""
        self._extent = requests.Extent()
        self._last_added = 0
        self._waiting = 0
        """How many vectors the worker holds in memory, and has yet to write to Chroma."""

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

    async def embed_documents(self, texts: Sequence[str]) -> NDArray[np.float32] | None:
        """The centred vectors of documents' passages, or None if the embedder cannot answer now."""
        vectors = await self._search(requests.Embed(tuple(texts)), seconds=None)
        return self.centred(vectors) if vectors else None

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
        self.is_calibrated = True
        self._extent = await process.call(requests.Open(self._folder, empty=after_failure))
        if not self._matches_store(self._extent):
            self._extent = await process.call(requests.Open(self._folder, empty=True))
        self._last_added, self._waiting = self._extent.last_id, 0
        while await self._add(process, self._stored_vectors()):
            pass
        return process

    async def _catch_up_a_little(self, process: Process) -> bool:
        added = await self._add(process, self._stored_vectors() or await self._new_vectors(process))
        if not (added or self._waiting):
            self._bus.update(index="ready", unindexed=0)
            return False
        if not added:  # Only writing is left, and nobody has to wait for that.
            self._settled.set()
            await self._bus.until_model_is_idle()
        count = min(self._waiting, _WRITE_BATCH)
        self._extent = await process.call(requests.Write(count))
        self._waiting -= count
        self._bus.update(unindexed=(self._vectors.last_id() - self._last_added) // 100 * 100)
        return True

    async def _empty(self, process: Process) -> None:
        await process.call(requests.Close())

    def _delete_files(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _report_broken(self) -> None:
        self._bus.update(index="broken", unindexed=0)

    def _matches_store(self, extent: requests.Extent) -> bool:
        """Whether Chroma holds SQLite's passages. It does not if the database has been replaced."""
        stored = self._vectors.count_through(extent.last_id)
        return not extent.count or (
            extent.count * (1 - _MOST_REMOVED) - _WRITE_BATCH <= stored <= extent.count
            and self._vectors.has_embedded_through(extent.last_id, self.embedder)
        )

    async def _add(self, process: Process, vectors: dict[int, bytes]) -> bool:
        if vectors:
            await process.call(requests.Add(vectors))
            self._last_added, self._waiting = max(vectors), self._waiting + len(vectors)
        return bool(vectors)

    def _stored_vectors(self) -> dict[int, bytes]:
        """The next passages' vectors, as far as SQLite has them."""
        if not any(passage.vector for passage in self._vectors.after(self._last_added, self.embedder, 1)):
            return {}
        batch = self._vectors.after(self._last_added, self.embedder, _ADD_BATCH)
        return {p.id: p.vector for p in itertools.takewhile(lambda p: p.vector, batch) if p.vector}

    async def _new_vectors(self, process: Process) -> dict[int, bytes]:
        passages = self._vectors.after(self._last_added, self.embedder, _EMBED_BATCH)
        if not passages:
            return {}
        await self._bus.until_model_is_idle()
        embedded = await process.call(requests.Embed(tuple(passage.text for passage in passages)))
        vectors = {passage.id: vector for passage, vector in zip(passages, embedded, strict=True)}
        self.on_embedded(vectors)
        self._vectors.save(self.embedder, vectors)
        return vectors
