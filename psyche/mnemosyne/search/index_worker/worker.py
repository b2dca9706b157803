"""The index worker."""

from typing import assert_never

from psyche.mnemosyne.search.index_worker import requests
from psyche.mnemosyne.search.index_worker.chroma import Chroma
from psyche.mnemosyne.search.index_worker.embedder import Embedder
from psyche.mnemosyne.search.index_worker.waiting import WaitingVectors
from psyche.workers.job import Job


class Service:
    _embedder: Embedder
    _chroma: Chroma
    _waiting: WaitingVectors

    def handle(self, request: requests.AnyRequest, job: Job) -> None:
        match request:
            case requests.LoadEmbedder(name):
                self._embedder = Embedder(name)
                job.send(requests.Calibration(self._embedder.mean_passage, self._embedder.intents))
            case requests.Open(folder, empty):
                with job.exit_lock:
                    self._chroma = Chroma(folder, self._embedder.name, empty=empty)
                self._waiting = WaitingVectors()
                job.send(self._chroma.extent)
            case requests.Embed(texts):
                job.send(self._embedder.passages(texts))
            case requests.EmbedForCaller(texts):
                job.send(self._embedder.for_caller(texts))
            case requests.Add(vectors):
                self._waiting.add(vectors)
                job.send(None)
            case requests.Write(count):
                with job.exit_lock:
                    self._chroma.add(self._waiting.take(count))
                job.send(self._chroma.extent)
            case requests.Close():
                self._chroma.close()
                self._waiting = WaitingVectors()
                job.send(None)
            case requests.Nearest(query, count):
                vector = self._embedder.query(query)
                distances = self._chroma.nearest(vector, count) | self._waiting.nearest(vector, count)
                job.send(
                    requests.Neighbours(vector, tuple(sorted(distances, key=distances.__getitem__)[:count]))
                )
            case _:
                assert_never(request)
