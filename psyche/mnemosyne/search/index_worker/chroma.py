"""The Chroma folder, which holds only passage ids and vectors."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import chromadb
import numpy as np
from chromadb.api.shared_system_client import SharedSystemClient
from chromadb.config import Settings

from psyche.mnemosyne.search.index_worker.requests import Extent
from psyche.mnemosyne.search.index_worker.seal import Seal


class Chroma:
    def __init__(self, folder: Path, embedder: str, *, empty: bool) -> None:
        """Opens the folder. One that does not match its seal is deleted, and the parent fills it again."""
        self._seal = Seal(folder, embedder)
        extent = None if empty else self._seal.read()
        SharedSystemClient.clear_system_cache()
        if extent is None:
            shutil.rmtree(folder, ignore_errors=True)
        self.extent = extent or Extent()
        self._seal.remove()
        client = self._client = chromadb.PersistentClient(folder, Settings(anonymized_telemetry=False))
        self._collection = client.get_or_create_collection(
            "passages", embedding_function=None, configuration={"hnsw": {"space": "cosine"}}
        )
        if self._collection.count() != self.extent.count:
            raise RuntimeError("the index is not what its seal says")
        self._seal.write(self.extent)

    def add(self, vectors: Mapping[int, bytes]) -> None:
        self._seal.remove()
        self._collection.upsert(
            [str(id_) for id_ in vectors], [np.frombuffer(v, "<f4") for v in vectors.values()]
        )
        self.extent = Extent(max(vectors), self._collection.count())
        self._seal.write(self.extent)

    def nearest(self, vector: bytes, count: int) -> dict[int, float]:
        """The cosine distance of each, by id."""
        if not self.extent.count:
            return {}
        wanted = min(count, self.extent.count)
        found = self._collection.query(
            [np.frombuffer(vector, "<f4")], n_results=wanted, include=["distances"]
        )
        assert found["distances"] is not None
        return dict(zip(map(int, found["ids"][0]), found["distances"][0], strict=True))

    def close(self) -> None:
        self._client.close()  # type: ignore[attr-defined]
