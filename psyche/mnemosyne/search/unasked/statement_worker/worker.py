"""The statement worker. It compares a message with every statement, which takes 10 ms for 50,000."""

from typing import assert_never

import numpy as np
from numpy.typing import NDArray

from psyche.mnemosyne.search.unasked.statement_worker import requests
from psyche.mnemosyne.search.unasked.statement_worker.embedder import StatementEmbedder
from psyche.workers.job import Job

_COST_OF_TELLING_NOTHING = 0.3
"""What a statement of no weight loses from its score, which is otherwise a cosine."""
_BLOCK = 4096


class Service:
    _embedder: StatementEmbedder

    def __init__(self) -> None:
        self._ids: list[int] = []
        self._weights = np.empty(0, np.float32)
        self._blocks: list[NDArray[np.float32]] = []
        """The vectors, in blocks so that adding one does not copy them all."""

    def handle(self, request: requests.AnyRequest, job: Job) -> None:
        match request:
            case requests.LoadEmbedder(name):
                self._embedder = StatementEmbedder(name)
                job.send(self._embedder.identity)
            case requests.Read(sentences):
                job.send(self._embedder.read(sentences))
            case requests.Add(statements):
                self._add(statements)
                job.send(None)
            case requests.Clear():
                self._ids, self._weights, self._blocks = [], self._weights[:0], []
                job.send(None)
            case requests.BearingOn(message, count):
                job.send(self._bearing_on(message, count))
            case _:
                assert_never(request)

    def _add(self, statements: list[tuple[int, float, bytes]]) -> None:
        ids, weights, vectors = zip(*statements, strict=True)
        block = np.frombuffer(b"".join(vectors), "<f2").reshape(len(ids), -1).astype(np.float32)
        if self._blocks and len(self._blocks[-1]) < _BLOCK:
            block = np.vstack([self._blocks.pop(), block])
        self._blocks.append(block)
        self._ids += ids
        self._weights = np.append(self._weights, weights)

    def _bearing_on(self, message: str, count: int) -> dict[int, float]:
        if not self._blocks or (direction := self._embedder.towards_statements(message)) is None:
            return {}
        # Not a matrix product, for which numpy would start threads on the chat model's cores.
        cosines = np.concatenate([np.einsum("sd,d->s", block, direction) for block in self._blocks])
        scores = cosines - _COST_OF_TELLING_NOTHING * (1 - self._weights)
        best = np.argpartition(-scores, min(count, len(scores) - 1))[:count]
        return {self._ids[place]: float(scores[place]) for place in sorted(best, key=lambda n: -scores[n])}
