"""A model's control vectors: what is added to its layers to make it sunnier."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from psyche.elpis.llama.cache import PromptCache

Vectors = NDArray[np.float32]

_SAMPLE_BYTES = 2**20


def file_for(model: Path, folder: Path) -> Path:
    """Named for the weights, since the vectors of other weights would load, and do harm."""
    size = model.stat().st_size
    with model.open("rb") as file:
        file.seek(max(0, size - _SAMPLE_BYTES))
        return folder / f"{hashlib.sha256(b'%d' % size + file.read()).hexdigest()[:16]}.npy"


def load(file: Path) -> Vectors | None:
    try:
        return np.asarray(np.load(file), np.float32)
    except (OSError, ValueError, EOFError):
        return None


def save(file: Path, vectors: Vectors) -> None:
    file.parent.mkdir(exist_ok=True)
    np.save(file, vectors)


@contextmanager
def steered(cache: PromptCache, vectors: Vectors | None, share: float) -> Iterator[None]:
    """Never towards negative valence: that changes what is said, and can bring up harm unprompted.

    What was written meanwhile leaves the cache, to be read again unsteered. So a prompt's cache is
    always what a fresh run would make it.
    """
    if vectors is None or share <= 0:
        yield
        return
    prompt = list(cache.tokens)
    cache.context.steer(vectors * np.float32(min(share, 1)))
    try:
        yield
    finally:
        cache.context.steer(None)
        cache.keep(prompt)
