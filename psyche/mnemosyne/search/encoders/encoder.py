"""What the workers need of an embedding model, whichever library runs it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Encoder(Protocol):
    max_tokens: int | None
    """The length at which the model cuts a text short, if it has one."""

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Returns a row of unit length for each text."""

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        """Returns each text's whole length, even past `max_tokens`."""


def unit_rows(vectors: NDArray[np.floating]) -> NDArray[np.float32]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9), "<f4")
