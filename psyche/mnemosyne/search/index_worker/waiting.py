"""Vectors that have yet to be written to Chroma, which takes a thousand times as long as comparing them."""

from collections.abc import Mapping
from itertools import islice

import numpy as np
from numpy.typing import NDArray


class WaitingVectors:
    def __init__(self) -> None:
        self._vectors: dict[int, bytes] = {}
        self._matrix: NDArray[np.float32] | None = None
        """The same vectors as rows, if a search has needed them since the last was added."""

    def add(self, vectors: Mapping[int, bytes]) -> None:
        self._vectors |= vectors
        self._matrix = None

    def take(self, count: int) -> dict[int, bytes]:
        taken = {id_: self._vectors.pop(id_) for id_ in list(islice(self._vectors, count))}
        self._matrix = self._matrix[count:] if self._matrix is not None and self._vectors else None
        return taken

    def nearest(self, vector: bytes, count: int) -> dict[int, float]:
        """The cosine distance of each, by id."""
        if not self._vectors:
            return {}
        if self._matrix is None:
            self._matrix = np.frombuffer(b"".join(self._vectors.values()), "<f4").reshape(
                len(self._vectors), -1
            )
        # Not a matrix product, for which numpy would start threads on the chat model's cores.
        cosines = np.einsum("pd,d->p", self._matrix, np.frombuffer(vector, "<f4"))
        distances, ids = 1 - cosines / np.linalg.norm(np.frombuffer(vector, "<f4")), list(self._vectors)
        return {ids[place]: float(distances[place]) for place in np.argsort(distances)[:count]}
