"""The index worker."""

from typing import assert_never

from psyche.mnemosyne.search.index_worker import requests
from psyche.mnemosyne.search.index_worker.chroma import Chroma
from psyche.mnemosyne.search.index_worker.embedder import Embedder
from psyche.workers.job import Job


class Service:
    _embedder: Embedder
    _chroma: Chroma

    def handle(self, request: requests.AnyRequest, job: Job) -> None:
        match request:
            case requests.LoadEmbedder(name):
                self._embedder = Embedder(name)
                job.send(requests.Calibration(self._embedder.mean_passage, self._embedder.intents))
            case requests.Open(folder, empty):
                with job.exit_lock:
                    self._chroma = Chroma(folder, self._embedder.name, empty=empty)
                job.send(self._chroma.extent)
            case requests.Embed(texts):
                job.send(self._embedder.passages(texts))
            case requests.EmbedForCaller(texts):
                job.send(self._embedder.for_caller(texts))
            case requests.Add(vectors):
                with job.exit_lock:
                    self._chroma.add(vectors)
                job.send(self._chroma.extent)
            case requests.Nearest(query, count):
                vector = self._embedder.query(query)
                found = self._chroma.nearest(vector, count)
                job.send(requests.Neighbours(vector, found))
            case _:
                assert_never(request)
