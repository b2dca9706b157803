"""A model's control vectors: what is added to its layers to make it sunnier."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from psyche.elpis.llama.cache import PromptCache
from psyche.elpis.llama.loading import weights_key

Vectors = NDArray[np.float32]


def file_for(model: Path, folder: Path) -> Path:
    return folder / f"{weights_key(model)}.npy"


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
        cache.trim_for(prompt)
